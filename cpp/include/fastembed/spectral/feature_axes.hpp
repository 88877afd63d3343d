// Axes in the space of the features, which place a row without comparing it with any other.
#pragma once

#include "../pairwise/points.hpp"

namespace fastembed::detail {

/// A row x lies at (x - mean)ᵀ directions.
struct FeatureAxes {
  Vector<double> mean;
  Matrix<double> directions;  ///< Columns of length 1, or 0 for a zero axis.
};

template <class T>
Matrix<double> project(const FeatureAxes& axes, Strided<T> X, const Context& context) {
  constexpr Index kBatch = 2 * 24;  // Whole register tiles on each instruction set.
  const Panels<double> panels(axes.directions);
  Matrix<double> map = large_matrix<double>(X.rows, axes.directions.cols());
  parallel_for(
      context, X.rows, round_up(chunk_for(X.cols), kBatch),
      [&] { return Matrix<double>(std::min(kBatch, X.rows), X.cols); },
      [&](Index begin, Index end, Matrix<double>& centered) {
        for (Index row = begin; row < end; row += kBatch) {
          const Index count = std::min(kBatch, end - row);
          for (Index i = 0; i < count; ++i) {
            const T* x = &X(row + i, 0);
            for (Index j = 0; j < X.cols; ++j) centered(i, j) = x[j] - axes.mean[j];
          }
          multiply_into<double>(map.middleRows(row, count), centered.topRows(count), panels);
        }
      });
  return map;
}

template <class T>
Matrix<double> project(const FeatureAxes& axes, const SparseView<T>& X, const Context& context) {
  const Rows widened = Rows(X).as(false, true);
  return multiply_minus_outer<double>(
      widened.entries<double>(), axes.directions, Vector<double>::Ones(X.rows),
      weighted_row_sum(axes.mean, axes.directions, context), context);
}

inline Matrix<double> project(const FeatureAxes& axes, const Points& points,
                              const Context& context) {
  require(points.has_features(),
          "The fit found axes in the space of the features, so new points need theirs too.");
  require_columns(points.rows().cols(), axes.mean.size());
  require(axes.directions.rows() == axes.mean.size(), "The model is damaged.");
  return points.rows().visit([&](const auto& X) {
    Matrix<double> map = project(axes, X, context);
    if (!std::isfinite(largest_magnitude(map.data(), map.size()))) require_finite(X, "X", context);
    return map;
  });
}

}  // namespace fastembed::detail
