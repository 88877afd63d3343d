// Overlaps between rows of presences.
//
// Rows are packed into octets of eight columns. One side keeps a block of rows side by side, and
// the other lists its octets that are not empty. Each of those counts a whole block's overlaps at
// once.
#pragma once

#include "pairwise.hpp"

namespace fastembed::detail {

/// Any value but 0 is present. The rows must be contiguous, and have the same columns.
class Overlaps {
 public:
  template <class T>
  Overlaps(Strided<T> X, Strided<T> Y, const Context& context)
      : cols_(X.cols),
        blocks_(large_matrix<Octet>(ceil_div(Y.rows, kBlock), ceil_div(cols_, 8) * kBlock)),
        counts_(Vector<float>::Zero(blocks_.rows() * kBlock)),
        lists_(ceil_div(X.rows, kBlock)),
        places_(X.rows) {
    parallel_for(context, Y.rows, kBlock, [&](Index begin, Index end) {
      Octet* const block = &blocks_(begin / kBlock, 0);
      if (end - begin < kBlock) blocks_.row(begin / kBlock).setZero();
      for (Index i = begin; i < end; ++i)
        counts_[i] =
            pack(&Y(i, 0), [=](Index o, Octet bits) { block[o * kBlock + i - begin] = bits; });
    });
    parallel_for(
        context, X.rows, kBlock,
        [&] { return std::vector<Entry>(blocks_.cols() + kBlock * kStep); },
        [&](Index begin, Index end, std::vector<Entry>& room) {
          Entry* last = room.data();
          for (Index i = begin; i < end; ++i) {
            places_[i].first = last - room.data();
            places_[i].count = pack(&X(i, 0), [&](Index o, Octet bits) {
              *last = {std::uint32_t(o * kBlock), {bits, bits}};
              last += bits != 0;
            });
            while ((last - room.data()) % kStep) *last++ = {};
            places_[i].last = last - room.data();
          }
          lists_[begin / kBlock].assign(room.data(), last);
        });
  }

  /// Whether every value was 0 or 1.
  bool binary() const { return binary_; }

  /// Sets out[j] to distance(shared, either), a register at a time. Those are the numbers of
  /// presences that row i of X has in common with row col + j of Y, and that one or both have.
  template <class T, class Distance>
  FASTEMBED_INLINE void compare(Index i, Index col, Index width, T* out,
                                const Distance& distance) const {
    using P = Pack<T>;
    const Entry* const entries = lists_[i / kBlock].data();
    const Place place = places_[i];
    for (Index j = 0; j < width; j += kBlock) {
      T shared[kBlock] = {}, sizes[kBlock];
      for (Index e = place.first; e < place.last; e += kMostPerSum)
        add_overlaps(entries + e, std::min(kMostPerSum, place.last - e),
                     &blocks_((col + j) / kBlock, 0), shared);
      for (Index l = 0; l < kBlock; ++l) sizes[l] = T(counts_.data()[col + j + l]) + T(place.count);
      for_each_pack<T>(std::min(kBlock, width - j), [&](Index l, Index lanes) {
        const P both = P::load(shared + l);
        distance(both, P::load(sizes + l) - both).store_first(out + j + l, lanes);
      });
    }
  }

 private:
  /// Four columns in the low bits of each byte.
  using Octet = std::uint16_t;
  static constexpr Index kBlock = kTileAlignment;
  /// A row's list is padded with empty entries to a multiple of the step, so its loop can unroll.
  static constexpr Index kStep = 4, kMostPerSum = 255 / 4 / kStep * kStep;

  struct Entry {
    std::uint32_t offset;  // In a block.
    Octet twice[2];
  };
  struct Place {
    Index first, last;  // In its list.
    float count;
  };

  /// Calls take(number, bits) on each octet of a row, and returns how many values are present.
  template <class T, class Take>
  float pack(const T* row, const Take& take) {
    using P = Pack<T>;
    Index count = 0;
    P strays(0);
    for (Index j = 0; j < cols_; j += 16) {
      unsigned bits = 0;
      for (Index l = 0; l < 16 && j + l < cols_; l += P::size) {
        const P x = P::load_first(row + j + l, cols_ - j - l);
        const unsigned present = lanes_less(P(0), abs(x));
        strays = strays | (x * (x - P(1)));
        bits |= present << l;
        count += count_lanes(present);
      }
      for (Index o = j; o < std::min(j + 16, cols_); o += 8, bits >>= 8)
        take(o / 8, Octet((bits & 15) | (bits & 240) << 4));
    }
    if (abs(strays).sum() != 0) binary_ = false;
    return float(count);
  }

  template <class T>
  static FASTEMBED_INLINE void add_overlaps(const Entry* entries, Index count, const Octet* block,
                                            T* shared) {
    constexpr Index kPerRegister = 2 * kLanes, kRegisters = kBlock / kPerRegister;
    constexpr std::uint8_t kOnes[] = {1, 1, 1, 1};
    Bytes halves[kRegisters] = {}, sums[kRegisters] = {};
    for (const Entry* step = entries; step != entries + count; step += kStep) {
      FASTEMBED_UNROLL
      for (Index e = 0; e < kStep; ++e) {
        const Bytes own = Bytes::repeat(step[e].twice);
        FASTEMBED_UNROLL
        for (Index r = 0; r < kRegisters; ++r)
          halves[r].add_common_bits(own, Bytes::load(block + step[e].offset + r * kPerRegister));
      }
    }
    for (Index r = 0; r < kRegisters; ++r) sums[r].add_products(halves[r], Bytes::repeat(kOnes));
    std::int16_t by_row[kBlock];
    std::memcpy(by_row, sums, sizeof by_row);
    for (Index l = 0; l < kBlock; ++l) shared[l] += T(by_row[l]);
  }

  Index cols_;
  std::atomic<bool> binary_{true};
  Matrix<Octet> blocks_;
  Vector<float> counts_;
  std::vector<std::vector<Entry>> lists_;  // Of a block of X's rows each.
  std::vector<Place> places_;
};

}  // namespace fastembed::detail
