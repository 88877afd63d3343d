// The inner loop of every metric and kernel: a few rows against a panel of columns.
#pragma once

#include "pairwise.hpp"

namespace fastembed {

/// The running sums of one register of pairs. Most metrics use only the first.
template <class T>
struct PairSums {
  Pack<T> first, second;
};

/// For each pair of a row and a column, calls step(sums, x, y) on every feature and stores
/// finish(sums). prepare(i, out) writes the features of the tile's row i. With `keep_tile`, the
/// second sum starts as what the tile already holds. `Sums` is how many of the two are in use.
template <class T, int Sums = 1, class Prepare, class Step, class Finish>
void reduce_features(const Prepare& prepare, const Panels<T>& columns, Index col, Span<T> tile,
                     const Step& step, const Finish& finish, bool keep_tile = false) {
  using P = Pack<T>;
  // Eight running sums hide the latency of an addition.
  constexpr int kRows = 8 / Sums;
  const Index depth = columns.depth(), stride = columns.step();
  Matrix<T> rows = Matrix<T>::Zero(kRows, depth);
  for (Index i = 0; i < tile.rows(); i += kRows) {
    for (Index r = 0; r < kRows && i + r < tile.rows(); ++r) prepare(i + r, &rows(r, 0));
    for (Index j = 0; j < tile.cols(); j += P::size) {
      const T* panel = columns.column(col + j);
      const auto cell = [&](int r) { return &tile(std::min(i + r, tile.rows() - 1), j); };
      PairSums<T> sums[kRows];
      FASTEMBED_UNROLL
      for (int r = 0; r < kRows; ++r)
        sums[r] = {P(0), keep_tile ? P::load_first(cell(r), tile.cols() - j) : P(0)};
      const T* x = rows.data();
      for (Index k = 0; k < depth; ++k) {
        const P y = P::load(panel + k * stride);
        FASTEMBED_UNROLL
        for (int r = 0; r < kRows; ++r) step(sums[r], P(x[r * depth + k]), y);
      }
      FASTEMBED_UNROLL
      for (int r = 0; r < kRows; ++r) {
        if (i + r < tile.rows()) finish(sums[r]).store_first(cell(r), tile.cols() - j);
      }
    }
  }
}

/// Replaces each value x of the tile by f(x), a register at a time.
template <class T, class F>
void map_tile(Span<T> tile, const F& f) {
  for (Index i = 0; i < tile.rows(); ++i) {
    T* row = &tile(i, 0);
    for_each_pack<T>(tile.cols(), [&](Index j, Index count) {
      f(Pack<T>::load_first(row + j, count)).store_first(row + j, count);
    });
  }
}

}  // namespace fastembed
