// The known pairs one by one, for when they are few or their disparities must be fitted.
#pragma once

#include "../core/ranking.hpp"
#include "known_pairs.hpp"

namespace fastembed::detail::stress {

/// Pairs per task: their arrays stay in the second-level cache.
constexpr Index kPairChunk = 1 << 14;

struct PairList {
  Matrix<PointId> ends;            ///< Two rows.
  Matrix<double> deltas, weights;  ///< One row each.

  /// With `sorted`, the pairs are in ascending order of δ.
  PairList(const KnownPairs& pairs, bool sorted, const Context& context) {
    // The list, its sorted copy, and the arrays of a fit with ties.
    constexpr double kBytesPerPair = 72;
    require_memory(kBytesPerPair * double(pairs.count()),
                   Message("A list of ", pairs.count(), " pairs"), "Set ", Option{"n_landmarks"},
                   ", for instance to 1000, or use the ratio ", Option{"level"}, ".");
    allocate(pairs.count());
    Index e = 0;
    pairs.for_each(context, [&](Index i, Index j, double delta, double weight) {
      ends(0, e) = PointId(i), ends(1, e) = PointId(j);
      deltas(e) = delta, weights(e++) = weight;
    });
    if (sorted) sort({0, size()}, context);
  }

  Index size() const { return deltas.size(); }

  /// Puts each run in ascending order of δ. `runs` has where each starts, and where the last ends.
  void sort(const std::vector<Index>& runs, const Context& context) {
    const PairList before = std::move(*this);
    std::vector<Ranked> ranked = ranking_space(before.size(), context);
    for (std::size_t r = 0; r + 1 < runs.size(); ++r) {
      const Index first = runs[r], last = runs[r + 1];
      rank_values(before.deltas.data() + first, last - first, ranked.data() + first, context);
      for (Index e = first; first > 0 && e < last; ++e) ranked[e].second += first;
      context.poll();
    }
    allocate(before.size());
    parallel_for(context, size(), kPairChunk, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) {
        const auto [delta, from] = ranked[e];
        ends(0, e) = before.ends(0, from), ends(1, e) = before.ends(1, from);
        deltas(e) = delta, weights(e) = before.weights(from);
      }
    });
  }

 private:
  void allocate(Index count) {
    ends = large_matrix<PointId>(2, count);
    deltas = large_matrix<double>(1, count);
    weights = large_matrix<double>(1, count);
  }
};

}  // namespace fastembed::detail::stress
