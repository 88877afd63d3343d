// The sign of an axis is arbitrary, so one rule picks it.
#pragma once

#include "../core/types.hpp"

namespace fastembed::detail {

/// For each column, the sign that makes its entry of largest magnitude positive. Where a positive
/// and a negative entry tie, rounding must not decide: the next largest pair does, and at last the
/// first entry. `epsilon` is the relative rounding of the data behind the columns.
template <class T>
Vector<T> axis_signs(const Matrix<T>& columns, double epsilon = kEpsilon<T>) {
  const Index n = columns.rows();
  Vector<T> signs = Vector<T>::Ones(columns.cols());
  if (columns.size() == 0) return signs;
  Vector<T> high = columns.row(0).transpose(), low = high;
  for (Index i = 1; i < n; ++i) {
    high = high.cwiseMax(columns.row(i).transpose());
    low = low.cwiseMin(columns.row(i).transpose());
  }
  for (Index k = 0; k < columns.cols(); ++k) {
    const T margin = T(std::sqrt(epsilon) / 4) * std::max(high[k], -low[k]);
    T lead = high[k] + low[k];
    if (std::abs(lead) <= margin && margin > 0) {
      Vector<T> sorted = columns.col(k);
      std::sort(sorted.data(), sorted.data() + n);
      for (Index i = 0; i < n && std::abs(lead) <= margin; ++i)
        lead = sorted[i] + sorted[n - 1 - i];
      for (Index i = 0; i < n && std::abs(lead) <= margin; ++i) lead = columns(i, k);
    }
    if (lead < 0) signs[k] = -1;
  }
  return signs;
}

/// Applies those signs, and returns them.
template <class T>
Vector<T> fix_signs(Matrix<T>& columns, double epsilon = kEpsilon<T>) {
  Vector<T> signs = axis_signs(columns, epsilon);
  columns = columns * signs.asDiagonal();
  return signs;
}

}  // namespace fastembed::detail
