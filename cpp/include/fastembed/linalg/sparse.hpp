// Compressed sparse rows that own their storage, and their product with a block of vectors.
#pragma once

#include <vector>

#include "products.hpp"

namespace fastembed::detail {

template <class T>
struct SparseMatrix {
  Index rows = 0, cols = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<PointId> columns;
  std::vector<T> values;

  void add(Index column, T value) {
    columns.push_back(PointId(column));
    values.push_back(value);
  }
  void end_row() { offsets.push_back(std::int64_t(values.size())); }

  SparseView<T> view() const { return {rows, cols, offsets.data(), columns.data(), values.data()}; }
};

template <class T>
bool has_sorted_rows(const SparseView<T>& A) {
  for (Index i = 0; i < A.rows; ++i) {
    if (!std::is_sorted(A.columns + A.offsets[i], A.columns + A.offsets[i + 1])) return false;
  }
  return true;
}

template <class T>
void require_distinct_columns(const SparseView<T>& sorted) {
  for (Index i = 0; i < sorted.rows; ++i) {
    const PointId* const last = sorted.columns + sorted.offsets[i + 1];
    const PointId* const twice = std::adjacent_find(sorted.columns + sorted.offsets[i], last);
    if (twice == last) continue;
    require(false, "Row ", Row{i}, " of the sparse matrix lists column ", Column{*twice},
            " twice. Add up such entries first.");
  }
}

/// For rows that list their columns in ascending order.
template <class T>
T cell_at(const SparseView<T>& A, Index i, Index j) {
  const PointId *last = A.columns + A.offsets[i + 1],
                *found = std::lower_bound(A.columns + A.offsets[i], last, j);
  return found < last && *found == j ? A.values[found - A.columns] : T(0);
}

/// The entries in the chosen columns, which are numbered anew in that order.
template <class T>
SparseMatrix<T> take_columns(const SparseView<T>& A, const std::vector<Index>& chosen) {
  std::vector<Index> place(A.cols, -1);
  for (std::size_t j = 0; j < chosen.size(); ++j) place[chosen[j]] = Index(j);
  SparseMatrix<T> taken{A.rows, Index(chosen.size()), {0}, {}, {}};
  for (Index i = 0; i < A.rows; ++i) {
    for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
      if (place[A.columns[e]] >= 0) taken.add(place[A.columns[e]], A.values[e]);
    }
    taken.end_row();
  }
  return taken;
}

template <class T>
SparseMatrix<T> transpose(const SparseView<T>& A, const Context& context) {
  require_valid_indices(A);
  const std::size_t entries = std::size_t(A.offsets[A.rows]);
  SparseMatrix<T> B{A.cols, A.rows, std::vector<std::int64_t>(A.cols + 1, 0),
                    std::vector<PointId>(entries), std::vector<T>(entries)};
  for (std::size_t e = 0; e < entries; ++e) ++B.offsets[A.columns[e] + 1];
  std::partial_sum(B.offsets.begin(), B.offsets.end(), B.offsets.begin());
  std::vector<std::int64_t> next(B.offsets);
  for (Index i = 0; i < A.rows; ++i) {
    for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
      const Index slot = next[A.columns[e]]++;
      B.columns[slot] = PointId(i);
      B.values[slot] = A.values[e];
    }
    if (i % 1024 == 0) context.poll();
  }
  return B;
}

/// A copy whose rows list their columns in ascending order.
template <class T>
SparseMatrix<T> with_sorted_rows(const SparseView<T>& A, const Context& context) {
  if (!has_sorted_rows(A)) return transpose(transpose(A, context).view(), context);
  const Index entries = A.offsets[A.rows];
  return {A.rows,
          A.cols,
          {A.offsets, A.offsets + A.rows + 1},
          {A.columns, A.columns + entries},
          {A.values, A.values + entries}};
}

template <class T>
Index sparse_chunk(const SparseView<T>& A, Index operations_per_entry) {
  return chunk_for((1 + A.offsets[A.rows] / std::max<Index>(1, A.rows)) * operations_per_entry);
}

/// Row i of A times a dense block, written to `out`.
template <class T>
FASTEMBED_INLINE void multiply_row(const SparseView<T>& A, Index i, const Matrix<T>& block,
                                   T* out) {
  using P = Pack<T>;
  // Summing in runs keeps a row of a million floats accurate.
  constexpr Index kRun = 256, kAhead = 16;
  const Index width = block.cols(), last = A.offsets[i + 1], entries = A.offsets[A.rows];
  const auto two_registers = [&](Index j, Index count) FASTEMBED_INLINE_LAMBDA {
    const T* const cells = block.data() + j;
    P total_low(0), total_high(0);
    for (Index run = A.offsets[i]; run < last; run += kRun) {
      P low(0), high(0);
      for (Index e = run, end = std::min(run + kRun, last); e < end; ++e) {
        prefetch(cells + A.columns[std::min(e + kAhead, entries - 1)] * width);
        const T* from = cells + A.columns[e] * width;
        low = fma(P(A.values[e]), P::load_first(from, count), low);
        if (count > P::size)
          high = fma(P(A.values[e]), P::load_first(from + P::size, count - P::size), high);
      }
      total_low += low, total_high += high;
    }
    total_low.store_first(out + j, count);
    if (count > P::size) total_high.store_first(out + j + P::size, count - P::size);
  };
  Index j = 0;
  for (; j + 2 * P::size <= width; j += 2 * P::size) two_registers(j, 2 * P::size);
  if (j < width) two_registers(j, width - j);
}

/// A * block - left * rightᵀ, which is how a centred sparse matrix multiplies.
template <class T>
Matrix<T> multiply_minus_outer(const SparseView<T>& A, const Matrix<T>& block,
                               const Vector<T>& left, const Vector<T>& right,
                               const Context& context) {
  using P = Pack<T>;
  const Index width = block.cols();
  Matrix<T> out = large_matrix<T>(A.rows, width);
  parallel_for(context, A.rows, sparse_chunk(A, width / 4), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      T* row = out.data() + i * width;
      multiply_row(A, i, block, row);
      for_each_pack<T>(width, [&](Index j, Index count) {
        fma(P(-left[i]), P::load_first(&right[j], count), P::load_first(row + j, count))
            .store_first(row + j, count);
      });
    }
  });
  return out;
}

template <class T>
Matrix<T> multiply(const SparseView<T>& A, const Matrix<T>& block, const Context& context) {
  return multiply_minus_outer<T>(A, block, Vector<T>::Zero(A.rows), Vector<T>::Zero(block.cols()),
                                 context);
}

}  // namespace fastembed::detail
