// Nearest neighbours under any dissimilarity, by looking at every pair that is known.
#pragma once

#include "../core/groups.hpp"
#include "../pairwise/blocks.hpp"
#include "nearest.hpp"
#include "remote_search.hpp"

namespace fastembed::detail {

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
      if (graph.values[e] < 0) refuse_negative_distance(graph.values[e], i, graph.columns[e]);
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

/// The lists that search(first, block) finds for each block of the points, joined.
template <class T, class Search>
Neighbors<T> search_in_blocks(const Points& points, const Points& reference, Index k,
                              const Search& search) {
  Neighbors<T> found;
  for_each_block(points, reference, [&](Index first, const Points& block) {
    Neighbors<T> part = search(first, block);
    if (block.size() == points.size()) return void(found = std::move(part));
    if (first == 0) found = {points.size(), k};
    found.indices.middleRows(first, block.size()) = part.indices;
    found.distances.middleRows(first, block.size()) = part.distances;
  });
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
  return search_in_blocks<T>(points, reference, k, [&](Index first, const Points& block) {
    return block.against(reference, context).visit([&](const auto& distances) {
      require_fitted_columns(distances.cols, reference.size());
      return with_distances_in<T>(
          nearest_columns(distances, k, own ? std::optional(first) : std::nullopt, context));
    });
  });
}

}  // namespace fastembed::detail
