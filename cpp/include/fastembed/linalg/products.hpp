// Matrix products over one register-tile kernel.
//
// Unlike a library product, this one reads the left factor in place through a pointer per row, so
// rows can be gathered for free, and it adds in an order that depends on neither the thread count
// nor the other rows.
#pragma once

#include "../core/memory.hpp"
#include "../core/parallel.hpp"
#include "lookahead.hpp"

namespace fastembed::detail {

/// A tile is kTileRows by two registers: as many sums as leave registers for the operands.
constexpr int kTileRows = kLanes == 16 ? 8 : 6;

template <class T>
constexpr int kPanelWidth = 2 * Pack<T>::size;

/// The depth at which a panel of the right factor still fits in the first-level cache.
constexpr Index kDepthBlock = 256;

/// sums[r][w] += left[r][at] * (register w at right)
template <class T, int Rows, int Width>
FASTEMBED_INLINE void multiply_step(const T* const (&left)[Rows], Index at, const T* right,
                                    Pack<T> (&sums)[Rows][Width]) {
  using P = Pack<T>;
  P columns[Width];
  FASTEMBED_UNROLL
  for (int w = 0; w < Width; ++w) columns[w] = P::load(right + w * P::size);
  FASTEMBED_UNROLL
  for (int r = 0; r < Rows; ++r) {
    const P factor(left[r][at]);
    FASTEMBED_UNROLL
    for (int w = 0; w < Width; ++w) sums[r][w] = fma(factor, columns[w], sums[r][w]);
  }
}

/// sums[r][w] += Σ_k left[r][k * left_step] * (register w at right + k * right_step)
template <class T, int Width>
FASTEMBED_INLINE void multiply_tile(const T* const (&left)[kTileRows], Index left_step,
                                    const T* right, Index right_step, Index depth,
                                    Pack<T> (&sums)[kTileRows][Width], Lookahead* ahead = nullptr) {
  const T* const last = right + depth * right_step;
  Index at = 0;
  for (; ahead && !ahead->finished() && depth >= Lookahead::kSteps; depth -= Lookahead::kSteps) {
    std::uintptr_t address = ahead->next();
    for (const T* stop = right + Lookahead::kSteps * right_step; right != stop;
         at += left_step, right += right_step, address += Lookahead::kBytesPerStep) {
      prefetch(nullptr, address);
      multiply_step(left, at, right, sums);
    }
  }
  for (; right != last; at += left_step, right += right_step) multiply_step(left, at, right, sums);
}

/// Copies a matrix of any layout into rows that are `step` apart.
template <class T>
void copy_rows(Strided<T> from, T* to, Index step) {
  using P = Pack<T>;
  Index i = 0;
  if (from.col_step == 1) {
    for (; i < from.rows; ++i) {
      for (Index j = 0; j < from.cols; j += P::size) {
        P::load_first(&from(i, j), from.cols - j).store_first(to + i * step + j, from.cols - j);
      }
    }
  } else if (from.row_step == 1) {
    for (; i + P::size <= from.rows; i += P::size) {
      Index j = 0;
      for (; j + P::size <= from.cols; j += P::size) {
        transpose_square(&from(i, j), from.col_step, to + i * step + j, step);
      }
      for (; j < from.cols; ++j) {
        for (Index r = i; r < i + P::size; ++r) to[r * step + j] = from(r, j);
      }
    }
  }
  for (; i < from.rows; ++i) {
    for (Index j = 0; j < from.cols; ++j) to[i * step + j] = from(i, j);
  }
}

/// A right factor, cut into contiguous panels of columns and padded with zeros.
template <class T>
class Panels {
 public:
  Panels() = default;
  explicit Panels(Strided<T> right) { assign(right); }

