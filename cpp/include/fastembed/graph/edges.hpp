// Graphs as sparse matrices in double, for the methods whose result is an exact function of one.
#pragma once

#include "../core/groups.hpp"
#include "graph.hpp"

namespace fastembed::detail {

using Edges = SparseMatrix<double>;

/// At the peak, an edge stands in a list, its transpose, and both directions of the graph.
constexpr double kBytesPerEdge = 48;

/// A square matrix whose row i gets its entries from list(i, add). Those that share a column are
/// combined. `expected` bounds their number.
template <class Combine, class List>
Edges collect_edges(Index n, Index expected, const Combine& combine, const List& list,
                    const Context& context) {
  Edges edges{n, n, {0}, {}, {}};
  edges.columns.reserve(expected), edges.values.reserve(expected);
  std::vector<std::int64_t> slots(n, -1);
  for (Index i = 0; i < n; ++i) {
    const std::int64_t first = edges.offsets.back();
    list(i, [&](Index j, double value) {
      if (slots[j] >= first) {
        edges.values[slots[j]] = combine(edges.values[slots[j]], value);
      } else {
        slots[j] = std::int64_t(edges.values.size());
        edges.add(j, value);
      }
    });
    edges.end_row();
    if (i % 64 == 0) context.poll();
  }
  return edges;
}

/// Each edge in both directions. One that came in both has combine(there, back).
template <class Combine>
Edges both_ways(const SparseView<double>& A, const Combine& combine, const Context& context) {
  const Edges back = transpose(A, context);
  const auto list = [&](Index i, const auto& add) {
    for (const SparseView<double>& side : {A, back.view()}) {
      for (Index e = side.offsets[i]; e < side.offsets[i + 1]; ++e)
        add(side.columns[e], side.values[e]);
    }
  };
  return collect_edges(A.rows, 2 * A.offsets[A.rows], combine, list, context);
}

/// The graph among `count` groups of points, whose edges are the sums of their members'.
inline Edges merge_points(const SparseView<double>& A, const std::vector<PointId>& group_of,
                          Index count, const Context& context) {
  const Groups groups(group_of, count);
  const auto list = [&](Index g, const auto& add) {
    for (Index member = groups.offsets[g]; member < groups.offsets[g + 1]; ++member) {
      const Index i = groups.items[member];
      for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
        if (const Index other = group_of[A.columns[e]]; other != g) add(other, A.values[e]);
      }
    }
  };
  return collect_edges(count, std::min<Index>(A.offsets[A.rows], count * count), std::plus<>(),
                       list, context);
}

/// A number for each point, under which neighbours are close in memory.
inline std::vector<PointId> local_numbers(const SparseView<double>& A) {
  return ranks_in(traversal_order(A));
}

}  // namespace fastembed::detail
