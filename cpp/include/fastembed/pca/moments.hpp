// All that PCA needs to know about a set of rows, in a form that can be merged exactly.
#pragma once

#include "../core/groups.hpp"
#include "far_rows.hpp"
#include "square_root.hpp"

namespace fastembed {

/// The correlations of the columns are `correlation` + rowsᵀ rows. Unlike covariances, they are in
/// range whatever the columns' units.
struct Moments {
  detail::Columns columns;
  Matrix<double> correlation;  ///< It has no rows where it would be all 0.
  /// What a square matrix would hold badly: fewer rows than columns, or nearly dependent columns.
  Matrix<double> rows;
  double epsilon = 0;  ///< The relative rounding of the input's type.
};

namespace detail {

/// 1 / x, or 0 where x is 0.
inline Vector<double> reciprocals(const Vector<double>& x) {
  return x.unaryExpr([](double value) { return value > 0 ? 1 / value : 0.0; });
}

inline Matrix<double> scale_both_sides(Matrix<double> A, const Vector<double>& factors) {
  for (Index i = 0; i < A.rows(); ++i) A.row(i).array() *= factors[i] * factors.transpose().array();
  return A;
}

inline void add_correlation(Moments& moments, Matrix<double> more, const Vector<double>& factors) {
  if (more.size() == 0) return;
  more = scale_both_sides(std::move(more), factors);
  if (moments.correlation.size()) more += moments.correlation;
  moments.correlation = std::move(more);
}

/// Replaces moments.rows by a tall Z with unit columns, times `lengths`, in at most d² numbers.
inline void condense(Moments& moments, const Centered<double>& Z, const Vector<double>& lengths,
                     const Context& context) {
  Matrix<double> gram = Z.gram();
  std::vector<Index> varying = those_with(Z.cols, [&](Index j) { return gram(j, j) > 0; });
  SquareRoot root = pivoted_cholesky(gram, kResolved<double>, context);
  if (root.pivots.size() == varying.size()) {
    add_correlation(moments, std::move(gram), lengths);
    moments.rows.resize(0, Z.cols);
  } else {
    resolve_columns(root, std::move(varying), Z.gram_operator(), context);
    moments.rows = root.rows * lengths.asDiagonal();
  }
}

/// Rows F for which FᵀF is all of the correlations, where some are in a matrix.
inline Matrix<double> rows_of(const Moments& moments, const Context& context) {
  const Index d = moments.correlation.rows();
  const Vector<double> lengths = moments.correlation.diagonal().cwiseMax(0).cwiseSqrt();
  const double rounding = 16 * std::sqrt(double(d)) * kEpsilon<double>;
  const SquareRoot root = pivoted_cholesky(
      scale_both_sides(moments.correlation, reciprocals(lengths)), rounding, context);
  Matrix<double> F(root.rows.rows() + moments.rows.rows(), d);
  F.topRows(root.rows.rows()) = root.rows * lengths.asDiagonal();
  if (moments.rows.size()) F.bottomRows(moments.rows.rows()) = moments.rows;
  return F;
}

/// Z itself, as a dense matrix.
template <class Data>
Matrix<double> centered_rows(const Data& X, const Centering& centering, const Context& context) {
  Matrix<double> Z = large_matrix<double>(X.rows, X.cols);
  parallel_for(context, X.rows, chunk_for(X.cols), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Z.row(i).setZero();
      visit_cells(X, centering.weights, i, i + 1,
                  [row = &Z(i, 0)](Index j, double x, double) { row[j] = x; });
      Z.row(i) =
          (Z.row(i) - centering.mean.transpose()).cwiseProduct(centering.factor.transpose()) *
          (centering.weights.size() ? std::sqrt(centering.weights[i]) : 1);
    }
  });
  return Z;
}

}  // namespace detail

/// X is an Eigen matrix or a SparseView. No weights stands for equal ones.
template <class Data, class T = detail::FloatOf<Data>>
Moments moments_of(const Data& X, const Vector<double>& weights = {},
                   const Context& context = Context()) {
  using namespace detail;
  const Index d = X.cols;
  require_memory(X.rows > d ? DenseEigen::bytes_needed(d) : 24 * double(X.rows) * double(d),
                 Message("Keeping the moments of ", d, " columns"),
                 "Fit all rows at once instead.");
  Moments moments{describe_columns(X, weights, context), Matrix<double>(0, d), {}, kEpsilon<T>};
  const Columns& columns = moments.columns;
  // The rows will not be at hand to vouch for an axis that is within the rounding of a far one.
  refuse_far_rows(X, weights, columns, double(d) * std::max(kNullShare, square(moments.epsilon)),
                  context);
  const Centering centering{columns.mean, reciprocals(columns.spread), weights};
  if (X.rows > d) {
    condense(moments, center<double>(X, centering, context), Vector<double>::Ones(d), context);
  } else {
    moments.rows = centered_rows(X, centering, context);
  }
  return moments;
}

template <class Derived>
Moments moments_of(const Eigen::MatrixBase<Derived>& X, const Vector<double>& weights = {},
                   const Context& context = Context()) {
  return moments_of(Strided(X), weights, context);
}

/// The moments of several sets of rows together (Chan, Golub and LeVeque 1979).
inline Moments merge(std::vector<Moments> parts, const Context& context = Context()) {
  using namespace detail;
  require(!parts.empty(), "There are no moments to merge.");
  if (parts.size() == 1) return std::move(parts[0]);
  const Index d = parts[0].columns.mean.size(), gaps = Index(parts.size()) - 1;
  Index height = gaps;
  for (const Moments& part : parts) height += part.rows.rows();
  require_memory(24 * double(height) * double(d), Message("Keeping the moments of ", d, " columns"),
                 "Fit all rows at once, or keep only the leading axes with incremental PCA.");
  Moments all{parts[0].columns, Matrix<double>(0, d), large_matrix<double>(height, d), 0};
  // Each gap between means counts as one more row.
  for (Index k = 0; k < gaps; ++k) {
    Columns both = merge(all.columns, parts[k + 1].columns);
    all.rows.row(k) = spread_between(all.columns, parts[k + 1].columns).transpose();
    all.columns = std::move(both);
  }
  const Vector<double> inverse = reciprocals(all.columns.spread);
  all.rows.topRows(gaps) = all.rows.topRows(gaps) * inverse.asDiagonal();
  Index filled = gaps;
  for (Moments& part : parts) {
    const Vector<double> shares = part.columns.spread.cwiseProduct(inverse);
    add_correlation(all, std::move(part.correlation), shares);
    for (Index i = 0; i < part.rows.rows(); ++i) {
      all.rows.row(filled++) = part.rows.row(i).cwiseProduct(shares.transpose());
    }
    all.epsilon = std::max(all.epsilon, part.epsilon);
    context.poll();
  }
  // Condensing may leave d rows, so it waits for half as many again.
  if (2 * height > 3 * d) {
    const Matrix<double> rows = std::move(all.rows);
    const Vector<double> lengths = rows.colwise().norm().transpose();
    const Centering unit{Vector<double>::Zero(d), reciprocals(lengths), {}};
    condense(all, CenteredDense<double, double>(rows, unit, context), lengths, context);
  }
  return all;
}

inline Moments merge(Moments a, Moments b, const Context& context = Context()) {
  std::vector<Moments> parts;
  parts.push_back(std::move(a)), parts.push_back(std::move(b));
  return merge(std::move(parts), context);
}

}  // namespace fastembed
