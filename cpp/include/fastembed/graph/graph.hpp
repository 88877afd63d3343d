// A symmetric graph with weighted edges.
#pragma once

#include <utility>

#include "../core/ranking.hpp"
#include "../linalg/sparse.hpp"
#include "../neighbors/neighbors.hpp"

namespace fastembed::detail {

/// Points are renumbered so that neighbours are close in memory.
struct Graph {
  std::vector<PointId> order;  ///< The caller's number for each point.
  std::vector<Index> starts;   ///< Rows have gaps between them.
  std::vector<PointId> lengths;
  Matrix<PointId> columns;
  Matrix<float> values;

  /// Makes room for the rows that `starts` describes. A spare register lets whole ones be read at
  /// the end of the last row.
  void allocate() {
    if (columns.size() >= starts.back() + kLanes) return;
    columns = large_matrix<PointId>(1, starts.back() + kLanes);
    values = large_matrix<float>(1, starts.back() + kLanes);
  }

  Index size() const { return Index(order.size()); }
  const PointId* columns_of(Index i) const { return columns.data() + starts[i]; }
  const float* values_of(Index i) const { return values.data() + starts[i]; }
  float* values_of(Index i) { return values.data() + starts[i]; }
  /// The total weight of a point's edges.
  float degree(Index i) const {
    return Eigen::Map<const Vector<float>>(values_of(i), lengths[i]).sum();
  }
};

/// Replaces each edge's weight by change(i, j, weight), which must be symmetric and positive.
template <class Change>
void reweigh(Graph& graph, const Context& context, const Change& change) {
  parallel_for(context, graph.size(), 512, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      float* values = graph.values_of(i);
      for (Index e = 0; e < graph.lengths[i]; ++e)
        values[e] = std::max(change(i, Index(graph.columns_of(i)[e]), values[e]),
                             std::numeric_limits<float>::min());
    }
  });
}

/// The lowest bits of a word, as many as number n points.
inline std::int32_t id_mask_for(Index n) {
  std::int32_t mask = 0;
  while (mask < n - 1) mask = 2 * mask + 1;
  return mask;
}

/// A breadth-first order, for a graph that comes with none.
template <class T>
std::vector<PointId> traversal_order(const SparseView<T>& graph) {
  std::vector<PointId> order;
  std::vector<bool> seen(graph.rows, false);
  const auto visit = [&](PointId i) {
    if (!seen[i]) order.push_back(i);
    seen[i] = true;
  };
  std::size_t next = 0;
  for (PointId root = 0; root < graph.rows; ++root) {
    for (visit(root); next < order.size(); ++next) {
      const Index first = graph.offsets[order[next]], last = graph.offsets[order[next] + 1];
      for (Index e = first; e < std::min(last, first + 8); ++e) visit(graph.columns[e]);
    }
  }
  return order;
}

/// Counts the edges that lead to each point, calls make_room(), and then put(point, number, source,
/// value) on each edge. for_each_edge(i, visit) calls visit(j, value) on those that leave point i.
template <class ForEachEdge, class MakeRoom, class Put>
void list_incoming(Index n, const ForEachEdge& for_each_edge, std::vector<PointId>& counts,
                   const Context& context, const MakeRoom& make_room, const Put& put) {
  // Each part of the rows writes its incoming edges to places of its own, in row order, so the
  // number of parts does not show in the result.
  const Index part_rows = ceil_div(n, std::min(thread_count(context), 16));
  Matrix<PointId> next = Matrix<PointId>::Zero(ceil_div(n, part_rows), n);
  parallel_for(context, n, part_rows, [&](Index begin, Index end) {
    PointId* count = &next(begin / part_rows, 0);
    for (Index i = begin; i < end; ++i) for_each_edge(i, [=](PointId j, float) { ++count[j]; });
  });
  counts.assign(n, 0);
  for (Index i = 0; i < n; ++i) {
    for (Index part = 0; part < next.rows(); ++part)
      counts[i] += std::exchange(next(part, i), counts[i]);
  }
  make_room();
  parallel_for(context, n, part_rows, [&](Index begin, Index end) {
    PointId* number = &next(begin / part_rows, 0);
    for (Index i = begin; i < end; ++i) {
      for_each_edge(i, [&](PointId j, float value) { put(j, number[j]++, PointId(i), value); });
      if (i % 4096 == 0) context.poll();
    }
  });
}

