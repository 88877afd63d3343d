// How well a map keeps neighbourhoods and the order of distances.
//
// Each score takes the distances in the data and in the map, as Pairwise values of any precision.
// With `sample` below n, it is estimated from that many rows, each against all points.
#pragma once

#include "../core/random.hpp"
#include "../core/ranking.hpp"
#include "../neighbors/exhaustive.hpp"
#include "../neighbors/ranks.hpp"

namespace fastembed {

struct QualityOptions {
  Index n_neighbors = 5;
  std::optional<Index> sample;
  std::uint64_t seed = 0;
};

namespace detail {

template <class A, class B>
std::vector<Index> scored_rows(const Pairwise<A>& a, const Pairwise<B>& b,
                               const QualityOptions& options) {
  require(a.rows == b.rows && a.cols == a.rows && b.cols == b.rows,
          "The data and the map must hold the same points, but one has ", a.rows,
          " rows and the other ", b.rows, ".");
  require(options.sample.value_or(1) >= 1, "The sample must hold at least one row.");
  return Random(options.seed).sample(a.rows, options.sample.value_or(a.rows));
}

/// For the k nearest of each listed row by `chosen_by`, the number of points that are strictly
/// nearer by `ranked_by`. So a tie never counts against a map.
template <class A, class B>
Matrix<PointId> cross_ranks(const Pairwise<A>& chosen_by, const Pairwise<B>& ranked_by,
                            const QualityOptions& options, const Context& context) {
  const std::vector<Index> rows = scored_rows(chosen_by, ranked_by, options);
  const Index k = options.n_neighbors, n = chosen_by.cols;
  require_neighbor_count(k, n - 1);
  Neighbors<A> nearest(Index(rows.size()), k);
  context.begin_stage("neighbours");
  for_each_row(chosen_by, rows, context, [&](Index s, const A* row) {
    Nearest<A> smallest(k);
    smallest.offer(row, n, [](Index j) { return j; });
    smallest.write(nearest, s);
  });
  context.begin_stage("ranks");
  Matrix<PointId> ranks = std::move(nearest.indices);
  for_each_row(ranked_by, rows, context, [&](Index s, const B* row) {
    for (Index r = 0; r < k; ++r) ranks(s, r) = PointId(count_smaller(row, n, row[ranks(s, r)]));
  });
  context.end_stage();
  return ranks;
}

/// The distances between all pairs of the listed rows, as ranks. Ties share their mean rank.
template <class T>
Vector<double> pair_ranks(const Pairwise<T>& distances, const std::vector<Index>& rows,
                          const Context& context) {
  const Index m = Index(rows.size());
  Vector<double> ranks(m * (m - 1) / 2);
  for_each_row(distances, rows, context, [&](Index s, const T* row) {
    for (Index t = 0; t < s; ++t) ranks[s * (s - 1) / 2 + t] = row[rows[t]];
  });
  to_mean_ranks(ranks.data(), ranks.size(), context);
  return ranks.array() - ranks.mean();
}

}  // namespace detail

/// 1 less a penalty for each neighbour in the map that is not one in the data, by how far down it
/// ranks there (Venna and Kaski 2001).
template <class A, class B>
double trustworthiness(const Pairwise<A>& data, const Pairwise<B>& map,
                       const QualityOptions& options = {}, const Context& context = Context()) {
  using namespace detail;
  const Index k = options.n_neighbors, n = data.rows;
  require(2 * k < n, Option{"n_neighbors"}, " (", k, ") should be less than ", Option{"n_samples"},
          " / 2 (", double(n) / 2, ").");
  const Matrix<PointId> ranks = cross_ranks(map, data, options, context);
  const double penalty = (ranks.array().template cast<double>() + double(1 - k)).max(0.0).sum();
  return 1 - 2 * penalty / (double(ranks.size()) * double(2 * n - 3 * k - 1));
}

/// The same for neighbours in the data that the map loses.
template <class A, class B>
double continuity(const Pairwise<A>& data, const Pairwise<B>& map,
                  const QualityOptions& options = {}, const Context& context = Context()) {
  return trustworthiness(map, data, options, context);
}

/// The share of the k nearest in the map that are among the k nearest in the data.
template <class A, class B>
double neighbor_recall(const Pairwise<A>& data, const Pairwise<B>& map,
                       const QualityOptions& options = {}, const Context& context = Context()) {
  using namespace detail;
  const Matrix<PointId> ranks = cross_ranks(map, data, options, context);
  return double((ranks.array() < PointId(options.n_neighbors)).count()) / double(ranks.size());
}

/// Spearman's correlation of the distances among the sampled rows, 1,000 by default (Kobak and
/// Berens 2019). Its memory grows with the square of the sample.
template <class A, class B>
double distance_correlation(const Pairwise<A>& data, const Pairwise<B>& map,
                            QualityOptions options = {}, const Context& context = Context()) {
  using namespace detail;
  options.sample = options.sample.value_or(1000);
  const std::vector<Index> rows = scored_rows(data, map, options);
  require(rows.size() >= 3 && rows.size() <= 3000,
          "The rank correlation needs a sample of 3 to 3,000 rows, but has ", rows.size(), ".");
  const Vector<double> a = pair_ranks(data, rows, context), b = pair_ranks(map, rows, context);
  require(a.norm() > 0 && b.norm() > 0,
          "All distances are equal, so they have no order to compare.");
  return a.dot(b) / a.norm() / b.norm();
}

}  // namespace fastembed
