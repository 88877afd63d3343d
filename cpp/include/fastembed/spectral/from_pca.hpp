// Under the linear kernel or the Euclidean metric, the axes are the principal components of the
// features. No pairs are formed, and landmarks are not needed.
#pragma once

#include "far_rows.hpp"
#include "landmarks.hpp"

namespace fastembed::detail {

inline bool has_euclidean_metric(const Points& points) {
  const std::optional<Metric>& metric = points.measure().metric;
  return points.has_features() && metric &&
         (metric->kind == MetricKind::kEuclidean ||
          (metric->kind == MetricKind::kMinkowski && metric->p == 2));
}

inline bool has_linear_kernel(const Points& points) {
  const std::optional<Kernel>& kernel = points.measure().kernel;
  return kernel && kernel->kind == KernelKind::kLinear;
}

/// False where many axes of wide, sparse rows would take more memory than the pairs do.
inline bool directions_fit(const Rows& rows, Index count, std::optional<Index> n_landmarks) {
  constexpr double kSmallCells = 1 << 24;
  const double pairs = double(rows.rows()) * double(n_landmarks.value_or(rows.rows()));
  return double(std::min({count, rows.rows(), rows.cols()})) * double(rows.cols()) <=
         std::max({kSmallCells, pairs, double(rows.stored_cells())});
}

/// The rows that a result lists as its landmarks, although all rows were fitted.
inline std::vector<Index> unused_landmarks(const Points& points, std::optional<Index> n_landmarks,
                                           Index axes, std::uint64_t seed) {
  if (!uses_landmarks(points.size(), n_landmarks, axes)) return {};
  return choose_landmarks(points.size(), *n_landmarks, seed);
}

/// The result with `count` axes, from a PcaModel of the points that may have fewer.
template <class Pca>
SpectralResult<double> result_of_pca(const Pca& pca, const Points& points, Index count,
                                     const Vector<double>& weights, double null_share,
                                     const Context& context) {
  SpectralResult<double> result;
  result.convergence = pca.convergence;
  result.euclidean = true;
  result.eigenvalues = result.inertia_ratio = Vector<double>::Zero(count);
  Index rank = 0;
  while (rank < pca.deviations.size() &&
         pca.deviations[rank] > std::sqrt(null_share) * pca.deviations[0])
    ++rank;
  result.eigenvalues.head(rank) = pca.degrees_of_freedom * pca.deviations.head(rank).cwiseAbs2();
  result.inertia_ratio.head(rank) = pca.explained_ratio.head(rank);
  FeatureAxes& axes = result.model.features.emplace();
  axes = {pca.mean, Matrix<double>::Zero(pca.mean.size(), count)};
  axes.directions.leftCols(rank) = pca.components.topRows(rank).transpose();

  context.begin_stage("map");
  result.map = transform(result.model, points, context);
  const Vector<double> signs =
      fix_signs(result.map, points.single() ? kEpsilon<float> : kEpsilon<double>);
  axes.directions = axes.directions * signs.asDiagonal();
  if (rank < pca.deviations.size()) {
    // PCA solves again for small axes, and so resolves the square of what pairs do.
    refuse_buried_axes(result, Points(points.rows(), measure_of(Metric())), Values::kOfMetric,
                       1e-22, weights, context);
  }
  return result;
}

}  // namespace fastembed::detail
