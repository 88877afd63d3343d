// The matrix types of the whole library. Rows are samples, and storage is row-major.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#if defined(__FAST_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "fastembed relies on exact rounding and on NaN. Compile it without fast math."
#endif

#if !EIGEN_VERSION_AT_LEAST(3, 4, 0)
#error "fastembed needs Eigen 3.4 or later."
#endif

namespace fastembed {

using Index = Eigen::Index;

/// A row number inside a neighbour list or a graph, where memory traffic matters.
using PointId = std::int32_t;

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// A read-only window on a row-major matrix, or on a block of one.
template <class T>
using View = Eigen::Ref<const Matrix<T>>;

/// A writable window on a row-major matrix, or on a block of one.
template <class T>
using Span = Eigen::Ref<Matrix<T>>;

/// A read-only window with any layout: row-major, column-major or transposed.
template <class T>
struct Strided {
  using Cell = T;
  const T* data;
  Index rows, cols, row_step, col_step;

  Strided(const T* first, Index row_count, Index col_count, Index per_row, Index per_col)
      : data(first), rows(row_count), cols(col_count), row_step(per_row), col_step(per_col) {}

  template <class Derived>
  Strided(const Eigen::DenseBase<Derived>& m)
      : Strided(m.derived().data(), m.rows(), m.cols(), m.derived().rowStride(),
                m.derived().colStride()) {}

  const T& operator()(Index i, Index j) const { return data[i * row_step + j * col_step]; }
  Strided transposed() const { return {data, cols, rows, col_step, row_step}; }
  Strided middle_rows(Index first, Index count) const {
    return {data + first * row_step, count, cols, row_step, col_step};
  }
  Strided middle_cols(Index first, Index count) const {
    return {data + first * col_step, rows, count, row_step, col_step};
  }
};

template <class Derived>
Strided(const Eigen::DenseBase<Derived>&) -> Strided<typename Derived::Scalar>;

/// A read-only window on compressed sparse rows. A row holds each column at most once.
template <class T>
struct SparseView {
  using Cell = T;
  Index rows, cols;
  const std::int64_t* offsets;  ///< Row i is the entries from offsets[i] to offsets[i + 1].
  const PointId* columns;
  const T* values;
};

namespace detail {

template <class T>
constexpr T kEpsilon = std::numeric_limits<T>::epsilon();

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

}  // namespace detail

constexpr double kPi = 3.14159265358979323846;

namespace detail {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

template <class T>
constexpr T square(T x) {
  return x * x;
}

/// Calls body with a zero of float or of double.
template <class Body>
auto with_precision(bool single, const Body& body) {
  return single ? body(0.0f) : body(0.0);
}

/// The power of two that brings `magnitude` near 2^exponent, as far as T can hold such a factor.
/// Multiplying by it rounds nothing, and keeps squares in range whatever the input's units.
template <class T>
T unit_scale(double magnitude, int exponent = 0) {
  if (!(magnitude > 0)) return 1;
  constexpr int kLimit = std::numeric_limits<T>::max_exponent - 2;
  const int found = std::clamp(std::ilogb(magnitude), -2 * kLimit, 2 * kLimit);
  return std::ldexp(T(1), std::clamp(exponent - found, -kLimit, kLimit));
}

/// The number of cells that are stored ahead of row i.
template <class T>
Index stored_before(const Strided<T>& X, Index i) {
  return i * X.cols;
}
template <class T>
Index stored_before(const SparseView<T>& X, Index i) {
  return X.offsets[i];
}

/// Calls visit(column, value) on the cells of row i: all of a dense one, and the entries of a
/// sparse one.
template <class T, class Visit>
void for_each_stored(const Strided<T>& X, Index i, const Visit& visit) {
  for (Index j = 0; j < X.cols; ++j) visit(j, X(i, j));
}
template <class T, class Visit>
void for_each_stored(const SparseView<T>& X, Index i, const Visit& visit) {
  for (Index e = X.offsets[i]; e < X.offsets[i + 1]; ++e) visit(Index(X.columns[e]), X.values[e]);
}

}  // namespace detail

template <class T>
Matrix<T> take_rows(const View<T>& X, const std::vector<Index>& rows) {
  Matrix<T> taken(Index(rows.size()), X.cols());
  for (Index i = 0; i < taken.rows(); ++i) taken.row(i) = X.row(rows[i]);
  return taken;
}

}  // namespace fastembed
