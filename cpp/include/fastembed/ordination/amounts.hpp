// Tables of amounts, such as counts of species at sites, whether dense or sparse.
#pragma once

#include "../core/checks.hpp"

namespace fastembed::detail {

/// A dense matrix as a Strided, and a sparse one as it is.
template <class Derived>
auto table_of(const Eigen::DenseBase<Derived>& X) {
  return Strided(X);
}
template <class T>
Strided<T> table_of(Strided<T> X) {
  return X;
}
template <class T>
SparseView<T> table_of(SparseView<T> X) {
  return X;
}

/// Calls visit(row, column, value) on each stored cell, in order.
template <class Table, class Visit>
void for_each_stored(const Table& X, const Context& context, const Visit& visit) {
  for (Index i = 0; i < X.rows; ++i) {
    for_each_stored(X, i, [&](Index j, double x) { visit(i, j, x); });
    if (i % 64 == 0) context.poll();
  }
}

/// Returns the largest amount, or names the first cell that is negative or not finite.
template <class Table>
double require_amounts(const Table& X, const char* user, const Context& context) {
  const double largest = require_finite(X, "X", context);
  for_each_stored(X, context, [&](Index i, Index j, double x) {
    if (x >= 0) return;
    // scikit-learn's checks look for the first four words.
    require(false, "Negative values in data: X is ", x, " at row ", Row{i}, ", column ", Column{j},
            kCountedFromZero, ", but ", user,
            " needs amounts, which cannot be negative. Correct that value, or ",
            "pass the table as it was before it was centred or transformed.");
  });
  return largest;
}

}  // namespace fastembed::detail
