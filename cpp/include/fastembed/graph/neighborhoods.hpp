// The first stage of a graph layout: the distinct points, their weights and their neighbours.
#pragma once

#include "../neighbors/search.hpp"
#include "copies.hpp"

namespace fastembed::detail {

/// The points that a layout moves.
struct Distinct {
  Copies copies;
  Points points;
  NeighborIndex index;
  Vector<double> weights;  ///< As they count, with a mean of 1. Empty for equal ones.
  double weight_unit = 1;  ///< The copies that a weight of 1 stands for.
  double recall = 1;       ///< Of the search.
};

/// The distance that counts as 0. Multiples of one row differ by the rounding of their unit rows.
inline double coinciding_distance(const Points& points) {
  const std::optional<Metric>& metric = points.measure().metric;
  const double epsilon = points.single() ? kEpsilon<float> : kEpsilon<double>;
  return metric && metric->angular() ? square(4 * epsilon) : 0;
}

/// The sets of points that are at distance 0 and have the same distances to the rest. With missing
/// cells or given values, the first alone does not make two points the same.
template <class T>
DisjointSets coinciding_points(const Neighbors<T>& neighbors, const Points& points) {
  const std::optional<Metric>& metric = points.measure().metric;
  const double zero = coinciding_distance(points);
  const Matrix<T>& distances = neighbors.distances;
  DisjointSets sets(distances.rows());
  for (Index i = 0; i < distances.rows(); ++i) {
    for (Index r = 0; r < distances.cols() && distances(i, r) <= zero; ++r) {
      const Index j = neighbors.indices(i, r);
      if (sets.of(i) != sets.of(j) && (metric || distances.row(i) == distances.row(j)))
        sets.join(i, j);
    }
  }
  return sets;
}

/// The lists of a graph that cannot be searched again, once its copies are one point.
template <class T>
Neighbors<T> without_copies(const Neighbors<T>& lists, const Copies& copies) {
  Neighbors<T> kept = no_neighbors<T>(copies.size(), lists.indices.cols());
  std::vector<Index> lengths(copies.size(), 0);
  const auto add = [&](PointId p, PointId other, T distance) {
    const PointId *first = &kept.indices(p, 0), *last = first + lengths[p];
    if (p == other || lengths[p] == kept.indices.cols() || std::find(first, last, other) != last)
      return;
    kept.indices(p, lengths[p]) = other;
    kept.distances(p, lengths[p]++) = distance;
  };
  const auto for_each_edge = [&](const auto& visit) {
    for (Index i = 0; i < lists.indices.rows(); ++i) {
      for (Index r = 0; r < lists.indices.cols() && std::isfinite(lists.distances(i, r)); ++r)
        visit(copies.point_of_row[i], copies.point_of_row[lists.indices(i, r)],
              lists.distances(i, r));
    }
  };
  for_each_edge(add);
  // A point with many copies may have listed nothing else, and takes the edges that lead to it.
  const std::vector<Index> listed = lengths;
  for_each_edge([&](PointId from, PointId to, T distance) {
    if (listed[to] == 0) add(to, from, distance);
  });
  return kept;
}

/// Relative to the mean. A lighter point would have no less say, and its affinities could
/// underflow.
constexpr double kLightestWeight = 1e-6;

/// With a mean of 1.
inline Vector<double> relative_weights(const Vector<double>& weights) {
  const Vector<double> shares = weights / weights.maxCoeff();
  return (shares / shares.mean()).cwiseMax(kLightestWeight);
}

/// The weights of a point's neighbours in their own unit, the geometric mean.
class LocalWeights {
 public:
  /// A lone heavy point counts as at most this many of its neighbours. Beyond that it would take
  /// all their affinity, and push them into a ring around itself.
  static constexpr double kHeaviest = 6;

  /// Nothing if all are equal.
  static std::optional<LocalWeights> of(const std::vector<double>& weights) {
    const Eigen::Map<const Vector<double>> all(weights.data(), Index(weights.size()));
    if (all.minCoeff() == all.maxCoeff()) return std::nullopt;
    return LocalWeights(relative_weights(all));
  }

