// A fitted PCA, and what can be done with one.
#pragma once

#include "../linalg/complement.hpp"
#include "../linalg/signs.hpp"
#include "bytes.hpp"
#include "clipping.hpp"

namespace fastembed {

struct PcaModel {
  Vector<double> mean;
  Vector<double> scale;       ///< Each column's divisor: its standard deviation, or 1.
  Matrix<double> components;  ///< Orthonormal rows. Beyond the data's rank, deviations are 0.
  /// Standard deviations, since variances can leave the range of a double where the data does not.
  Vector<double> deviations;
  Vector<double> explained_ratio;
  double noise_deviation = 0;  ///< Of an average axis that was left out.
  double degrees_of_freedom = 0;
  Convergence convergence;
  double epsilon = 0;  ///< The relative rounding of the fitted rows.
  /// After a fit with `clip`, each column is first held between these. Otherwise they are empty.
  Vector<double> lower = {}, upper = {};
};

namespace detail {

/// The share of a row's length that rounding may leave along an axis without variance.
inline double axis_rounding(double epsilon) { return std::max(16 * epsilon, 1e-11); }

/// Fills the components beyond the data's rank, so that all are orthonormal.
inline PcaModel with_null_axes(PcaModel model, const Context& context) {
  Index missing = 0;
  const Index count = model.components.rows();
  while (missing < count && model.components.row(count - 1 - missing).isZero(0)) ++missing;
  if (missing == 0) return model;
  Matrix<double> basis = model.components.transpose();
  complete_basis(basis, count - missing, context);
  Matrix<double> added = basis.rightCols(missing);
  fix_signs(added, model.epsilon);
  model.components.bottomRows(missing) = added.transpose();
  return model;
}

/// A model of clipped cells, as one of the rows that they came from.
inline PcaModel with_clipping(PcaModel model, const Clipping& clipping) {
  require_columns(clipping.scale.size(), model.mean.size());
  model.mean = clipping.origin() + clipping.scale.cwiseProduct(model.mean);
  model.scale = clipping.scale;
  model.lower = clipping.lower;
  model.upper = clipping.upper;
  return model;
}

/// The reverse of with_clipping.
inline PcaModel without_clipping(PcaModel model, const Clipping& clipping) {
  model.mean = (model.mean - clipping.origin()).cwiseQuotient(clipping.scale);
  model.scale.setOnes();
  model.lower = model.upper = Vector<double>();
  return model;
}

/// Along an axis without variance, a score that is only rounding becomes exactly 0.
template <class T>
void clear_rounding(const PcaModel& model, Matrix<T>& scores) {
  if ((model.deviations.array() > 0).all()) return;
  const double epsilon = std::max<double>(model.epsilon, kEpsilon<T>);
  Vector<double> reach = Vector<double>::Zero(model.mean.size());
  for (Index k = 0; k < scores.cols(); ++k) {
    reach = reach.cwiseMax(model.deviations[k] * model.components.row(k).cwiseAbs().transpose());
  }
  const Vector<double> blur = axis_rounding(epsilon) * reach +
                              2 * epsilon * model.mean.cwiseQuotient(model.scale).cwiseAbs();
  Vector<T> floors = Vector<T>::Zero(scores.cols());
  for (Index k = 0; k < scores.cols(); ++k) {
    if (model.deviations[k] == 0) floors[k] = T(model.components.row(k).cwiseAbs().dot(blur));
  }
  for (Index i = 0; i < scores.rows(); ++i) {
    for (Index k = 0; k < scores.cols(); ++k) {
      if (std::abs(scores(i, k)) <= floors[k]) scores(i, k) = 0;
    }
  }
}

}  // namespace detail

/// The scores of X, an Eigen matrix or a SparseView. Whitened scores have unit variance, or are 0
/// along an axis that has none.
template <class Data, class T = detail::FloatOf<Data>>
Matrix<T> transform(const PcaModel& model, const Data& X, bool whiten = false,
                    const Context& context = Context()) {
  using namespace detail;
  require_columns(X.cols, model.mean.size());
  require_valid_indices(X);
  if (model.lower.size() > 0) {
    const Clipping clipping{model.lower, model.upper, model.scale};
    const Vector<T> cells = clipped_cells(X, clipping, context);
    return transform(without_clipping(model, clipping), with_cells(X, cells), whiten, context);
  }
  if (model.components.rows() == 0) {
    require_finite(X, "X", context);
    return Matrix<T>(X.rows, 0);
  }
  Matrix<double> axes = model.components.transpose();
  // The factors carry the data's units, so that the axes stay in the range of T.
  const double widest = model.deviations.maxCoeff(), unit = whiten && widest > 0 ? widest : 1;
  for (Index k = 0; whiten && k < axes.cols(); ++k) {
    axes.col(k) *= model.deviations[k] > 0 ? unit / model.deviations[k] : 0;
  }
  const Centering centering{model.mean, (unit * model.scale).cwiseInverse(), {}};
  // A far row drags the mean with it, and centring on that in float would blur the smaller axes.
  const auto deviations = model.deviations.array();
  const bool faint = (deviations > 0 && deviations < 1e-4 * widest).any();
  Matrix<T> scores =
      sizeof(T) == 4 && faint
          ? Matrix<T>(center<double>(X, centering, context).times(axes).template cast<T>())
          : center<T>(X, centering, context).times(axes.cast<T>());
  if (!std::isfinite(largest_magnitude(scores.data(), scores.size()))) {
    require_finite(X, "X", context);
    require(false, "X holds values too large for its type. Divide it by a constant.");
  }
  if (!whiten) clear_rounding(model, scores);
  return scores;
}

template <class T>
Matrix<T> inverse_transform(const PcaModel& model, Strided<T> scores, bool whiten = false,
                            const Context& context = Context()) {
  using namespace detail;
  require_columns(scores.cols, model.components.rows());
  require_finite(scores, "X", context);
  Matrix<double> axes = model.components * model.scale.asDiagonal();
  if (whiten) axes = model.deviations.asDiagonal() * axes;
  const Matrix<T> rounded = axes.cast<T>();
  Matrix<T> X = multiply<T>(scores, rounded, context);
  X.rowwise() += model.mean.transpose().cast<T>().eval();
  return X;
}

template <class Derived>
auto transform(const PcaModel& model, const Eigen::MatrixBase<Derived>& X, bool whiten = false,
               const Context& context = Context()) {
  return transform(model, Strided(X), whiten, context);
}

template <class Derived>
auto inverse_transform(const PcaModel& model, const Eigen::MatrixBase<Derived>& scores,
                       bool whiten = false, const Context& context = Context()) {
  return inverse_transform(model, Strided(scores), whiten, context);
}

}  // namespace fastembed
