// The directions across a set of orthonormal columns.
#pragma once

#include "pivoted_cholesky.hpp"
#include "tridiagonal.hpp"

namespace fastembed::detail {

/// One pass of Gram-Schmidt: removes from x its parts along the orthonormal vectors unit(0) to
/// unit(count - 1), and returns their sizes. A second pass removes the rounding of the first.
template <class X, class Unit>
Vector<double> gram_schmidt_pass(X&& x, Index count, const Unit& unit) {
  Vector<double> parts(count);
  for (Index k = 0; k < count; ++k) {
    parts[k] = x.dot(unit(k));
    x -= parts[k] * unit(k);
  }
  return parts;
}

/// Removes the part of x along the constant vector, and returns its mean. The first value is taken
/// off first, so that equal values become exactly 0.
template <class X>
double subtract_mean(X&& x) {
  const double first = x[0], mean = (x.array() -= first).mean();
  x.array() -= mean;
  return first + mean;
}

/// Removes the block's part along the columns of `known`, and returns its coefficients.
template <class T>
Matrix<double> subtract_along(Matrix<T>& block, Strided<T> known, const Context& context) {
  Matrix<double> along = inner_products<T>(known, block, context);
  const Matrix<T> factor = along.cast<T>();
  multiply_into<T>(block, known, factor, Update::kSubtract, context);
  return along;
}

/// The block without that part. Each pass leaves only the rounding of the last.
inline Matrix<double> deflated(Matrix<double> block, Strided<double> known, int passes,
                               const Context& context) {
  for (int pass = 0; pass < passes && known.cols > 0; ++pass) subtract_along(block, known, context);
  return block;
}

/// Keeps the first `known` columns, which are orthonormal, and makes all the others so too. They
/// come from the coordinate axes that the known columns cover least.
inline void complete_basis(Matrix<double>& basis, Index known, const Context& context) {
  // Shorter remainders would magnify rounding, and wait for the next round.
  constexpr double kLeastShare = 1e-2;
  const Index size = basis.rows();
  while (known < basis.cols()) {
    const Index missing = basis.cols() - known;
    const Vector<double> covered = basis.leftCols(known).rowwise().squaredNorm();
    const std::vector<Index> order = ascending_order(covered);
    Matrix<double> block = Matrix<double>::Zero(size, missing);
    for (Index k = 0; k < missing; ++k) block(order[k], k) = 1;
    Index found = std::min<Index>(missing, (covered.array() == 0).count());
    if (found == 0) {
      block = deflated(std::move(block), basis.leftCols(known), 2, context);
      const Matrix<double> gram = inner_products<double>(block, block, context);
      const SquareRoot root =
          pivoted_cholesky(gram, kLeastShare * gram.diagonal().maxCoeff(), context);
      Matrix<double> rows = take_rows<double>(block.transpose(), root.pivots);
      solve_transposed(root, rows, context);
      found = rows.rows();
      require(found > 0, "The axes are not independent. Rescale the columns of X.");
      block = rows.transpose();
    }
    basis.middleCols(known, found) = block.leftCols(found);
    known += found;
  }
}

}  // namespace fastembed::detail
