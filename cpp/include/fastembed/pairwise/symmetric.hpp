// A symmetric pairwise matrix that is read many times. Only its upper half is touched.
#pragma once

#include <vector>

#include "../linalg/operators.hpp"
#include "pairwise.hpp"

namespace fastembed {

/// The tiles on and above the diagonal, band by band. Values that are costly to compute are kept,
/// and those that the caller already stores are not copied.
template <class T>
class UpperTiles {
 public:
  /// `job` names the method in the error for a matrix that cannot fit.
  UpperTiles(const Pairwise<T>& values, const char* job, const Context& context) : values_(values) {
    const Index n = values.rows;
    require(n == values.cols && n > 0, "The matrix must be square and not empty, but has ", n,
            " rows and ", values.cols, " columns.");
    if (values.stored()) return;
    require_memory(square(double(n)) / 2 * sizeof(T), message(job, " on ", n, " rows"),
                   "Set n_landmarks, for instance to 1000.");
    band_offsets_.push_back(0);
    for (Index row = 0; row < n; row += kTileHeight) {
      band_offsets_.push_back(band_offsets_.back() +
                              kTileHeight * round_up(n - row, kTileAlignment));
    }
    cache_ = large_matrix<T>(1, band_offsets_.back());
    parallel_for(context, n, kTileHeight, [&](Index row, Index) {
      for (Index col = row; col < n; col += kTileWidth) {
        const Strided<T> at = cached(row, col);
        Eigen::Map<Matrix<T>, 0, Eigen::OuterStride<>> tile(const_cast<T*>(at.data), at.rows,
                                                            at.cols, at.row_step);
        values.fill(row, col, tile);
        require_finite_tile<T>(tile, row, col);
        context.poll();
      }
    });
  }

  Index size() const { return values_.rows; }

  /// Calls visit(col, tile) along the band that starts at `row`, a multiple of kTileHeight. The
  /// first tile starts on the diagonal. A tile may live in `buffer`.
  template <class Visit>
  void for_each_in_band(Index row, Matrix<T>& buffer, const Visit& visit) const {
    buffer.resize(kTileHeight, kTileWidth + kTileAlignment / 2);
    for (Index col = row; col < size(); col += kTileWidth) {
      if (values_.stored()) {
        Span<T> tile = buffer.topLeftCorner(height(row), width(col));
        values_.fill(row, col, tile);
        visit(col, Strided<T>(tile));
      } else {
        visit(col, cached(row, col));
      }
    }
  }

 private:
  Index height(Index row) const { return std::min(kTileHeight, size() - row); }
  Index width(Index col) const { return std::min(kTileWidth, size() - col); }

  Strided<T> cached(Index row, Index col) const {
    return {cache_.data() + band_offsets_[row / kTileHeight] + kTileHeight * (col - row),
            height(row), width(col), round_up(width(col), kTileAlignment), 1};
  }

  const Pairwise<T>& values_;
  std::vector<Index> band_offsets_;
  Matrix<T> cache_;
};

/// The operator of a matrix after convert(from, to, row, col) has changed each tile. Each tile is
/// multiplied twice while in cache, once for itself and once for its mirror image.
template <class T, class Convert>
Operator<T> symmetric_operator(const UpperTiles<T>& tiles, Convert convert,
                               const Context& context) {
  return {tiles.size(), [&tiles, convert, &context](const Matrix<T>& block) {
            struct Scratch {
              Matrix<T> buffer, sum;
              Panels<T> of_rows, of_columns;
              Index first = 0;
            };
            const Index n = tiles.size();
            Matrix<T> product = Matrix<T>::Zero(n, block.cols());
            parallel_reduce(
                context, n, kTileHeight * std::clamp<Index>(n / (16 * kTileHeight), 1, 4),
                [] { return Scratch(); },
                [&](Index begin, Index end, Scratch& s) {
                  s.first = begin;
                  s.sum.resize(n, block.cols());
                  s.sum.bottomRows(n - begin).setZero();
                  for (Index row = begin; row < end; row += kTileHeight) {
                    s.of_rows.assign(block.middleRows(row, std::min(kTileHeight, n - row)));
                    tiles.for_each_in_band(row, s.buffer, [&](Index col, Strided<T> raw) {
                      Span<T> tile = s.buffer.topLeftCorner(raw.rows, raw.cols);
                      convert(raw, tile, row, col);
                      s.of_columns.assign(block.middleRows(col, raw.cols));
                      multiply_into<T>(s.sum.middleRows(row, raw.rows), tile, s.of_columns,
                                       Update::kAdd);
                      const Index mirrored = raw.cols - (col == row ? raw.rows : 0);
                      multiply_into<T>(s.sum.middleRows(col + raw.cols - mirrored, mirrored),
                                       tile.rightCols(mirrored).transpose(), s.of_rows,
                                       Update::kAdd);
                    });
                    context.poll();
                  }
                },
                [&](const Scratch& s) {
                  product.bottomRows(n - s.first) += s.sum.bottomRows(n - s.first);
                });
            return product;
          }};
}

}  // namespace fastembed
