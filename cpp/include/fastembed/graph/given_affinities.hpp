// The caller's own affinities, in place of a search.
#pragma once

#include "neighborhoods.hpp"

namespace fastembed::detail {

inline void require_affinity(double weight, Index i, Index j) {
  if (weight >= 0 && weight < kInfinity<double>) return;
  require_finite_cell(weight, "The affinity matrix", i, j);
  require(false, "Negative values in data: the affinity at row ", Row{i}, ", column ", Column{j},
          " is ", weight, ". Affinities cannot be negative: shift or clip them.");
}

/// Returns the largest.
inline double require_affinities(const SparseView<double>& given, const Context& context) {
  require(given.rows == given.cols && given.rows >= 2,
          "Affinities must be a square matrix of at least 2 rows, but have ", given.rows,
          " rows and ", given.cols, " columns.");
  require_finite(given, "The affinity matrix", context);
  double largest = 0;
  for (Index i = 0; i < given.rows; ++i) {
    for (Index e = given.offsets[i]; e < given.offsets[i + 1]; ++e) {
      require_affinity(given.values[e], i, given.columns[e]);
      if (given.columns[e] != i) largest = std::max(largest, given.values[e]);
    }
  }
  require(largest > 0,
          "All affinities between different rows are zero. Give some a positive value.");
  return largest;
}

/// Affinities cannot show that two rows are copies.
inline Distinct every_row(const Points& points, const Copies& copies,
                          const Vector<double>& weights) {
  return {copies,
          points,
          {},
          weights.size() ? relative_weights(weights) : weights,
          copies.mean_weight()};
}

/// The heaviest affinities of new points, as shares of 1 in the place of distances.
inline Neighbors<double> heaviest_affinities(const SparseView<double>& weights, Index fitted,
                                             const Context& context) {
  // Lighter affinities than these add time, and move a point little.
  constexpr Index kHeaviest = 256;
  require_fitted_columns(weights.cols, fitted);
  require_finite(weights, "The affinity matrix", context);
  // The heaviest affinities are the nearest neighbours by these reciprocals.
  const Eigen::Map<const Vector<double>> values(weights.values, weights.offsets[weights.rows]);
  require(values.size() > 0 && values.minCoeff() > 0,
          "Each new row needs a positive affinity to a fitted row, and none can be negative.");
  const Vector<double> distances = (values / values.maxCoeff()).cwiseMax(1e-300).cwiseInverse();
  auto nearest = nearest_entries<double>(
      {weights.rows, weights.cols, weights.offsets, weights.columns, distances.data()}, kHeaviest,
      false, context);
  Matrix<double>& p = nearest.distances = nearest.distances.cwiseInverse();
  p.array().colwise() /= p.rowwise().sum().eval().array();
  return nearest;
}

}  // namespace fastembed::detail
