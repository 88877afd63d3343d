// The edges from points to their neighbours: a number of them, or all within a radius.
#pragma once

#include "../neighbors/search.hpp"
#include "edges.hpp"

namespace fastembed::detail {

/// Up to this many points an exact search takes seconds, so it is the default.
constexpr Index kExactGraphRows = 30000;

struct LinkRule {
  Index count = 1;               ///< Of neighbours, unless there is a radius.
  std::optional<double> radius;  ///< Inclusive.
  std::optional<double> recall;
  std::uint64_t seed = 0;
};

/// The filled slots of the lists.
inline Edges edges_of(const Neighbors<double>& lists, Index columns, const Context& context) {
  Edges edges{lists.indices.rows(), columns, {0}, {}, {}};
  edges.columns.reserve(lists.indices.size()), edges.values.reserve(lists.indices.size());
  for (Index i = 0; i < edges.rows; ++i) {
    for (Index r = 0; r < lists.indices.cols() && std::isfinite(lists.distances(i, r)); ++r)
      edges.add(lists.indices(i, r), lists.distances(i, r));
    edges.end_row();
    if (i % 64 == 0) context.poll();
  }
  return edges;
}

/// Fitted points with their index. It never changes, and its copies are cheap.
class Linker {
 public:
  Linker() = default;
  Linker(const Points& points, const LinkRule& rule, const Context& context) : rule_(rule) {
    if (points.lists_pairs()) require_square(points.size(), points.rows().cols());
    // Few radii that suit a graph hold more.
    constexpr Index kFirstTry = 64;
    index_ = index_for(points.owned(),
                       rule.radius ? std::min(kFirstTry, points.size()) : rule.count, context);
  }

  const NeighborIndex& index() const { return index_; }

  /// From each fitted point to others, with their distances.
  Edges among(const Context& context) const {
    if (rule_.radius) return within_radius(index_.points(), true, context);
    return edges_of(index_.among(rule_.count, context), index_.points().size(), context);
  }

  /// From each new point to fitted ones, nearest first. It has at least one edge.
  Edges from(const Points& points, const Context& context) const {
    if (points.lists_pairs()) require_fitted_columns(points.rows().cols(), index_.points().size());
    if (rule_.radius) return within_radius(points, false, context);
    return edges_of(index_.nearest(points, rule_.count, context), index_.points().size(), context);
  }

 private:
  NeighborIndex index_for(const Points& points, Index k, const Context& context) const {
    const double usual = points.size() <= kExactGraphRows ? 1 : SearchOptions().recall;
    return {points, k, {{}, rule_.recall.value_or(usual), rule_.seed}, context};
  }

  /// Searches again, for more neighbours, from the points whose last one is still within reach.
  Edges within_radius(const Points& points, bool own, const Context& context) const {
    constexpr Index kGrowth = 8;
    const Index n = points.size(), columns = index_.points().size();
    std::vector<Neighbors<double>> rounds;
    std::vector<std::pair<Index, Index>> found_in(n);  // The round, and the row there.
    std::vector<Index> open(n);
    std::iota(open.begin(), open.end(), 0);
    for (NeighborIndex index = index_;;) {
      const Index k = index.most_neighbors();
      rounds.push_back(renumbering(
          MessagePart::Kind::kRow, [&](Index i) { return open[i]; },
          [&] {
            return index.nearest(Index(open.size()) == n ? points : points.subset(open), k,
                                 context);
          }));
      const Matrix<double>& distances = rounds.back().distances;
      std::vector<Index> still_open;
      for (Index i = 0; i < distances.rows(); ++i) {
        found_in[open[i]] = {Index(rounds.size()) - 1, i};
        if (distances.cols() == k && k < columns && distances(i, k - 1) <= *rule_.radius)
          still_open.push_back(open[i]);
      }
      if ((open = std::move(still_open)).empty()) break;
      const Index more = std::min(kGrowth * k, columns);
      require_memory(kBytesPerEdge * double(open.size()) * double(more),
                     Message("A graph with over ", k, " neighbours for ", open.size(), " rows"),
                     "Lower ", Option{"radius"}, ".");
      index = index_for(index_.points(), more, context);
    }
    Edges edges{n, columns, {0}, {}, {}};
    for (Index point = 0; point < n; ++point) {
      const auto [round, i] = found_in[point];
      const Neighbors<double>& lists = rounds[round];
      for (Index r = 0; r < lists.indices.cols() && std::isfinite(lists.distances(i, r)); ++r) {
        if ((own || r > 0) && lists.distances(i, r) > *rule_.radius) break;
        if (own && lists.indices(i, r) == point) continue;
        edges.add(lists.indices(i, r), lists.distances(i, r));
      }
      edges.end_row();
      if (i % 64 == 0) context.poll();
    }
    return edges;
  }

  LinkRule rule_;
  NeighborIndex index_;
};

/// Refuses a number of neighbours that the rows do not have, or that memory cannot hold.
inline void require_links(Index count, Index least, Index most, Index rows) {
  require(count >= least && count <= most, Option{"n_neighbors"}, " must be between ", least,
          " and ", most, " for ", rows, " rows, but is ", count, ".");
  require_memory(kBytesPerEdge * double(rows) * double(count),
                 Message("A graph of ", count, " neighbours for each of ", rows, " rows"), "Set ",
                 Option{"n_neighbors"}, " lower, for instance to 15.");
}

}  // namespace fastembed::detail
