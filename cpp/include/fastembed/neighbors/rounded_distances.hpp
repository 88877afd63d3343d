// Manhattan, Bray-Curtis and Canberra distances between rows that are rounded to 16 bits, at three
// times the rate of floats.
#pragma once

#include "../pairwise/pairwise.hpp"

namespace fastembed::detail {

/// Where a sum overflows, the distance comes out too short.
struct ManhattanCodes {
  /// No magnitude may be larger.
  static constexpr float kLargest = 16383;
  static constexpr Index kMostPerSum = std::numeric_limits<Index>::max() / 2;

  /// Shifts the values to be positive. Returns their sum.
  static float encode(const float* row, Index count, std::uint16_t* out) {
    int sum = 0;
    for (Index j = 0; j < count; ++j) {
      const int value = int(row[j] + (kLargest + 0.5f));
      out[j] = std::uint16_t(value);
      sum += value - int(kLargest);
    }
    return float(sum);
  }

  /// How far the even or the odd columns of a row add up above 0, or below it. A sum between two
  /// rows is at most their two extents, and has 16 bits.
  template <class Row>
  static double extent(const Row& row) {
    double sides[2][2] = {};
    for (Index j = 0; j < row.size(); ++j) {
      sides[j % 2][0] += std::max<double>(row[j], 0);
      sides[j % 2][1] -= std::min<double>(row[j], 0);
    }
    return std::max({sides[0][0], sides[0][1], sides[1][0], sides[1][1]});
  }

  /// Totals are of signed numbers, so the sums start from the least of those.
  static constexpr std::int16_t kStart[2] = {-32768, -32768};

  /// Only Σ max(x - y, 0) is added up. The rows' sums give the other half of Σ |x - y|.
  static FASTEMBED_INLINE void add(Bytes& sum, Bytes x, Bytes y) { sum.add_excess(x, y); }
  static FASTEMBED_INLINE Floats total(Bytes sum) { return sum.totals() + Floats(65536); }
  static FASTEMBED_INLINE Floats distance(Floats above, Floats of_x, Floats of_y) {
    return above + max(above + of_y - of_x, Floats(0));
  }
};

/// Without negative values, Σ |x + y| is the sum of the two rows.
struct BrayCurtisCodes : ManhattanCodes {
  static FASTEMBED_INLINE Floats distance(Floats above, Floats of_x, Floats of_y) {
    return ManhattanCodes::distance(above, of_x, of_y) / max(of_x + of_y, Floats(1));
  }
};

/// Between values of one sign, |x - y| / (|x| + |y|) is tanh(g / 2) for the gap g between their
/// logarithms. That is within 0.04 of 1 - max(1 - g / 4, 0)². The codes are logarithms on a circle,
/// where the two signs and zero lie at least 4 apart.
struct CanberraCodes {
  static constexpr float kLargest = 1;
  static constexpr int kPerUnit = 1024, kCap = 4 * kPerUnit, kRange = (65536 - 3 * kCap) / 2;
  static constexpr Index kMostPerSum = 126;
  static constexpr std::int16_t kStart[2] = {};

  /// Returns the number of terms, with the padding.
  static float encode(const float* row, Index count, std::uint16_t* out) {
    for_each_pack<float>(count, [&](Index j, Index lanes) {
      const Floats x = Floats::load_first(row + j, lanes), zero(0);
      const Floats logarithm = log(max(abs(x), Floats(std::numeric_limits<float>::min())));
      const Floats depth = min(logarithm * Floats(-kPerUnit), Floats(kRange)) + Floats(kCap + 0.5f);
      std::int32_t codes[kLanes];
      truncate(select(x == zero, zero, depth + ((x < zero) & Floats(kCap + kRange))), codes);
      for (Index l = 0; l < lanes; ++l) out[j + l] = std::uint16_t(codes[l]);
    });
    return float(round_up(count, 2));
  }

