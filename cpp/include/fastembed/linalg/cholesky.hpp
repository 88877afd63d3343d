// Positive definite systems by a blocked Cholesky factorisation, threaded and interruptible.
#pragma once

#include <optional>

#include "pivoted_cholesky.hpp"

namespace fastembed::detail {

/// A⁻¹B, or nothing if A is not positive definite.
inline std::optional<Matrix<double>> solve_positive_definite(Matrix<double> A, Matrix<double> B,
                                                             const Context& context) {
  constexpr Index kBlock = 64;
  const Index n = A.rows();
  // The lower triangle becomes L with LLᵀ = A, one block of columns at a time.
  for (Index first = 0; first < n; first += kBlock) {
    const Index width = std::min(kBlock, n - first), last = first + width;
    const Strided<double> known = A.block(first, 0, width, first);
    multiply_into<double>(A.block(first, first, n - first, width),
                          A.block(first, 0, n - first, first), known.transposed(),
                          Update::kSubtract, context);
    const auto reduced = [&](Index i, Index j) {
      return A(i, j) - A.row(i).segment(first, j - first).dot(A.row(j).segment(first, j - first));
    };
    for (Index i = first; i < last; ++i) {
      for (Index j = first; j < i; ++j) A(i, j) = reduced(i, j) / A(j, j);
      if (!(reduced(i, i) > 0)) return std::nullopt;
      A(i, i) = std::sqrt(reduced(i, i));
    }
    parallel_for(context, n - last, kBlock, [&](Index begin, Index end) {
      for (Index i = last + begin; i < last + end; ++i) {
        for (Index j = first; j < last; ++j) A(i, j) = reduced(i, j) / A(j, j);
      }
    });
  }
  solve_lower([&](Index i, Index j) { return A(i, j); }, B, context);
  // With its rows and columns reversed, Lᵀ is a lower triangle too.
  B.colwise().reverseInPlace();
  solve_lower([&](Index i, Index j) { return A(n - 1 - j, n - 1 - i); }, B, context);
  B.colwise().reverseInPlace();
  return B;
}

}  // namespace fastembed::detail
