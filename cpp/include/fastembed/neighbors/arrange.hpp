// An order of cells in which near ones are close, so that their rows share the cache.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "../core/types.hpp"

namespace fastembed::detail {

/// Halves the items again and again between two that are far apart.
template <class Distance>
void arrange(Index* first, Index* last, const Distance& distance) {
  if (last - first <= 2) return;
  const auto farthest_from = [&](Index a) {
    return *std::max_element(first, last,
                             [&](Index b, Index c) { return distance(a, b) < distance(a, c); });
  };
  const Index end = farthest_from(*first), start = farthest_from(end);
  std::vector<std::pair<double, Index>> along;
  for (const Index* c = first; c != last; ++c)
    along.emplace_back(distance(*c, start) - distance(*c, end), *c);
  std::sort(along.begin(), along.end());
  std::transform(along.begin(), along.end(), first, [](const auto& entry) { return entry.second; });
  arrange(first, first + (last - first) / 2, distance);
  arrange(first + (last - first) / 2, last, distance);
}

/// That order of the numbers below `count`. Their distances must be finite.
template <class Distance>
std::vector<Index> arranged(Index count, const Distance& distance) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  arrange(order.data(), order.data() + count, distance);
  return order;
}

}  // namespace fastembed::detail
