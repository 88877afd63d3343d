// Errors for bad input. Each names the cause and the cure.
#pragma once

#include "errors.hpp"
#include "parallel.hpp"
#include "simd.hpp"

namespace fastembed::detail {

inline void require_square(Index rows, Index cols) {
  require(rows == cols && rows > 0, "The matrix must be square and not empty, but has ", rows,
          " rows and ", cols, " columns.");
}

inline void require_axes(Index count) {
  require(count >= 1, Option{"n_components"}, " must be at least 1, but is ", count, ".");
}

inline void require_columns(Index given, Index fitted) {
  require(given == fitted, "X has ", given, " columns, but the model needs ", fitted, ".");
}

inline void require_fitted_columns(Index columns, Index fitted) {
  require(columns == fitted, "There must be one column for each of the ", fitted,
          " fitted points, but there are ", columns, ".");
}

inline void require_finite_cell(double value, const char* name, Index row, Index column) {
  require(std::isfinite(value), name, " contains ", std::isnan(value) ? "NaN" : "infinity",
          " at row ", Row{row}, ", column ", Column{column}, kCountedFromZero,
          ". Remove or impute that value.");
}

inline void refuse_negative_distance(double value, Index row, Index column) {
  require(false, "Negative values in data: the distance at row ", Row{row}, ", column ",
          Column{column}, " is ", value,
          ". Distances cannot be negative; convert correlations or similarities first.");
}

/// The largest magnitude among contiguous values, or NaN if any is not finite.
template <class T>
T largest_magnitude(const T* values, Index count) {
  using P = Pack<T>;
  P largest(0), poison(0);
  for_each_pack<T>(count, [&](Index j, Index lanes) {
    const P x = P::load_first(values + j, lanes);
    largest = max(largest, abs(x));
    poison = poison | (x - x);
  });
  return largest.max_lane() + poison.sum();
}

/// Returns the largest magnitude in X, or names its first cell that is not finite.
template <class T>
T require_finite(Strided<T> X, const char* name, const Context& context) {
  if (X.rows == 0 || X.cols == 0) return 0;
  const Strided<T> lines = X.col_step == 1 ? X : X.transposed();
  Vector<T> largest(lines.rows);
  parallel_for(context, lines.rows, chunk_for(lines.cols), [&](Index begin, Index end) {
    Vector<T> copy(lines.col_step == 1 ? 0 : lines.cols);
    for (Index i = begin; i < end; ++i) {
      for (Index j = 0; j < copy.size(); ++j) copy[j] = lines(i, j);
      largest[i] = largest_magnitude(copy.size() ? copy.data() : &lines(i, 0), lines.cols);
    }
  });
  if (largest.allFinite()) return largest.maxCoeff();
  for (Index i = 0; i < X.rows; ++i) {
    for (Index j = 0; j < X.cols; ++j) require_finite_cell(X(i, j), name, i, j);
  }
  return 0;
}

template <class T>
void require_valid_indices(const SparseView<T>& X) {
  require(X.offsets[0] == 0 && std::is_sorted(X.offsets, X.offsets + X.rows + 1) &&
              std::all_of(X.columns, X.columns + X.offsets[X.rows],
                          [&](PointId j) { return j >= 0 && j < X.cols; }),
          "The sparse matrix is damaged: its indices, which count from 0, do not fit its shape. "
          "Build it again.");
}

template <class T>
void require_valid_indices(const Strided<T>&) {}

template <class T>
T require_finite(const SparseView<T>& X, const char* name, const Context&) {
  require_valid_indices(X);
  const T largest = largest_magnitude(X.values, X.offsets[X.rows]);
  for (Index i = 0; i < X.rows && !std::isfinite(largest); ++i) {
    for (Index e = X.offsets[i]; e < X.offsets[i + 1]; ++e) {
      require_finite_cell(X.values[e], name, i, X.columns[e]);
    }
  }
  return largest;
}

/// Checks one weight per row. No weights at all stands for equal ones.
inline void require_row_weights(const Vector<double>& weights, Index rows) {
  if (weights.size() == 0) return;
  require(weights.size() == rows, Option{"weights"}, " has ", weights.size(), " entries for ", rows,
          " rows. Give one weight per row.");
  for (Index i = 0; i < rows; ++i) {
    require(std::isfinite(weights[i]) && weights[i] >= 0, Option{"weights"}, " is ", weights[i],
            " at row ", Row{i}, ". Weights must be finite and not negative.");
  }
  require(weights.maxCoeff() > 0, "Every ", Option{"weights"},
          " is zero. Give some row a positive weight.");
}

}  // namespace fastembed::detail
