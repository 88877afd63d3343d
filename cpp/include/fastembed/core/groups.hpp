// A counting sort of items by their groups.
#pragma once

#include <numeric>
#include <vector>

#include "types.hpp"

namespace fastembed::detail {

/// The numbers below `count` that pass a test, in ascending order.
template <class Test>
std::vector<Index> those_with(Index count, const Test& test) {
  std::vector<Index> passed;
  for (Index i = 0; i < count; ++i) {
    if (test(i)) passed.push_back(i);
  }
  return passed;
}

/// Items listed group by group. Each group starts out in ascending order.
struct Groups {
  std::vector<Index> offsets;
  std::vector<PointId> items;

  /// Consecutive items of one group.
  struct Part {
    Index group, begin, end;
  };

  /// Each group, cut evenly into as few parts as keep to this size.
  std::vector<Part> parts(Index largest) const {
    std::vector<Part> all;
    for (Index g = 0; g + 1 < Index(offsets.size()); ++g) {
      const Index size = offsets[g + 1] - offsets[g], count = ceil_div(size, largest);
      for (Index p = 0; p < count; ++p)
        all.push_back({g, offsets[g] + size * p / count, offsets[g] + size * (p + 1) / count});
    }
    return all;
  }

  Groups() = default;
  Groups(const std::vector<PointId>& group_of, Index count)
      : offsets(count + 1, 0), items(group_of.size()) {
    for (const PointId group : group_of) ++offsets[group + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Index> next(offsets);
    for (std::size_t i = 0; i < group_of.size(); ++i) items[next[group_of[i]]++] = PointId(i);
  }
};

inline Index largest_part(const std::vector<Groups::Part>& parts) {
  Index largest = 0;
  for (const Groups::Part& part : parts) largest = std::max(largest, part.end - part.begin);
  return largest;
}

}  // namespace fastembed::detail
