// Whether one scale can serve all rows. A value far beyond the rest sets a scale at which the
// squares of the others' differences vanish.
#pragma once

#include <vector>

#include "../core/checks.hpp"
#include "../core/medians.hpp"

namespace fastembed::detail {

/// The median of the rows' largest magnitudes, over a sample of the rows that are not zero.
template <class T>
double typical_magnitude(Strided<T> X) {
  const Index count = std::min<Index>(X.rows, 64);
  std::vector<T> magnitudes;
  for (Index s = 0; s < count; ++s) {
    if (const T largest = largest_magnitude(&X(s * X.rows / count, 0), X.cols); largest > 0)
      magnitudes.push_back(largest);
  }
  if (magnitudes.empty()) return kInfinity<double>;
  return decile(magnitudes, 5);
}

/// Whether typical rows of X keep their digits when they are squared in the type Square, at
/// a scale that brings `largest` to 2^exponent.
template <class Square, class T>
bool squares_resolve(Strided<T> X, double largest, int exponent) {
  using Limits = std::numeric_limits<Square>;
  return typical_magnitude(X) >=
         std::ldexp(largest, (Limits::min_exponent + Limits::digits) / 2 - exponent);
}

/// Names the cell of this magnitude, if X has one, as too far out.
template <class T>
void refuse_magnitude(Strided<T> X, T magnitude) {
  for (Index i = 0; i < X.rows; ++i) {
    for (Index j = 0; j < X.cols; ++j) {
      require(std::abs(X(i, j)) != magnitude, "The value at row ", Row{i}, ", column ", Column{j},
              " is ", X(i, j),
              ", which is too large beside the other rows for their distances to be "
              "computed in this type. If it stands for a missing value, remove or impute it.");
    }
  }
}

}  // namespace fastembed::detail
