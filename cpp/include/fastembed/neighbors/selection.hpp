// Picking the smallest of a few hundred values, with vector compares in place of branches.
#pragma once

#include <numeric>
#include <vector>

#include "../core/random.hpp"
#include "../core/simd.hpp"

namespace fastembed::detail {

/// `values` must have a register of room after `count`, which this fills with infinities.
template <class T>
void pad_with_infinity(T* values, Index count) {
  Pack<T>(kInfinity<T>).store(values + count);
}

/// How many of the padded values are below `limit`.
template <class T>
FASTEMBED_INLINE Index count_below(const T* values, Index count, T limit) {
  int below = 0;
  for (Index j = 0; j < count; j += Pack<T>::size) {
    below += count_lanes(lanes_less(Pack<T>::load(values + j), Pack<T>(limit)));
  }
  return below;
}

/// A limit that at least k of the padded values are below, and few more unless they tie.
template <class T>
T limit_for(const T* values, Index count, Index k) {
  Pack<T> least(kInfinity<T>), most(-kInfinity<T>);
  for (Index j = 0; j < count; j += Pack<T>::size) {
    const Pack<T> x = Pack<T>::load(values + j);
    least = min(least, x);
    most = max(most, select(x < Pack<T>(kInfinity<T>), x, most));
  }
  T low = least.min_lane(), high = most.max_lane();
  high += std::abs(high) * 2 * kEpsilon<T> + std::numeric_limits<T>::min();
  Index below_low = 0, below_high = count;
  const Index spare = 1 + k / 16;
  // Regula falsi on the counts, with a bisection now and then in case the values are skewed.
  for (int step = 0; step < 32 && below_high > k + spare; ++step) {
    const T share =
        step % 3 == 2 ? T(0.5) : T(k + spare / 2 - below_low) / T(below_high - below_low);
    const T middle = low + share * (high - low);
    const Index below = count_below(values, count, middle);
    const bool enough = below >= k;
    (enough ? high : low) = middle;
    (enough ? below_high : below_low) = below;
  }
  return high;
}

/// Likewise, but from one pass, and with up to about half as many again below it. It is the limit
/// of the least values of interleaved groups, which are written to `least`.
inline float loose_limit_for(const float* values, Index count, Index k, std::vector<float>& least) {
  const Index groups = round_up(2 * k, kLanes);
  if (count < 3 * groups) return limit_for(values, count, k);
  least.resize(groups);
  for (Index g = 0; g < groups; g += kLanes) {
    Floats lowest(kInfinity<float>);
    for (Index j = g; j < count; j += groups) lowest = min(lowest, Floats::load(values + j));
    lowest.store(&least[g]);
  }
  return limit_for(least.data(), groups, k);
}

/// Moves the padded values below `limit`, and their ids, to the front. Returns their number.
inline Index keep_below(float* values, PointId* ids, Index count, float limit) {
  Index kept = 0;
  for (Index j = 0; j < count; j += kLanes) {
    const unsigned mask = lanes_less(Floats::load(values + j), Floats(limit));
    copy_lanes(mask, values + j, values + kept);
    copy_lanes(mask, ids + j, ids + kept);
    kept += count_lanes(mask);
  }
  return kept;
}

/// The order in which a point takes neighbours that tie. In row order, or in any order that all
/// points share, ties would make chains or hubs that are not in the data.
inline std::uint32_t tie_rank(Index point, Index neighbor) {
  return std::uint32_t(Random(std::uint64_t(point) << 32 ^ std::uint64_t(neighbor)).bits() >> 32);
}

/// Sorts positions by value, ties by position. `rough` is the values, padded and maybe rounded.
template <class T, class Rough>
void sort_positions(const T* values, const Rough* rough, Index count, std::vector<int>& positions) {
  const auto before = [&](int a, int b) { return values[a] < values[b]; };
  positions.assign(count, -1);
  // Counting the smaller values is quadratic, and faster up to about this many.
  if (count > 32 * Pack<Rough>::size) {
    std::iota(positions.begin(), positions.end(), 0);
    return std::stable_sort(positions.begin(), positions.end(), before);
  }
  for (int j = 0; j < count; ++j) {
    const Index first = count_below(rough, count, rough[j]);
    Index slot = first;
    while (positions[slot] >= 0) ++slot;
    for (; slot > first && before(j, positions[slot - 1]); --slot)
      positions[slot] = positions[slot - 1];
    positions[slot] = j;
  }
}

}  // namespace fastembed::detail