  /// Sets the unit of point i, from row `row` of the lists.
  template <class T>
  void measure(Index i, const Neighbors<T>& lists, Index row) {
    double sum = 0;
    Index count = 0;
    for (; count < lists.indices.cols() && std::isfinite(lists.distances(row, count)); ++count)
      sum += logarithms_[lists.indices(row, count)];
    units_[i] = count ? std::exp(sum / double(count)) : lightest_;
  }

  /// How many neighbours point j counts as for point i.
  double multiplicity(Index i, Index j) const {
    return std::min(weights_[j] / units_[i], kHeaviest);
  }

  /// Once every point is measured: what each counts for.
  void limit(Distinct& distinct) const {
    distinct.weights = weights_.cwiseMin(kHeaviest * units_);
    const double kept_share = distinct.weights.mean();
    distinct.weights /= kept_share;
    distinct.weight_unit *= kept_share;
  }

 private:
  explicit LocalWeights(Vector<double> weights)
      : weights_(std::move(weights)),
        units_(weights_.size()),
        logarithms_(weights_.array().log().cast<float>()),
        lightest_(weights_.minCoeff()) {}

  Vector<double> weights_, units_;
  Vector<float> logarithms_;
  double lightest_;
};

/// Indexes the distinct points for up to k neighbours. search(index, copies) finds those, and
/// returns the sets of points that coincide. If there are any, they are merged and it runs again.
/// A fit takes `bytes_per_edge` for each neighbour.
template <class Search>
Distinct find_distinct(const Points& all, Copies copies, Index k, double bytes_per_edge,
                       std::uint64_t seed, const Context& context, const Search& search) {
  all.require_fit_by(/*kernel=*/false);
  context.begin_stage("neighbours");
  if (all.remote()) {
    require_memory(double(copies.size()) * double(k) * bytes_per_edge,
                   Message("A graph of ", k, " neighbours for each of ", copies.size(), " rows"),
                   "Ask for fewer neighbours, or fit on a machine with more memory.");
  }
  copies.merge(identical_rows(all, copies.rows, context));
  Distinct distinct;
  SearchOptions options;
  options.seed = seed;
  for (bool again = true; again;) {
    distinct.index = {};
    distinct.points = (copies.keeps_every_row() ? all : all.subset(copies.rows)).owned();
    DisjointSets coinciding = naming_originals(distinct.points, [&] {
      distinct.index = {distinct.points, std::clamp<Index>(copies.size() - 1, 1, k), options,
                        context};
      return search(std::as_const(distinct.index), std::as_const(copies));
    });
    again = copies.merge(std::move(coinciding)) && !all.lists_pairs();
  }
  // An index takes twice the memory of its rows, and a large fit needs that room for its graph.
  constexpr Index kMostCellsKeptIndexed = 1 << 25;
  if (all.has_features() && all.rows().stored_cells() > kMostCellsKeptIndexed)
    distinct.index = distinct.index.unbuilt();
  distinct.weight_unit = copies.mean_weight();
  distinct.copies = std::move(copies);
  return distinct;
}

template <class T>
struct Neighborhoods {
  Distinct distinct;
  Neighbors<T> neighbors;
  std::optional<LocalWeights> local_weights;  ///< Unless all are equal.
};

/// Up to k neighbours of each distinct point, in the precision T.
template <class T>
Neighborhoods<T> find_neighborhoods(const Points& all, Copies copies, Index k, std::uint64_t seed,
                                    const Context& context) {
  // The lists, both directions of each edge, and the layout's own copy of those.
  constexpr double kBytes = 24 + sizeof(T);
  Neighbors<T> lists;
  Distinct distinct = find_distinct(all, std::move(copies), k, kBytes, seed, context,
                                    [&](const NeighborIndex& index, const Copies& present) {
                                      lists = present.size() > 1
                                                  ? index.among<T>(index.most_neighbors(), context)
                                                  : no_neighbors<T>(1, 1);
                                      return coinciding_points(lists, all);
                                    });
  if (distinct.copies.size() < lists.indices.rows()) lists = without_copies(lists, distinct.copies);
  distinct.recall = lists.recall;
  std::optional<LocalWeights> local = LocalWeights::of(distinct.copies.weights);
  if (local) {
    parallel_for(context, lists.indices.rows(), chunk_for(k), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) local->measure(i, lists, i);
    });
    local->limit(distinct);
  }
  return {std::move(distinct), std::move(lists), std::move(local)};
}

}  // namespace fastembed::detail
