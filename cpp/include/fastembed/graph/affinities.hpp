// The weighted graph of a spectral embedding, from neighbours, distances or given weights.
#pragma once

#include "given_affinities.hpp"
#include "linker.hpp"
#include "neighborhoods.hpp"

namespace fastembed::detail {

/// Symmetric, positive weights with their diagonal, and the points that cannot be told apart.
struct AffinityGraph {
  Edges weights;
  PointSets copies;
};

/// Turns distances d into exp(-γ (d² - nearest²)).
inline void apply_rbf(double* row, Index count, double gamma, double nearest) {
  using P = Pack<double>;
  const P root(std::sqrt(gamma)), least(nearest);
  for_each_pack<double>(count, [&](Index j, Index lanes) {
    const P d = P::load_first(row + j, lanes);
    const P value = exp_or_zero((root * (least - d)) * (root * (least + d)));
    select(d == least, P(1), value).store_first(row + j, lanes);
  });
}

/// ½ (A + Aᵀ), where A is 1 from each point to its k nearest, of which it is the first itself. In
/// a NeighborGraph it is that only if the diagonal is stored.
inline AffinityGraph neighbor_affinities(const Linker& linker, const Context& context) {
  const NeighborIndex& index = linker.index();
  const Points& points = index.points();
  const Index k = index.most_neighbors(), n = points.size();
  Neighbors<double> lists =
      points.lists_pairs() ? index.nearest(points, k, context) : index.among(k - 1, context);
  PointSets copies(coinciding_points(lists, points));
  // Short lists can miss some of many copies.
  const std::vector<Index> rows = those_with(n, [](Index) { return true; });
  copies = copies.joined_with(PointSets(identical_rows(points, rows, context)));
  const auto list = [&](Index i, const auto& add) {
    if (!points.lists_pairs()) add(i, 0.5);
    for (Index r = 0; r < lists.indices.cols() && std::isfinite(lists.distances(i, r)); ++r)
      add(lists.indices(i, r), 0.5);
  };
  const Edges halves = collect_edges(n, n * k, std::plus<>(), list, context);
  lists = {};
  return {both_ways(halves.view(), std::plus<>(), context), std::move(copies)};
}

/// ½ (A + Aᵀ) of the caller's sparse weights.
inline AffinityGraph listed_affinities(const SparseView<double>& A, const Context& context) {
  require_square(A.rows, A.cols);
  const auto list = [&](Index i, const auto& add) {
    for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
      require_affinity(A.values[e], i, A.columns[e]);
      if (A.values[e] / 2 > 0) add(A.columns[e], A.values[e] / 2);
    }
  };
  const Edges halves = collect_edges(A.rows, A.offsets[A.rows], std::plus<>(), list, context);
  return {both_ways(halves.view(), std::plus<>(), context), PointSets(DisjointSets(A.rows))};
}

/// Likewise of all pairs' values, or with a gamma, of the RBF kernel of their distances.
inline AffinityGraph dense_affinities(const Points& points, std::optional<double> gamma,
                                      const Context& context) {
  const Index n = points.size();
  // The graph, and its copy for the solver.
  require_memory(24 * square(double(n)), Message("A graph of all pairs of ", n, " rows"), "Set ",
                 Option{"affinity"}, " to nearest neighbours, or pass a sparse matrix.");
  Edges weights{n, n, {0}, {}, {}};
  weights.columns.reserve(n * n), weights.values.reserve(n * n);
  DisjointSets copies(n);
  const PairwiseRef values = points.among(context);
  require_square(n, values.cols());
  values.visit([&](const auto& pairs) {
    const auto A = to_matrix(pairs, points.has_features(), context);
    constexpr Index kBand = 16;  // A cache line of each row, when reading down the columns.
    Matrix<double> band(kBand, n);
    for (Index top = 0; top < n; top += kBand) {
      const Index height = std::min(kBand, n - top);
      band.topRows(height) = A.middleRows(top, height).template cast<double>();
      if (gamma) require_finite_tile<double>(band.topRows(height), top, 0);
      for (Index j = 0; j < n && !points.has_features(); ++j) {
        for (Index r = 0; r < height; ++r) band(r, j) = band(r, j) / 2 + double(A(j, top + r)) / 2;
      }
      for (Index i = top; i < top + height; ++i) {
        double* const row = &band(i - top, 0);
        if (gamma) {
          const Index first = std::find(row, row + i, 0.0) - row;
          if (first < i && A.row(first) == A.row(i)) copies.join(first, i);
          apply_rbf(row, n, *gamma, 0);
        }
        for (Index j = 0; j < n; ++j) {
          if (!gamma) require_affinity(A(i, j), i, j);
          if (row[j] > 0) weights.add(j, row[j]);
        }
        weights.end_row();
      }
      context.poll();
    }
  });
  return {std::move(weights), PointSets(std::move(copies))};
}

/// A point's weight to itself over its heaviest one, on average: 1 for a kernel, and 0 for a graph
/// without loops.
inline double self_share(const SparseView<double>& W, const Context& context) {
  double sum = 0, count = 0;
  for (Index i = 0; i < W.rows; ++i) {
    const Index first = W.offsets[i], last = W.offsets[i + 1];
    const Index own = std::find(W.columns + first, W.columns + last, i) - W.columns;
    if (own < last) sum += W.values[own] / largest_magnitude(W.values + first, last - first);
    count += first < last;
    if (i % 64 == 0) context.poll();
  }
  return count > 0 ? sum / count : 0;
}

}  // namespace fastembed::detail
