// Standardised values that are limited to ±clip. Each column is held between two bounds, and is
// counted from what 0 becomes, so that sparse rows stay sparse.
#pragma once

#include "../core/memory.hpp"
#include "rounding.hpp"

namespace fastembed::detail {

struct Clipping {
  Vector<double> lower, upper;  ///< In the units of the data.
  Vector<double> scale;         ///< The standard deviations before clipping, or 1.

  /// What 0 is clipped to.
  Vector<double> origin() const { return lower.cwiseMax(0).cwiseMin(upper); }
};

inline Clipping clipping_of(const Columns& columns, double epsilon, double clip) {
  require(clip > 0, Option{"clip"}, " must be above 0, but is ", clip, ".");
  Clipping clipping{columns.mean, columns.mean, Vector<double>::Ones(columns.mean.size())};
  for (Index j = 0; j < columns.mean.size(); ++j) {
    if (varies_by_rounding(columns, j, epsilon)) continue;
    clipping.scale[j] = columns.spread[j] / std::sqrt(columns.size.degrees_of_freedom());
    clipping.lower[j] -= clip * clipping.scale[j];
    clipping.upper[j] += clip * clipping.scale[j];
  }
  return clipping;
}

/// (clipped x - origin) / scale for the stored cells of X, row after row.
template <class Data, class T = FloatOf<Data>>
Vector<T> clipped_cells(const Data& X, const Clipping& clipping, const Context& context) {
  for (const Vector<double>* part : {&clipping.lower, &clipping.upper, &clipping.scale}) {
    require(part->size() == X.cols, "X has ", X.cols, " columns, but there are bounds for ",
            part->size(), ".");
  }
  require_finite(X, "X", context);  // A bound would hide an infinite cell.
  require_memory(double(sizeof(T)) * double(stored_before(X, X.rows)),
                 Message("A clipped copy of X"), "Pass it as a Dask array, or as a sparse matrix.");
  Vector<T> cells(stored_before(X, X.rows));
  const Vector<double> origin = clipping.origin();
  parallel_for(context, X.rows, rows_per_visit(X), [&](Index begin, Index end) {
    T* out = cells.data() + stored_before(X, begin);
    visit_cells(X, {}, begin, end, [&](Index j, double x, double) {
      const double held = std::min(std::max(x, clipping.lower[j]), clipping.upper[j]);
      *out++ = T((held - origin[j]) / clipping.scale[j]);
    });
  });
  return cells;
}

/// Rows that are laid out as X is, with other cells.
template <class Input, class T>
Strided<T> with_cells(Strided<Input> X, const Vector<T>& cells) {
  return {cells.data(), X.rows, X.cols, X.cols, 1};
}

template <class T>
SparseView<T> with_cells(const SparseView<T>& X, const Vector<T>& cells) {
  return {X.rows, X.cols, X.offsets, X.columns, cells.data()};
}

}  // namespace fastembed::detail