  static FASTEMBED_INLINE void add(Bytes& sum, Bytes x, Bytes y) { sum.add_closeness(x, y, kCap); }
  static FASTEMBED_INLINE Floats total(Bytes sum) {
    std::int32_t lanes[kLanes];
    std::memcpy(lanes, &sum, sizeof lanes);
    return to_floats(lanes);
  }
  static FASTEMBED_INLINE Floats distance(Floats closeness, Floats terms, Floats) {
    return fma(closeness, Floats(-1.0f / (kCap * kCap)), terms);
  }
};

template <class Codes>
class RoundedDistances final : public Pairwise<float> {
 public:
  RoundedDistances(const View<float>& X, const View<float>& Y)
      : Pairwise<float>(X.rows(), Y.rows()),
        depth_(round_up(X.cols(), 2)),
        rows_(large_matrix<std::uint16_t>(X.rows(), depth_)),
        panels_(large_matrix<std::uint16_t>(ceil_div(Y.rows(), kWidth), depth_ * kWidth)),
        of_rows_(X.rows()),
        of_columns_(Vector<float>::Zero(panels_.rows() * kWidth)) {
    for (Index i = 0; i < X.rows(); ++i) {
      rows_(i, depth_ - 1) = 0;
      of_rows_[i] = Codes::encode(X.row(i).data(), X.cols(), &rows_(i, 0));
    }
    panels_.bottomRows(1).setZero();
    std::vector<std::uint16_t> row(depth_);
    for (Index i = 0; i < Y.rows(); ++i) {
      of_columns_[i] = Codes::encode(Y.row(i).data(), Y.cols(), row.data());
      for (Index j = 0; j < depth_; j += 2)
        std::memcpy(&panels_(i / kWidth, j * kWidth + i % kWidth * 2), &row[j], 4);
    }
  }

  void fill(Index row, Index col, Span<float> tile) const override {
    fill_tile([=](Index i) { return row + i; }, col, tile);
  }
  void fill_listed(const PointId* listed, Index col, Span<float> tile) const override {
    fill_tile([=](Index i) { return Index(listed[i]); }, col, tile);
  }

 private:
  static constexpr Index kWidth = kPanelWidth<float>;
  static constexpr int kRows = 4;

  template <class RowOf>
  void fill_tile(const RowOf& row_of, Index col, Span<float> tile) const {
    const Index height = tile.rows(), width = tile.cols(), depth = depth_;
    for (Index i = 0; i < height; i += kRows) {
      Index at[kRows];
      const std::uint16_t* left[kRows];
      for (int r = 0; r < kRows; ++r)
        left[r] = &rows_(at[r] = row_of(std::min(i + r, height - 1)), 0);
      for (Index j = 0; j < width; j += kWidth) {
        const std::uint16_t* right = &panels_((col + j) / kWidth, 0);
        Floats totals[2 * kRows] = {};
        for (Index top = 0; top < depth; top += Codes::kMostPerSum) {
          Bytes sums[2 * kRows];
          FASTEMBED_UNROLL
          for (int p = 0; p < 2 * kRows; ++p) sums[p] = Bytes::repeat(Codes::kStart);
          for (Index k = top, end = std::min(depth, top + Codes::kMostPerSum); k < end;
               k += 2, right += 2 * kWidth) {
            const Bytes first = Bytes::load(right), second = Bytes::load(right + kWidth);
            FASTEMBED_UNROLL
            for (int r = 0; r < kRows; ++r) {
              const Bytes x = Bytes::repeat(left[r] + k);
              Codes::add(sums[2 * r], x, first);
              Codes::add(sums[2 * r + 1], x, second);
            }
          }
          FASTEMBED_UNROLL
          for (int p = 0; p < 2 * kRows; ++p) totals[p] += Codes::total(sums[p]);
        }
        FASTEMBED_UNROLL
        for (int p = 0; p < 2 * kRows; ++p) {
          const Index r = p / 2, from = j + p % 2 * kLanes;
          if (i + r >= height || from >= width) continue;
          Codes::distance(totals[p], Floats(of_rows_[at[r]]),
                          Floats::load(&of_columns_[col + from]))
              .store_first(&tile(i + r, from), width - from);
        }
      }
    }
  }

  Index depth_;
  Matrix<std::uint16_t> rows_, panels_;  // A panel's lanes hold two columns each.
  Vector<float> of_rows_, of_columns_;   // What encoding them returned.
};

}  // namespace fastembed::detail
