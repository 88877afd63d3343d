// The turns and stretches of a group's map that leave every subject's distances as they are.
#pragma once

#include "subject_maps.hpp"

namespace fastembed::detail::stress {

/// A group map X, and for each subject the metric M = AᵀA, by which a squared distance is gapᵀ M
/// gap.
struct SharedSpace {
  Axes group;
  std::vector<Matrix<double>> metrics;

  SharedSpace(const SubjectMaps& maps, const Axes& parameters, Index subjects,
              const Context& context)
      : group(maps.group(parameters)), context_(context) {
    center(group);
    for (Index s = 0; s < subjects; ++s) {
      const Matrix<double> A = maps.matrix(parameters, s);
      metrics.push_back(times(A.transpose(), A));
    }
  }

  /// INDSCAL keeps only the diagonal of each metric.
  Axes parameters(const SubjectMaps& maps) const {
    std::vector<Matrix<double>> matrices;
    for (const Matrix<double>& M : metrics) {
      matrices.push_back(maps.diagonal() ? M.cwiseAbs().cwiseSqrt().eval() : power(M, 0.5));
    }
    return maps.parameters(group, matrices);
  }

  /// A symmetric matrix that has no negative eigenvalue, to a power.
  Matrix<double> power(const Matrix<double>& M, double exponent) const {
    const DenseEigen eigen(M, context_);
    const Matrix<double> vectors = eigen.vectors(M.rows(), context_);
    Matrix<double> scaled = vectors;
    for (Index k = 0; k < M.rows(); ++k) {
      const double value = eigen.values()[k];
      scaled.col(k) *= value > kEpsilon<double> * eigen.values()[0] ? std::pow(value, exponent) : 0;
    }
    return times(scaled, vectors.transpose());
  }

  /// Makes the mean metric the identity. No subject's distances change, here or in `turn`.
  void standardize() {
    Matrix<double> mean = Matrix<double>::Zero(group.rows(), group.rows());
    for (const Matrix<double>& M : metrics) mean += M;
    mean /= double(metrics.size());
    group = times(power(mean, 0.5), group);
    change_metrics(power(mean, -0.5));
  }

  /// Takes the columns of an orthogonal matrix as the axes.
  void turn(const Matrix<double>& rotation) {
    group = times(rotation.transpose(), group);
    change_metrics(rotation);
  }

  void turn_to_principal_axes() {
    Axes turned = group;
    turn(stress::turn_to_principal_axes(turned, context_));
  }

  /// Turns to the axes on which the metrics are most nearly diagonal, by Jacobi's rotations for
  /// several matrices (Cardoso and Souloumiac 1996).
  void turn_to_common_axes() {
    constexpr int kSweeps = 8;  // It is only a start.
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (Index a = 0; a < group.rows(); ++a) {
        for (Index b = 0; b < a; ++b) turn_pair(a, b);
        context_.poll();
      }
    }
  }

 private:
  Matrix<double> times(Strided<double> A, Strided<double> B) const {
    return multiply<double>(A, B, context_);
  }

  void change_metrics(const Matrix<double>& T) {
    for (Matrix<double>& M : metrics) M = times(T.transpose(), times(M, T));
  }

  void turn_pair(Index a, Index b) {
    double along = 0, across = 0;
    for (const Matrix<double>& M : metrics) {
      const double contrast = M(a, a) - M(b, b), shear = 2 * M(a, b);
      along += square(contrast) - square(shear), across += 2 * contrast * shear;
    }
    const double angle = std::atan2(across, along) / 4, c = std::cos(angle), s = std::sin(angle);
    const auto mix = [&](double& x, double& y) {
      std::tie(x, y) = std::pair(c * x + s * y, c * y - s * x);
    };
    for (Index i = 0; i < group.cols(); ++i) mix(group(a, i), group(b, i));
    for (Matrix<double>& M : metrics) {
      for (Index k = 0; k < M.rows(); ++k) mix(M(a, k), M(b, k));
      for (Index k = 0; k < M.rows(); ++k) mix(M(k, a), M(k, b));
    }
  }

  const Context& context_;
};

}  // namespace fastembed::detail::stress
