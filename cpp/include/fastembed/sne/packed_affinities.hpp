// The affinities of many points, in a third of the memory. Each row's distances become
// probabilities as soon as they are found, and neither they nor the symmetric graph are ever held
// in full.
#pragma once

#include <mutex>

#include "../graph/packed_lists.hpp"
#include "joint_affinities.hpp"
#include "schedule.hpp"

namespace fastembed::detail {

/// Hands over the k nearest others of each point. Lists that the index cannot stream are held
/// first.
template <class T>
Searched stream_lists(const NeighborIndex& index, Index k, const TakeLists<T>& take,
                      const Context& context) {
  if (std::optional<Searched> searched = index.stream<T>(k, take, context)) return *searched;
  Neighbors<T> all = index.among<T>(k, context);
  if (all.order.empty()) all.order = as_sparse(all, traversal_order<T>);
  parallel_for(context, all.indices.rows(), 512, [&](Index begin, Index end) {
    std::vector<Index> places(end - begin);
    std::iota(places.begin(), places.end(), begin);
    Neighbors<T> lists;
    lists.order.assign(all.order.begin() + begin, all.order.begin() + end);
    const std::vector<Index> rows(lists.order.begin(), lists.order.end());
    lists.indices = take_rows<PointId>(all.indices, rows);
    lists.distances = take_rows<T>(all.distances, rows);
    take(places, lists);
  });
  return {std::move(all.order), all.recall};
}

/// The points must have a metric, so that those at distance 0 are the same.
template <class T>
Affinities packed_affinities(const Points& points, Normalized normalized, Similarity similarity,
                             const EmbeddingOptions& options, const Context& context) {
  const NeighborCounts counts(points, normalized, options);
  const double zero = coinciding_distance(points);
  Affinities P;
  PackedLists packed;
  std::optional<LocalWeights> local;
  Vector<double> entropies;  // Of each point's p(j|i), where the cost has them.
  Searched searched;
  const auto search = [&](const NeighborIndex& index, const Copies& copies) {
    const Index n = copies.size(), k = index.most_neighbors();
    P.perplexities = reachable(options.perplexities, std::min(k, n - 1), n, counts.rows);
    P.sigmas.setZero(n, Index(P.perplexities.size()));
    local = LocalWeights::of(copies.weights);
    entropies.setZero(normalized == Normalized::kByRow ? n : 0);
    packed = {};
    packed = {n, k};
    DisjointSets coinciding(n);
    std::mutex joining;
    const TakeLists<T> take = [&](const std::vector<Index>& places, Neighbors<T>& lists) {
      RowCalibrator<T> calibrator(k);
      for (Index q = 0; q < lists.indices.rows(); ++q) {
        const Index i = lists.order[q];
        T* const row = &lists.distances(q, 0);
        for (Index r = 0; r < k && row[r] <= zero; ++r) {
          const std::lock_guard lock(joining);
          coinciding.join(i, lists.indices(q, r));
        }
        if (local) local->measure(i, lists, q);
        weigh_row(i, row, &lists.indices(q, 0), k, local, calibrator, P);
        if (entropies.size()) entropies[i] = -negative_entropy(row, k);
        packed.set(places[q], &lists.indices(q, 0), row);
      }
    };
    if (n > 1) {
      searched = stream_lists(index, k, take, context);
    } else {
      Neighbors<T> none = no_neighbors<T>(1, 1);
      searched.order = none.order = {0};
      take({0}, none);
    }
    return coinciding;
  };
  // Lists from other processes are held twice while they arrive.
  P.distinct = find_distinct(points, counted_rows(points, options), counts.neighbors,
                             2 * (4 + sizeof(T)), options.seed, context, search);

  context.begin_stage("affinities");
  P.distinct.recall = searched.recall;
  P.graph.order = std::move(searched.order);
  if (local) local->limit(P.distinct);
  set_weights(P, normalized);
  for (Index i = 0; i < entropies.size(); ++i) {
    const double weight = local ? P.distinct.weights[i] : 1;
    P.entropy += weight * (entropies[i] - std::log(weight));
  }
  P.edges = {P.size(), edge_turns(P.size(), similarity)};
  const float* const weights = data_or_null(P.weights);
  const float unit = 0.5f / float(P.size());
  packed.symmetrize(
      P.graph.order, [=](Index i) { return weights ? unit * weights[i] : unit; },
      EdgeSlices::kWindow, context,
      [&](const Graph& band, Index first) {
        P.entropy += entropy_of_edges(P, normalized, band, first, context);
        P.edges.add(band, weights ? weights + first : nullptr, context);
      });
  return P;
}

/// With their edges ready for a descent.
inline Affinities affinities_to_lay_out(const Points& points, Normalized normalized,
                                        Similarity similarity, const EmbeddingOptions& options,
                                        const Context& context) {
  // Up to here, a graph takes less than half a gigabyte.
  constexpr double kMostUnpackedEdges = 1 << 24;
  if (!options.exact && points.measure().metric &&
      double(points.size()) * double(NeighborCounts(points, normalized, options).neighbors) >
          kMostUnpackedEdges) {
    return with_precision(points.single(), [&](auto zero) {
      return packed_affinities<decltype(zero)>(points, normalized, similarity, options, context);
    });
  }
  Affinities P = joint_affinities(points, normalized, options, context);
  if (!options.exact)
    P.edges = {P.graph, data_or_null(P.weights), edge_turns(P.size(), similarity), context};
  return P;
}

}  // namespace fastembed::detail
