// Kernel PCA (Schölkopf, Smola and Müller 1998), in full or by Nyström's method, and pre-images.
#pragma once

#include "gram.hpp"
#include "linalg/cholesky.hpp"
#include "pairwise/kernels.hpp"
#include "spectral/landmarks.hpp"

namespace fastembed {

struct KernelPcaOptions {
  std::optional<Index> n_components;  ///< By default, and at most, one per point or landmark.
  bool remove_zero_axes = false;      ///< Always done where no count is given.
  EigenOptions solver;
  /// An eigenvalue below this share of the norm counts as 0. Raise it for values that were rounded
  /// more coarsely than their type.
  double null_share = 0;
};

namespace detail {

template <class T>
SpectralResult<T> keep_axes(SpectralResult<T> result, const KernelPcaOptions& options) {
  if (options.n_components && !options.remove_zero_axes) return result;
  // A row at a time, since the projection may have n² cells.
  Vector<double> sizes = Vector<double>::Zero(result.map.cols());
  for (Index i = 0; i < result.model.projection.rows(); ++i)
    sizes += result.model.projection.row(i).cwiseAbs().transpose();
  const Index kept = std::max<Index>(1, (sizes.array() > 0).count());
  result.map.conservativeResize(Eigen::NoChange, kept);
  result.model.projection.conservativeResize(Eigen::NoChange, kept);
  for (Vector<double>* values :
       {&result.eigenvalues, &result.explained_ratio, &result.model.offset})
    values->conservativeResize(kept);
  return result;
}

/// The scatter matrix of the rows k - means, and their mean.
template <class T>
Matrix<double> scatter_of_products(const SpectralModel& model, const Pairwise<T>& values,
                                   Vector<double>& mean, const Context& context) {
  const Index m = values.cols;
  struct Scratch {
    Matrix<T> rows;
    Matrix<double> widened, sum;
    Panels<double> panels;
  };
  // A column of ones makes the last row of the Gram matrix the sum of the rows.
  Matrix<double> total = Matrix<double>::Zero(m + 1, m + 1);
  parallel_reduce(
      context, values.rows, 16 * kDepthBlock, [] { return Scratch(); },
      [&](Index begin, Index end, Scratch& s) {
        s.sum.setZero(m + 1, m + 1);
        for (Index row = begin; row < end; row += kDepthBlock) {
          s.rows.resize(std::min(kDepthBlock, end - row), m);
          centered_products<T>(model, values, row, s.rows, context);
          s.widened.resize(s.rows.rows(), m + 1);
          s.widened.leftCols(m) = s.rows.template cast<double>();
          s.widened.col(m).setOnes();
          s.panels.assign(s.widened);
          add_lower_gram<double>(s.sum, s.panels, context);
        }
        context.report(double(end) / double(values.rows));
      },
      [&](const Scratch& s) { total += s.sum; });
  mean = total.row(m).head(m).transpose() / double(values.rows);
  Matrix<double> scatter(m, m);
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j <= i; ++j)
      scatter(i, j) = scatter(j, i) = total(i, j) - total(m, i) * mean[j];
  }
  return scatter;
}

}  // namespace detail

template <class T>
SpectralResult<T> kernel_pca(const Pairwise<T>& kernel, const KernelPcaOptions& options = {},
                             const Context& context = Context()) {
  const Index count = std::min(options.n_components.value_or(kernel.rows), kernel.rows);
  if (dense_is_cheaper(kernel.rows, count)) {
    require_memory(DenseEigen::bytes_needed(kernel.rows),
                   message("Kernel PCA with ", count, " components of ", kernel.rows, " rows"),
                   "Set n_components lower, or set n_landmarks.");
  }
  context.begin_stage("kernel");
  const UpperTiles<T> tiles(kernel, "Kernel PCA", context);
  context.begin_stage("axes");
  auto result = resolve_spectral(
      tiles, {scaled_rule(tiles, false), count, {}, options.solver, options.null_share}, context);
  context.end_stage();
  return detail::keep_axes(std::move(result), options);
}

