// Nearest neighbours under any dissimilarity, by looking at every pair that is known.
#pragma once

#include "../pairwise/blocks.hpp"
#include "nearest.hpp"

namespace fastembed::detail {

/// Up to this many points, comparing all pairs costs no more than measuring a recall.
constexpr Index kAlwaysExact = 4096;

/// Points made ready for a search that is faster than the exhaustive one. A row that it cannot
/// vouch for gets NaN for its first distance.
template <class T>
class Search {
 public:
  virtual ~Search() = default;

  /// The k nearest others of each point.
  virtual Neighbors<T> among(Index k, const Context& context) const = 0;
  /// The same without holding all lists at once, if this search can do that.
  virtual std::optional<Searched> stream(Index, const TakeLists<T>&, const Context&) const {
    return std::nullopt;
  }
  /// The k points nearest to each query.
  virtual Neighbors<T> nearest(const Points& queries, Index k, const Context& context,
                               Strays strays) const = 0;
};

/// The k nearest columns of each row. With `own`, row i skips the column own + i, which is itself.
template <class T>
Neighbors<T> nearest_columns(const Pairwise<T>& distances, Index k, std::optional<Index> own,
                             const Context& context) {
  require_neighbor_count(k, distances.cols - own.has_value());
  Neighbors<T> found(distances.rows, k);
  std::atomic<Index> finished{0};
  parallel_for(
      context, distances.rows, kTileHeight, [] { return Matrix<T>(); },
      [&](Index begin, Index end, Matrix<T>& buffer) {
        std::vector<Nearest<T>> nearest(end - begin, Nearest<T>(k));
        for (Index i = begin; own && i < end; ++i) nearest[i - begin].reset(*own + i);
        for_each_tile(distances, begin, end, 0, buffer, context,
                      [&](Index row, Index col, Span<T> tile) {
                        require_finite_tile(tile, row, col);
                        for (Index i = row; i < end; ++i)
                          nearest[i - begin].offer(&tile(i - row, 0), tile.cols(),
                                                   [=](Index j) { return col + j; });
                      });
        for (Index i = begin; i < end; ++i) nearest[i - begin].write(found, i);
        context.report(double(finished += end - begin) / double(distances.rows));
      });
  return found;
}

/// The nearest among the stored entries of each row of a sparse graph: k of them, or as many as the
/// fullest row has. A stored zero is a neighbour at distance 0.
template <class T>
Neighbors<T> nearest_entries(const SparseView<T>& graph, Index k, bool own_rows,
                             const Context& context) {
  require(!own_rows || graph.rows == graph.cols, "A neighbour graph must be square, but has ",
          graph.rows, " rows and ", graph.cols, " columns.");
  require_finite(graph, "The neighbour graph", context);
  Index widest = 0;
  for (Index i = 0; i < graph.rows; ++i) {
    Index width = 0;
    for (Index e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
      require(graph.values[e] >= 0, "Negative values in data: the distance at row ", Row{i},
              ", column ", Column{graph.columns[e]}, " is ", graph.values[e],
              ". Distances cannot be negative.");
      width += !own_rows || graph.columns[e] != i;
    }
    require(width > 0, "Row ", Row{i},
            " of the neighbour graph has no neighbours. Give it some, or remove it.");
    widest = std::max(widest, width);
  }
  Neighbors<T> found(graph.rows, std::min(k, widest));
  parallel_for(context, graph.rows, chunk_for(8 * widest), [&](Index begin, Index end) {
    Nearest<T> nearest(found.indices.cols());
    for (Index i = begin; i < end; ++i) {
      const Index first = graph.offsets[i];
      nearest.reset(own_rows ? std::optional(i) : std::nullopt);
      nearest.offer(graph.values + first, graph.offsets[i + 1] - first,
                    [&](Index e) { return graph.columns[first + e]; });
      nearest.write(found, i);
    }
  });
  return found;
}

/// Leaves the search to those that hold the rows. With `own`, the points are the reference.
template <class T>
Neighbors<T> search_remotely(const Points& points, const Points& reference, bool own, Index k) {
  // The lists arrive in parts, which are joined and then copied.
  require_memory(2 * double(points.size()) * double(k) * (4 + sizeof(T)),
                 Message("Listing ", k, " neighbours of ", points.size(), " rows"),
                 "Ask for fewer neighbours.");
  auto [indices, distances, order, recall] = points.remote()->search(
      own ? std::nullopt : std::optional(points.originals()), reference.originals(), k);
  Neighbors<T> found;
  found.indices = std::move(indices);
  if (auto* same = std::get_if<Matrix<T>>(&distances)) {
    found.distances = std::move(*same);
  } else {
    std::visit([&](const auto& other) { found.distances = other.template cast<T>(); }, distances);
  }
  found.order.assign(order.begin(), order.end());
  found.recall = recall;
  return found;
}

/// The k nearest of the reference to each point. If they are the same object, each skips itself.
template <class T>
Neighbors<T> search_exhaustively(const Points& points, const Points& reference, Index k,
                                 const Context& context) {
  const bool own = &points == &reference;
  if (points.remote()) return search_remotely<T>(points, reference, own, k);
  if (points.lists_pairs()) {
    const Rows graph = points.rows().as(sizeof(T) == 4, true);
    return nearest_entries(graph.entries<T>(), k, own, context);
  }
  Neighbors<T> found;
  for_each_block(points, reference, [&](Index first, const Points& block) {
    Neighbors<T> part = block.against(reference, context).visit([&](const auto& distances) {
      require(distances.cols == reference.size(),
              "There must be one column of distances for each of the ", reference.size(),
              " fitted points, but there are ", distances.cols, ".");
      return with_distances_in<T>(
          nearest_columns(distances, k, own ? std::optional(first) : std::nullopt, context));
    });
    if (block.size() == points.size()) return void(found = std::move(part));
    if (first == 0) found = {points.size(), k};
    found.indices.middleRows(first, block.size()) = part.indices;
    found.distances.middleRows(first, block.size()) = part.distances;
  });
  return found;
}

}  // namespace fastembed::detail