/// Adds each row's outgoing edges to its incoming ones, for a graph of n points or some rows of it.
/// An edge that goes both ways gets combine(incoming, outgoing), and the others a 0 for the other
/// way.
template <class ForEachEdge, class Combine>
void add_outgoing(Graph& rows, Index n, const ForEachEdge& for_each_edge, Combine combine,
                  const Context& context) {
  PointId* columns = rows.columns.data();
  float* values = rows.values.data();
  parallel_for(
      context, rows.size(), 512, [&] { return std::vector<float>(n, 0); },
      [&](Index begin, Index end, std::vector<float>& scratch) {
        float* outgoing = scratch.data();
        for (Index i = begin; i < end; ++i) {
          for_each_edge(i, [=](PointId j, float value) { outgoing[j] = value; });
          Index e = rows.starts[i];
          const auto keep = [&](PointId j, float incoming) {
            columns[e] = j, values[e] = combine(incoming, std::exchange(outgoing[j], 0.0f));
            e += values[e] > 0;
          };
          for (Index in = e, last = e + rows.lengths[i]; in < last; ++in)
            keep(columns[in], values[in]);
          for_each_edge(i, [&](PointId j, float) { keep(j, 0); });
          rows.lengths[i] = PointId(e - rows.starts[i]);
        }
      });
}

/// Each edge gets combine(aᵢⱼ, aⱼᵢ) of scale * A. The diagonal and zeros are left out.
template <class T, class Combine = std::plus<float>>
Graph symmetrize(const SparseView<T>& A, double scale, std::vector<PointId> order,
                 const Context& context, Combine combine = {}) {
  const Index n = A.rows;
  Graph graph;
  graph.order = order.empty() ? traversal_order(A) : std::move(order);
  const std::vector<PointId> rank = ranks_in(graph.order);
  const auto for_each_edge = [&, A, scale, rank = rank.data()](Index i, const auto& visit) {
    // Rows lie far apart in this order.
    const PointId row = graph.order[i], soon = graph.order[std::min(i + 2, n - 1)];
    prefetch(A.offsets + graph.order[std::min(i + 8, n - 1)]);
    for (Index e = A.offsets[soon]; e < A.offsets[soon + 1]; e += 16)
      prefetch(A.columns + e), prefetch(A.values + e);
    for (Index e = A.offsets[row], end = A.offsets[row + 1]; e < end; ++e) {
      const float value = float(scale * A.values[e]);
      if (value > 0 && A.columns[e] != row) visit(rank[A.columns[e]], value);
    }
  };
  list_incoming(
      n, for_each_edge, graph.lengths, context,
      [&] {
        graph.starts.assign(n + 1, 0);
        for (Index i = 0; i < n; ++i)
          graph.starts[i + 1] = graph.starts[i] + graph.lengths[i] + A.offsets[graph.order[i] + 1] -
                                A.offsets[graph.order[i]];
        require_memory(16 * double(graph.starts[n]),
                       Message("A graph of ", graph.starts[n], " edges"),
                       "Use fewer neighbours, or a lower perplexity.");
        graph.allocate();
      },
      [&](PointId j, PointId number, PointId source, float value) {
        const Index e = graph.starts[j] + number;
        graph.columns.data()[e] = source, graph.values.data()[e] = value;
      });
  add_outgoing(graph, n, for_each_edge, combine, context);
  return graph;
}

/// Calls body with the lists as a sparse matrix of their distances.
template <class T, class Body>
auto as_sparse(const Neighbors<T>& lists, const Body& body) {
  const Index n = lists.indices.rows();
  std::vector<std::int64_t> offsets(n + 1);
  for (Index i = 0; i <= n; ++i) offsets[i] = i * lists.indices.cols();
  return body(SparseView<T>{n, n, offsets.data(), lists.indices.data(), lists.distances.data()});
}

/// Of lists whose distances have been replaced by weights. It takes their order.
template <class T, class Combine = std::plus<float>>
Graph symmetrize(Neighbors<T>& lists, double scale, const Context& context, Combine combine = {}) {
  return as_sparse(lists, [&](const SparseView<T>& A) {
    return symmetrize(A, scale, std::move(lists.order), context, combine);
  });
}

}  // namespace fastembed::detail
