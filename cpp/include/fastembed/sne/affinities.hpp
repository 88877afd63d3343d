// The joint affinities pᵢⱼ = (wᵢ p(j|i) + wⱼ p(i|j)) / 2n of points whose weights w have a mean
// of 1.
#pragma once

#include "../graph/neighborhoods.hpp"
#include "../layout/edge_slices.hpp"

namespace fastembed::detail {

/// The distributions that a cost compares.
enum class Normalized {
  kOverPairs,  ///< One over all pairs, as in t-SNE.
  kByRow,      ///< One for each point, as in SNE.
};

struct Affinities {
  Distinct distinct;
  Graph graph;       ///< Of the exact method and of packed lists, only the order may be set.
  EdgeSlices edges;  ///< The graph as a descent reads it.
  Matrix<float>
      dense;  ///< For the exact method, in the graph's order and padded to whole registers.
  Vector<float> weights;  ///< Likewise. Empty for equal ones, except in the exact method.

  /// The cost is log(Z + copy_pairs) - entropy - total × Σ pᵢⱼ log K(sᵢⱼ), with `cost_weights` in
  /// Z.
  double entropy = 0, total = 1, copy_pairs = 0;
  Vector<float> cost_weights;

  std::vector<double> perplexities;  ///< As used.
  Matrix<double> sigmas;             ///< A row for each point, and a column for each perplexity.

  Index size() const { return graph.size(); }
  bool exact() const { return dense.size() > 0; }
  /// Calls visit(j, pᵢⱼ) on each affinity of point i that is not 0.
  template <class Visit>
  void for_each_edge(Index i, const Visit& visit) const {
    for (Index e = 0; e < (exact() ? size() : graph.lengths[i]); ++e) {
      const float p = exact() ? dense(i, e) : graph.values_of(i)[e];
      if (p > 0) visit(exact() ? e : graph.columns_of(i)[e], p);
    }
  }

  double divergence(double log_similarity, double log_normalizer) const {
    if (copy_pairs > 0) log_normalizer = std::log(std::exp(log_normalizer) + copy_pairs);
    return std::max(0.0, log_normalizer - entropy - total * log_similarity);
  }
};

inline const float* data_or_null(const Vector<float>& weights) {
  return weights.size() ? weights.data() : nullptr;
}

/// Makes the affinities ready for the exact method.
inline void make_dense(Affinities& P) {
  const Index n = P.size(), padded = round_up(n, kLanes);
  if (P.weights.size() == 0) P.cost_weights = P.weights.setOnes(padded);
  if (P.exact()) return;
  P.dense.setZero(n, padded);
  for (Index i = 0; i < n; ++i) {
    for (Index e = 0; e < P.graph.lengths[i]; ++e)
      P.dense(i, P.graph.columns_of(i)[e]) = P.graph.values_of(i)[e];
  }
}

/// Among the rows of the input. A point's affinities are shared among its copies by their weights.
/// Those have none to each other, unless there is no other point.
inline SparseMatrix<float> affinities_by_row(const Affinities& P,
                                             const Vector<double>& row_weights) {
  const Copies& copies = P.distinct.copies;
  const Index rows = Index(copies.point_of_row.size());
  // Rows of weight 0 are put in a last group, which no edge reaches.
  std::vector<PointId> rank = ranks_in(P.graph.order), group_of_row(rows, PointId(P.size()));
  std::vector<double> shares(rows, 0);
  for (Index r = 0; r < rows; ++r) {
    const PointId point = copies.point_of_row[r];
    if (point == Copies::kNone) continue;
    group_of_row[r] = rank[point];
    shares[r] = (row_weights.size() ? row_weights[r] : 1) / copies.weights[point];
  }
  const Groups groups(group_of_row, P.size() + 1);
  double unlike = 1;
  for (const double share : shares) unlike -= square(share);
  const auto for_each_edge = [&](Index r, const auto& visit) {
    if (P.size() == 1 && unlike > 0) return visit(0, groups.offsets[1], float(1 / unlike));
    if (group_of_row[r] == P.size()) return;
    P.for_each_edge(group_of_row[r],
                    [&](Index j, float p) { visit(groups.offsets[j], groups.offsets[j + 1], p); });
  };
  double entries = 0;
  for (Index r = 0; r < rows; ++r)
    for_each_edge(r, [&](Index first, Index last, float) { entries += double(last - first); });
  require_memory(24 * entries, "Listing the affinities of all copies",
                 "Fit the distinct rows, with their counts as ", Option{"weights"}, ".");
  SparseMatrix<float> out{rows, rows, {0}, {}, {}};
  for (Index r = 0; r < rows; ++r) {
    for_each_edge(r, [&](Index first, Index last, float value) {
      for (Index c = first; c < last; ++c) {
        const Index other = groups.items[c];
        if (other != r) out.add(other, float(value * (shares[r] * shares[other])));
      }
    });
    out.end_row();
  }
  return out;
}

}  // namespace fastembed::detail
