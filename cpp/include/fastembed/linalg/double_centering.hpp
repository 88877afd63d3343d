// Double centring, which turns inner products about any origin into those about the mean.
#pragma once

#include "operators.hpp"

namespace fastembed {

namespace detail {

/// Calls store(i, cells) with each row of J A Jᵀ, where J = I - 1 sharesᵀ. A is symmetric, and
/// row(i) is its row i as an array of doubles.
template <class Row, class Store>
void store_double_centered(const Row& row, const Vector<double>& shares, const Store& store,
                           const Context& context) {
  const Index n = shares.size();
  Vector<double> means(n);
  parallel_for(context, n, chunk_for(n), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) means[i] = (row(i) * shares.transpose().array()).sum();
  });
  const double grand = shares.dot(means);
  parallel_for(context, n, chunk_for(n), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      store(i, (row(i) - means[i]) - (means.transpose().array() - grand));
  });
}

/// √W J A Jᵀ √W, where J = I - 1wᵀ / Σw. It keeps a copy of the operator A.
template <class T>
Operator<T> double_centered(Operator<T> A, const Vector<double>& weights, const Context& context) {
  const Vector<T> root = weights.cwiseSqrt().cast<T>(), share = (weights / weights.sum()).cast<T>();
  Operator<T> centered{A.size, [A, root, share, &context](const Matrix<T>& block) {
                         const Vector<T> total = weighted_row_sum(root, block, context);
                         Matrix<T> product(block.rows(), block.cols());
                         parallel_for(context, A.size, 1024, [&](Index begin, Index end) {
                           for (Index i = begin; i < end; ++i)
                             product.row(i) = root[i] * block.row(i) - share[i] * total.transpose();
                         });
                         product = A.apply(product);
                         const Vector<T> mean = weighted_row_sum(share, product, context);
                         parallel_for(context, A.size, 1024, [&](Index begin, Index end) {
                           for (Index i = begin; i < end; ++i)
                             product.row(i) = root[i] * (product.row(i) - mean.transpose());
                         });
                         return product;
                       }};
  if (!A.whole) return centered;
  centered.whole = [A, weights, &context] {
    Matrix<double> B = A.whole();
    const Vector<double> roots = weights.cwiseSqrt();
    store_double_centered([&](Index i) { return B.row(i).array(); }, weights / weights.sum(),
                          [&](Index i, const auto& cells) {
                            B.row(i) = roots[i] * roots.transpose().array() * cells;
                          },
                          context);
    return B;
  };
  return centered;
}

}  // namespace detail

/// -½ J (D∘D) J, from unsquared distances.
template <class T>
Matrix<T> double_center(Matrix<T> D, const Context& context = Context()) {
  using namespace detail;
  const Index n = D.rows();
  const double scale = unit_scale<double>(require_finite<T>(D, "D", context));
  store_double_centered(
      [&](Index i) { return (scale * D.row(i).template cast<double>()).array().square(); },
      Vector<double>::Constant(n, 1 / double(n)),
      [&](Index i, const auto& cells) {
        D.row(i) = (cells / -2 / scale / scale).template cast<T>();
      },
      context);
  require(std::isfinite(largest_magnitude(D.data(), D.size())),
          "The squared distances are too large for their type. Divide D by a constant.");
  return D;
}

}  // namespace fastembed
