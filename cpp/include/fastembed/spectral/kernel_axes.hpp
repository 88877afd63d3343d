// The principal axes of a kernel: among all points, or by Nyström's method.
#pragma once

#include "scatter.hpp"
#include "solve.hpp"

namespace fastembed::detail {

inline SpectralResult<double> kernel_axes(const Points& points, SpectralProblem problem,
                                          const Context& context) {
  if (dense_is_cheaper(points.size(), problem.count)) {
    require_memory(
        DenseEigen::bytes_needed(points.size()),
        Message("Kernel PCA with ", problem.count, " components of ", points.size(), " rows"),
        "Set ", Option{"n_components"}, " lower, or set ", Option{"n_landmarks"}, ".");
  }
  context.begin_stage("kernel");
  return points.among(context).visit([&](const auto& kernel) {
    const UpperTiles tiles(kernel, "Kernel PCA", context);
    context.begin_stage("axes");
    problem.rule = scaled_rule(tiles, false);
    return solve_spectral(tiles, problem, context);
  });
}

/// How many of the axes are not zero, or 1.
inline Index nonzero_axes(const SpectralModel& model) {
  return std::max<Index>(1, (model.inverse_eigenvalues().array() > 0).count());
}

inline void drop_zero_axes(SpectralResult<double>& result) {
  const Index kept = std::max<Index>(1, (result.inertia_ratio.array() > 0).count());
  SpectralModel& model = result.model;
  result.map.conservativeResize(Eigen::NoChange, kept);
  (model.features ? model.features->directions : model.projection)
      .conservativeResize(Eigen::NoChange, kept);
  result.eigenvalues.conservativeResize(kept);
  result.inertia_ratio.conservativeResize(kept);
  if (!model.features) model.offset.conservativeResize(kept);
}

/// How many of the landmarks' axes can place other points. Placing divides by √λ, and under a
/// kernel that is not semidefinite, nothing keeps the products along a small axis small.
inline Index trusted_axes(const SpectralResult<double>& all) {
  const double lowest = all.eigenvalues.minCoeff();
  if (lowest >= 0) return nonzero_axes(all.model);
  return std::max<Index>(1, (all.eigenvalues.array() > -lowest / 10).count());
}

/// PCA of all points within the space that the landmarks span (Williams and Seeger 2001).
inline SpectralResult<double> nystrom_axes(const Points& points, const Points& landmarks,
                                           SpectralProblem problem, const Context& context) {
  const Index count = std::exchange(problem.count, landmarks.size());
  require_axes(count);
  // An axis within the rounding of the products with all rows is of no use.
  const bool rounded = landmarks.single() || (points.single() && !points.follows_type());
  problem.null_share =
      std::max(problem.null_share, 8 * (rounded ? kEpsilon<float> : kEpsilon<double>));
  SpectralResult<double> result =
      naming_originals(landmarks, [&] { return kernel_axes(landmarks, problem, context); });
  SpectralModel& model = result.model;
  model.projection = model.projection.leftCols(trusted_axes(result)).eval();
  const Matrix<double> basis = model.projection;

  context.begin_stage("all rows");
  const PairwiseRef to_landmarks = points.against(landmarks, context);
  require(to_landmarks.cols() == landmarks.size(), "Both kernels need the same landmarks.");
  const Scatter scatter = to_landmarks.visit(
      [&](const auto& kernel) { return scatter_of_scores(model, kernel, count, context); });
  const auto axes =
      dense_eigenpairs<double>(scatter.matrix, std::min(count, basis.cols()), context);
  const Index positive = (axes.values.array() > 0).count();
  model.projection.setZero(landmarks.size(), count);
  model.projection.leftCols(positive) =
      multiply<double>(basis, axes.vectors.leftCols(positive), context);
  model.offset.setZero(count);
  model.offset.head(positive) =
      weighted_row_sum(scatter.mean, axes.vectors, context).head(positive);
  result.suits_float = positive == count && !model.needs_double();
  result.eigenvalues = result.inertia_ratio = Vector<double>::Zero(count);
  result.eigenvalues.head(positive) = axes.values.head(positive) * model.unit * model.unit;
  result.inertia_ratio.head(positive) = axes.values.head(positive);

  context.begin_stage("map");
  result.map = project(model, to_landmarks, context);
  const Vector<double> signs =
      fix_signs(result.map, points.single() ? kEpsilon<float> : kEpsilon<double>);
  model.projection = model.projection * signs.asDiagonal();
  model.offset.array() *= signs.array();
  return result;
}

}  // namespace fastembed::detail
