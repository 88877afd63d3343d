// The neighbours of rows that other processes hold.
#pragma once

#include "../pairwise/points.hpp"
#include "neighbors.hpp"

namespace fastembed::detail {

/// Leaves the search to those that hold the rows. With `own`, the points are the reference.
template <class T>
Neighbors<T> search_remotely(const Points& points, const Points& reference, bool own, Index k) {
  // The lists arrive in parts, which are joined and then copied.
  require_memory(2 * double(points.size()) * double(k) * (4 + sizeof(T)),
                 Message("Listing ", k, " neighbours of ", points.size(), " rows"),
                 "Ask for fewer neighbours.");
  auto [indices, distances, order, recall] = points.remote()->search(
      own ? std::nullopt : std::optional(points.originals()), reference.originals(), k);
  Neighbors<T> found;
  found.indices = std::move(indices);
  if (auto* same = std::get_if<Matrix<T>>(&distances)) {
    found.distances = std::move(*same);
  } else {
    std::visit([&](const auto& other) { found.distances = other.template cast<T>(); }, distances);
  }
  found.order.assign(order.begin(), order.end());
  found.recall = recall;
  return found;
}

}  // namespace fastembed::detail
