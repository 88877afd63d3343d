// An operator is a symmetric matrix known only by its size and its product with a block of vectors.
#pragma once

#include <functional>

#include "products.hpp"

namespace fastembed {

template <class T>
struct Operator {
  Index size;
  /// Maps a size × b block to A times that block. The entries of A should be of moderate
  /// magnitude, since the eigensolver squares them; see unit_scale.
  std::function<Matrix<T>(const Matrix<T>&)> apply;
};

/// The operator of `scale` times A. It refers to A and to the context.
template <class T>
Operator<T> matrix_operator(Strided<T> A, T scale, const Context& context) {
  const Strided<T> rows = A.col_step == 1 ? A : A.transposed();
  return {A.rows, [rows, scale, &context](const Matrix<T>& block) {
            // Half of the scale goes on each side, so that neither leaves the range of T.
            const T before = unit_scale<T>(1 / std::sqrt(double(scale)));
            const Matrix<T> scaled = before * block;
            Matrix<T> product = multiply<T>(rows, scaled, context);
            product *= scale / before;
            return product;
          }};
}

}  // namespace fastembed