/// Nyström's method (Williams and Seeger 2001): PCA of all points within the space that the
/// landmarks span. The first kernel is among the landmarks, and the second from all points to them.
template <class T>
SpectralResult<T> kernel_pca(const Pairwise<T>& among, const Pairwise<T>& to_landmarks,
                             const KernelPcaOptions& options = {},
                             const Context& context = Context()) {
  const Index count = std::min(options.n_components.value_or(among.rows), among.rows);
  require(count >= 1 && to_landmarks.cols == among.rows,
          "n_components must be at least 1, and both kernels need the same landmarks.");
  // The products with all rows are rounded to T, so an axis within that rounding is of no use.
  const double null_share = std::max<double>(options.null_share, 8 * kEpsilon<T>);
  SpectralResult<T> result =
      kernel_pca(among, {std::nullopt, true, options.solver, null_share}, context);
  SpectralModel& model = result.model;
  // A direction in which the landmarks hardly vary would magnify the rounding of the scatter.
  const Vector<double> gains = model.projection.colwise().squaredNorm();
  const Matrix<double> basis =
      model.projection.leftCols((gains.array() <= 1e10 * gains[0]).count());

  context.begin_stage("all rows");
  Vector<double> mean;
  const Matrix<double> scatter = detail::scatter_of_products(model, to_landmarks, mean, context);
  const Matrix<double> half = multiply<double>(scatter, basis, context);
  const auto axes = dense_eigenpairs<double>(multiply<double>(basis.transpose(), half, context),
                                             std::min(count, basis.cols()), context);
  const Index positive = (axes.values.array() > 0).count();
  model.projection.setZero(among.rows, count);
  model.projection.leftCols(positive) =
      multiply<double>(basis, axes.vectors.leftCols(positive), context);
  model.offset = weighted_row_sum(mean, model.projection, context);
  result.eigenvalues = result.explained_ratio = Vector<double>::Zero(count);
  result.eigenvalues.head(positive) = axes.values.head(positive) * model.unit * model.unit;

  context.begin_stage("map");
  result.map = transform(model, to_landmarks, context);
  const Vector<T> signs = axis_signs(result.map);
  result.map = result.map * signs.asDiagonal();
  model.projection = model.projection * signs.template cast<double>().asDiagonal();
  model.offset.array() *= signs.template cast<double>().array();
  context.end_stage();
  return detail::keep_axes(std::move(result), options);
}

/// The coefficients C of a ridge regression from a map back to its data (Bakir, Weston and
/// Schölkopf 2004), given the kernel within the map: (K + αI) C = X.
inline Matrix<double> fit_preimages(const Pairwise<double>& kernel, Matrix<double> X, double alpha,
                                    const Context& context = Context()) {
  require(kernel.rows == X.rows() && kernel.cols == X.rows(),
          "The kernel and the data need the same rows.");
  Matrix<double> K = to_matrix(kernel, true, context);
  require_finite_tile<double>(K, 0, 0);
  K *= square(kernel.unit());
  K.diagonal().array() += alpha;
  auto coefficients = solve_positive_definite(std::move(K), std::move(X), context);
  require(coefficients.has_value(),
          "Pre-images cannot be fitted: the kernel of the map plus alpha is not positive definite. "
          "Raise alpha.");
  return std::move(*coefficients);
}

/// Points in the data's space, given the kernel from their places to the fitted map.
inline Matrix<double> preimages(const Pairwise<double>& kernel, const Matrix<double>& coefficients,
                                const Context& context = Context()) {
  require(kernel.cols == coefficients.rows(), "The kernel needs one column for each fitted point.");
  const Panels<double> panels(coefficients);
  Matrix<double> X(kernel.rows, coefficients.cols());
  parallel_for(context, kernel.rows, kTileHeight, [&](Index begin, Index end) {
    Matrix<double> rows(end - begin, kernel.cols);
    fill_rows<double>(kernel, begin, rows, context);
    require_finite_tile<double>(rows, begin, 0);
    multiply_into<double>(X.middleRows(begin, end - begin), rows, panels);
  });
  return X * square(kernel.unit());
}

}  // namespace fastembed
