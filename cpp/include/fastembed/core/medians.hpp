// Centres that a few far values cannot move.
#pragma once

#include "types.hpp"

namespace fastembed::detail {

/// Enough rows to place a median well inside the bulk of the data.
constexpr Index kMedianRows = 101;

/// The upper median. The values, of which there must be some, are reordered.
template <class T>
T median(std::vector<T>& values) {
  const auto middle = values.begin() + std::ptrdiff_t(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// The same, of values that stay as they are.
inline double median_of(const Vector<double>& values) {
  std::vector<double> copy(values.begin(), values.end());
  return median(copy);
}

/// The value at this many parts of the way from the least to the greatest, or the one just below.
/// The values, of which there must be some, are reordered.
template <class T>
T quantile(std::vector<T>& values, int parts, int whole) {
  const auto at = values.begin() + std::ptrdiff_t(values.size() - 1) * parts / whole;
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

template <class T>
T decile(std::vector<T>& values, int tenths) {
  return quantile(values, tenths, 10);
}

/// The median of value(i) over a sample of the rows.
template <class T, class Value>
T sample_median(Index rows, const Value& value, Index most = kMedianRows) {
  std::vector<T> sample(std::min(rows, most));
  for (Index s = 0; s < Index(sample.size()); ++s)
    sample[s] = value(s * rows / Index(sample.size()));
  return median(sample);
}

/// That of each column.
template <class T>
Vector<T> sample_medians(const View<T>& X) {
  Vector<T> medians(X.cols());
  for (Index j = 0; j < X.cols(); ++j)
    medians[j] = sample_median<T>(X.rows(), [&](Index i) { return X(i, j); });
  return medians;
}

}  // namespace fastembed::detail
