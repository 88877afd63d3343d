// The result of a neighbour search.
#pragma once

#include <functional>
#include <vector>

#include "../core/memory.hpp"

namespace fastembed {

template <class T>
struct Neighbors {
  Matrix<PointId> indices;  ///< One row per point, nearest first.
  Matrix<T> distances;      ///< Unsquared. Infinity marks a slot without a neighbour.
  /// Every point once, with near points close together. Empty where no such order is known.
  std::vector<PointId> order;
  double recall = 1;  ///< As measured on a sample, for an approximate search.

  Neighbors() = default;
  Neighbors(Index rows, Index k) {
    using namespace detail;
    require(rows <= std::numeric_limits<PointId>::max() / 4,
            "At most 536,870,911 rows are supported.");
    require_memory(double(rows) * double(k) * (4 + sizeof(T)),
                   Message("Listing ", k, " neighbours of ", rows, " rows"),
                   "Ask for fewer neighbours, or lower the perplexity.");
    indices = large_matrix<PointId>(rows, k);
    distances = large_matrix<T>(rows, k);
  }
};

namespace detail {

/// What becomes of a query that lies far from the indexed points, where no recall was measured.
enum class Strays {
  kSearchedExactly,
  kUnchecked,  ///< For a visitor to one shard, whose nearer neighbours lie in another.
};

/// Takes some points' lists as a search finds them, on any of its threads. Their `order` names the
/// points, and `places` says where those stand in the whole search's order. A point's later list
/// replaces an earlier one.
template <class T>
using TakeLists = std::function<void(const std::vector<Index>& places, Neighbors<T>& lists)>;

/// What is left of Neighbors whose lists were handed over.
struct Searched {
  std::vector<PointId> order;
  double recall = 1;
};

template <class T>
Neighbors<T> no_neighbors(Index rows, Index k) {
  Neighbors<T> none(rows, k);
  none.indices.setZero();
  none.distances.setConstant(kInfinity<T>);
  return none;
}

/// The same lists with their distances in another type.
template <class T, class From>
Neighbors<T> with_distances_in(Neighbors<From> found) {
  if constexpr (std::is_same_v<T, From>) {
    return found;
  } else {
    Neighbors<T> converted;
    converted.indices = std::move(found.indices);
    converted.distances = found.distances.template cast<T>();
    converted.order = std::move(found.order);
    converted.recall = found.recall;
    return converted;
  }
}

/// Writes row i of `part` to row rows[i] of `all`.
template <class T, class Row>
void put_rows(Neighbors<T>& all, const std::vector<Row>& rows, const Neighbors<T>& part) {
  for (Index i = 0; i < part.indices.rows(); ++i) {
    all.indices.row(rows[i]) = part.indices.row(i);
    all.distances.row(rows[i]) = part.distances.row(i);
  }
}

/// Some of the lists that were handed over.
template <class T>
Neighbors<T> take_lists(const Neighbors<T>& lists, const std::vector<Index>& chosen) {
  Neighbors<T> some;
  some.indices = take_rows<PointId>(lists.indices, chosen);
  some.distances = take_rows<T>(lists.distances, chosen);
  for (const Index q : chosen) some.order.push_back(lists.order[q]);
  return some;
}

/// All the lists that stream(take) hands over.
template <class T, class Stream>
Neighbors<T> collect_lists(Index rows, Index k, const Stream& stream) {
  Neighbors<T> all(rows, k);
  Searched searched = stream(
      [&](const std::vector<Index>&, Neighbors<T>& lists) { put_rows(all, lists.order, lists); });
  all.order = std::move(searched.order);
  all.recall = searched.recall;
  return all;
}

/// Takes further neighbours of some rows into their lists, which keep the nearest. Row i of the
/// offer is for rows[i]. Both are sorted, and on a tie the offer comes second.
template <class T>
void merge_neighbors(Span<PointId> indices, Span<T> distances, const Vector<PointId>& rows,
                     const View<PointId>& offered, const View<T>& at) {
  const Index k = indices.cols();
  Vector<PointId> kept(k);
  Vector<T> kept_at(k);
  for (Index i = 0; i < rows.size(); ++i) {
    const Index row = rows[i];
    kept.head(k) = indices.row(row).transpose(), kept_at.head(k) = distances.row(row).transpose();
    for (Index to = 0, old = 0, next = 0; to < k; ++to) {
      const bool takes = next < at.cols() && at(i, next) < kept_at[old];
      indices(row, to) = takes ? offered(i, next) : kept[old];
      distances(row, to) = takes ? at(i, next++) : kept_at[old++];
    }
  }
}

inline void require_neighbor_count(Index k, Index available) {
  require(k >= 1 && k <= available, "The number of neighbours must be between 1 and ", available,
          " for this data, but is ", k, ".");
}

}  // namespace detail

}  // namespace fastembed
