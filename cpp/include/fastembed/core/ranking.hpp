// Orders and ranks. Those of many values are threaded and interruptible.
#pragma once

#include <cstring>

#include "parallel.hpp"

namespace fastembed::detail {

/// The positions of some keys, from the least. Equal ones keep their order.
template <class Position = Index, class Keys>
std::vector<Position> ascending_order(const Keys& keys) {
  std::vector<Position> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Position a, Position b) { return keys[a] < keys[b]; });
  return order;
}

/// Where each point stands in an order.
inline std::vector<PointId> ranks_in(const std::vector<PointId>& order) {
  std::vector<PointId> rank(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = PointId(i);
  return rank;
}

/// A value and where it stood.
using Ranked = std::pair<double, Index>;

constexpr Index kRanksPerPoll = 1 << 16;

/// Room for a ranking. Clearing gigabytes takes seconds, so it is done in steps.
inline std::vector<Ranked> ranking_space(Index count, const Context& context) {
  std::vector<Ranked> space;
  space.reserve(count);
  while (Index(space.size()) < count) {
    space.resize(std::min<Index>(count, Index(space.size()) + (1 << 20)));
    context.poll();
  }
  return space;
}

/// Orders values, and equal ones by position. The bits of a magnitude sort as it does, so the
/// leading bits deal the values into small buckets.
inline void rank_values(const double* values, Index count, Ranked* ranked, const Context& context) {
  constexpr Index kPerBucket = 4, kMostBuckets = 1 << 20;
  if (count < 64) {
    for (Index e = 0; e < count; ++e) ranked[e] = {values[e], e};
    return std::sort(ranked, ranked + count);
  }
  using Limits = std::numeric_limits<std::int64_t>;
  const auto each = [&](const auto& visit) {
    for (Index e = 0; e < count; ++e) {
      std::int64_t bits;
      std::memcpy(&bits, values + e, sizeof bits);
      visit(e, bits < 0 ? -(bits & Limits::max()) : bits);
      if (e % kRanksPerPoll == kRanksPerPoll - 1) context.poll();
    }
  };
  // Zero and infinity lie a thousand powers of two from the other values, and would stretch their
  // range. The first and the last bucket take what is outside it.
  std::int64_t low = Limits::max(), high = Limits::min();
  each([&](Index e, std::int64_t bits) {
    if (bits != 0 && std::isfinite(values[e]))
      low = std::min(low, bits), high = std::max(high, bits);
  });
  if (low > high) low = high = 0;
  const Index buckets = std::min(count / kPerBucket, kMostBuckets);
  int shift = 0;
  const auto bucket = [&](std::int64_t bits) -> std::uint64_t {
    if (bits < low || bits > high) return bits < low ? 0 : buckets - 1;
    return 1 + ((std::uint64_t(bits) - std::uint64_t(low)) >> shift);
  };
  while (bucket(high) >= std::uint64_t(buckets - 1)) ++shift;

  std::vector<Index> ends(buckets + 1, 0);
  each([&](Index, std::int64_t bits) { ++ends[bucket(bits) + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  each([&](Index e, std::int64_t bits) { ranked[ends[bucket(bits)]++] = {values[e], e}; });
  parallel_for(context, buckets, 1024, [&](Index begin, Index end) {
    for (Index b = begin; b < end; ++b) {
      Ranked *first = ranked + (b ? ends[b - 1] : 0), *last = ranked + ends[b];
      if (!std::is_sorted(first, last)) std::sort(first, last);
    }
  });
}

/// Replaces values by their ranks, from 1 for the least. Ties share their mean rank.
inline void to_mean_ranks(double* values, Index count, const Context& context) {
  std::vector<Ranked> ranked = ranking_space(count, context);
  rank_values(values, count, ranked.data(), context);
  for (Index begin = 0, end = 0; begin < count; begin = end) {
    while (++end < count && ranked[end].first == ranked[begin].first) continue;
    for (Index e = begin; e < end; ++e) {
      values[ranked[e].second] = double(begin + end + 1) / 2;
      if (e % kRanksPerPoll == kRanksPerPoll - 1) context.poll();
    }
  }
}

}  // namespace fastembed::detail