  void assign(Strided<T> right) {
    depth_ = right.rows;
    cols_ = right.cols;
    step_ = cols_ <= Pack<T>::size ? Pack<T>::size : kPanelWidth<T>;
    const Index size = depth_ * round_up(cols_, step_);
    if (values_.size() < size) values_ = large_matrix<T>(1, size);
    for (Index j = 0; j < cols_; j += step_) {
      T* panel = values_.data() + j * depth_;
      if (j + step_ > cols_) std::fill_n(panel, depth_ * step_, T(0));
      copy_rows(right.middle_cols(j, std::min(step_, cols_ - j)), panel, step_);
    }
  }

  Index depth() const { return depth_; }
  Index cols() const { return cols_; }
  /// The distance between consecutive rows of a panel.
  Index step() const { return step_; }
  const T* column(Index j) const {
    const Index within = j & (step_ - 1);  // The step is a power of two.
    return values_.data() + (j - within) * depth_ + within;
  }

 private:
  Matrix<T> values_;
  Index depth_ = 0, cols_ = 0, step_ = 1;
};

enum class Update { kAssign, kAdd, kSubtract };

/// A function of its own for each case, or the row pointers would not stay in registers.
template <class T, int Width, bool Fetching>
EIGEN_DONT_INLINE void update_tile(const T* const (&left)[kTileRows], Index left_step,
                                   const T* right, Index right_step, Index depth, Update update,
                                   T* out, Index out_step, Index rows, Index cols,
                                   Lookahead* ahead) {
  using P = Pack<T>;
  P sums[kTileRows][Width];
  FASTEMBED_UNROLL
  for (int r = 0; r < kTileRows; ++r) {
    FASTEMBED_UNROLL
    for (int w = 0; w < Width; ++w) sums[r][w] = P(0);
  }
  multiply_tile<T, Width>(left, left_step, right, right_step, depth, sums,
                          Fetching ? ahead : nullptr);
  const P sign(update == Update::kSubtract ? T(-1) : T(1));
  const auto store = [&](Index height, Index width) FASTEMBED_INLINE_LAMBDA {
    FASTEMBED_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      if (r >= height) break;
      FASTEMBED_UNROLL
      for (int w = 0; w < Width; ++w) {
        T* to = out + r * out_step + w * P::size;
        const Index count = width - w * P::size;
        const P before = update == Update::kAssign ? P(0) : P::load_first(to, count);
        fma(sign, sums[r][w], before).store_first(to, count);
      }
    }
  };
  // With constant bounds, a whole tile is stored without a branch.
  if (rows >= kTileRows && cols >= Width * P::size) return store(kTileRows, Width * P::size);
  store(rows, cols);
}

/// One row of tiles, over the columns [first, last) and the depths [top, top + depth).
template <class T>
void update_tile_row(const T* const (&left)[kTileRows], Index left_step, const Panels<T>& right,
                     Index top, Index depth, Index first, Index last, Update update, T* out,
                     Index out_step, Index rows, Lookahead* ahead = nullptr) {
  for (Index j = first; j < last; j += kPanelWidth<T>) {
    const T* panel = right.column(j) + top * right.step();
    const bool wide = last - j > Pack<T>::size;
    const auto tile = ahead && !ahead->finished()
                          ? (wide ? update_tile<T, 2, true> : update_tile<T, 1, true>)
                          : (wide ? update_tile<T, 2, false> : update_tile<T, 1, false>);
    tile(left, left_step, panel, right.step(), depth, update, out + j, out_step, rows, last - j,
         ahead);
  }
}

/// Columns of the right factor per pass: a block of this width stays in the second-level cache.
template <class T>
constexpr Index kColumnBlock = 1024 / sizeof(T);

