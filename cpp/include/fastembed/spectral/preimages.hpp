// From a kernel PCA map back to the data's space.
#pragma once

#include "../linalg/cholesky.hpp"
#include "../linalg/columns.hpp"
#include "feature_axes.hpp"

namespace fastembed {

/// A ridge regression from a map back to its data (Bakir, Weston and Schölkopf 2004), given the
/// kernel within the map: the coefficients C of (K + αI) C = X - mean, and the mean as a last row.
inline Matrix<double> fit_preimages(const Pairwise<double>& kernel, Matrix<double> X, double alpha,
                                    const Context& context = Context()) {
  using namespace detail;
  require(kernel.rows == X.rows() && kernel.cols == X.rows(),
          "The kernel and the data need the same rows.");
  Matrix<double> K = to_matrix(kernel, true, context);
  require_finite_tile<double>(K, 0, 0);
  K *= square(kernel.unit());
  K.diagonal().array() += alpha;
  const Matrix<double> mean = describe_columns(Strided<double>(X), {}, context).mean.transpose();
  X.rowwise() -= mean.row(0);
  auto coefficients = solve_positive_definite(std::move(K), std::move(X), context);
  require(coefficients.has_value(), "Pre-images cannot be fitted: the kernel of the map plus ",
          Option{"alpha"},
          " is not positive definite. "
          "Raise ",
          Option{"alpha"}, ".");
  coefficients->conservativeResize(kernel.rows + 1, Eigen::NoChange);
  coefficients->bottomRows(1) = mean;
  return std::move(*coefficients);
}

/// Points in the data's space, given the kernel from their places to the fitted map.
inline Matrix<double> preimages(const Pairwise<double>& kernel, const Matrix<double>& coefficients,
                                const Context& context = Context()) {
  using namespace detail;
  require_fitted_columns(kernel.cols, coefficients.rows() - 1);
  const Panels<double> panels(coefficients.topRows(kernel.cols));
  Matrix<double> X(kernel.rows, coefficients.cols());
  parallel_for(context, kernel.rows, kTileHeight, [&](Index begin, Index end) {
    Matrix<double> rows(end - begin, kernel.cols);
    fill_rows<double>(kernel, begin, rows, context);
    require_finite_tile<double>(rows, begin, 0);
    multiply_into<double>(X.middleRows(begin, end - begin), rows, panels);
  });
  X *= square(kernel.unit());
  X.rowwise() += coefficients.row(kernel.cols);
  return X;
}

namespace detail {

/// The same regression under the linear kernel. The map's axes are orthogonal, so it only shrinks
/// each by λ / (λ + α), and needs no pairs.
inline Matrix<double> linear_preimages(const FeatureAxes& axes, const Vector<double>& eigenvalues,
                                       double alpha, const Matrix<double>& scores,
                                       const Context& context) {
  require_columns(scores.cols(), axes.directions.cols());
  require(eigenvalues.size() == axes.directions.cols(), "The model is damaged.");
  require_finite<double>(scores, "X", context);
  const Vector<double> shrinkage =
      eigenvalues.unaryExpr([&](double value) { return value > 0 ? 1 / (1 + alpha / value) : 0; });
  const Matrix<double> back = shrinkage.asDiagonal() * axes.directions.transpose();
  Matrix<double> X = multiply<double>(scores, back, context);
  X.rowwise() += axes.mean.transpose();
  return X;
}

}  // namespace detail

}  // namespace fastembed