/// out = left * right (or += or -=), on the calling thread.
template <class T>
void multiply_into(Span<T> out, Strided<T> left, const Panels<T>& right,
                   Update update = Update::kAssign, Lookahead* ahead = nullptr) {
  if (left.cols == 0 && update == Update::kAssign) out.setZero();
  for (Index first = 0; first < right.cols(); first += kColumnBlock<T>) {
    const Index last = std::min(right.cols(), first + kColumnBlock<T>);
    for (Index top = 0; top < left.cols; top += kDepthBlock) {
      const Update step = top > 0 && update == Update::kAssign ? Update::kAdd : update;
      for (Index i = 0; i < left.rows; i += kTileRows) {
        const T* rows[kTileRows];
        for (int r = 0; r < kTileRows; ++r) rows[r] = &left(std::min(i + r, left.rows - 1), top);
        update_tile_row(rows, left.col_step, right, top, std::min(kDepthBlock, left.cols - top),
                        first, last, step, &out(i, 0), out.outerStride(), left.rows - i, ahead);
      }
    }
  }
}

/// Adds XᵀX to the lower triangle of `out`, for a block X of few rows. The tiles on the diagonal
/// also write just above it.
template <class T>
void add_lower_gram(Span<T> out, const Panels<T>& X, const Context& context,
                    Lookahead* ahead = nullptr) {
  for (Index first = 0; first < X.cols(); first += kColumnBlock<T>) {
    for (Index i = first; i < X.cols(); i += kTileRows) {
      const T* rows[kTileRows];
      for (int r = 0; r < kTileRows; ++r) rows[r] = X.column(std::min(i + r, X.cols() - 1));
      const Index last =
          std::min({X.cols(), round_up(i + kTileRows, Pack<T>::size), first + kColumnBlock<T>});
      update_tile_row(rows, X.step(), X, 0, X.depth(), first, last, Update::kAdd, &out(i, 0),
                      out.outerStride(), X.cols() - i, ahead);
    }
    context.poll();
  }
}

/// Rows of the left factor per parallel chunk: whole tiles, and enough to reuse each panel.
constexpr Index kRowBlock = 96;

inline Index product_chunk(Index depth, Index cols) {
  return round_up(chunk_for(depth * cols / kLanes), kRowBlock);
}

template <class T>
void multiply_into(Span<T> out, Strided<T> left, Strided<T> right, Update update,
                   const Context& context) {
  const Panels<T> panels(right);
  parallel_for(context, left.rows, product_chunk(left.cols, right.cols), [&](Index i, Index end) {
    multiply_into<T>(out.middleRows(i, end - i), left.middle_rows(i, end - i), panels, update);
  });
}

template <class T>
Matrix<T> multiply(Strided<T> left, Strided<T> right, const Context& context) {
  Matrix<T> out = large_matrix<T>(left.rows, right.cols);
  multiply_into<T>(out, left, right, Update::kAssign, context);
  return out;
}

/// leftᵀ right for two tall factors. Runs of rows are summed in T, and the runs in double.
template <class T>
Matrix<double> inner_products(Strided<T> left, Strided<T> right, const Context& context) {
  struct Scratch {
    Panels<T> panels;
    Matrix<T> sum;
  };
  Matrix<double> total = Matrix<double>::Zero(left.cols, right.cols);
  parallel_reduce(
      context, left.rows, 8 * kDepthBlock, [] { return Scratch(); },
      [&](Index begin, Index end, Scratch& scratch) {
        scratch.sum.setZero(left.cols, right.cols);
        for (Index i = begin; i < end; i += kDepthBlock) {
          const Index count = std::min(kDepthBlock, end - i);
          scratch.panels.assign(right.middle_rows(i, count));
          multiply_into<T>(scratch.sum, left.middle_rows(i, count).transposed(), scratch.panels,
                           Update::kAdd);
          context.poll();
        }
      },
      [&](const Scratch& scratch) { total += scratch.sum.template cast<double>(); });
  return total;
}

/// Σᵢ weights[i] * (row i of the block), summed likewise.
template <class T>
Vector<T> weighted_row_sum(const Vector<T>& weights, const Matrix<T>& block,
                           const Context& context) {
  return inner_products<T>(weights, block, context).row(0).transpose().template cast<T>();
}

}  // namespace fastembed::detail
