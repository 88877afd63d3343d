// The shortest paths from many sources, which share their work.
#pragma once

#include "../pairwise/pairwise.hpp"
#include "edges.hpp"
#include "shortest_paths.hpp"

namespace fastembed::detail {

/// Calls visit(i, depth) on the points in breadth-first order from `queue`, until it returns false.
template <class Visit>
void walk_outwards(const SparseView<double>& graph, std::vector<PointId>& queue,
                   const Visit& visit) {
  std::vector<char> seen(graph.rows, false);
  for (const PointId i : queue) seen[i] = true;
  Index end = Index(queue.size());
  queue.resize(graph.rows + 1);
  for (Index next = 0, depth = 0, level_end = end; next < end; ++next) {
    if (next == level_end) ++depth, level_end = end;
    if (!visit(queue[next], depth)) break;
    for (Index e = graph.offsets[queue[next]], last = graph.offsets[queue[next] + 1]; e < last;
         ++e) {
      queue[end] = graph.columns[e];
      end += !std::exchange(seen[graph.columns[e]], true);
    }
  }
  queue.resize(end);
}

/// Fewer leave the time to each point's branches, and more push the vectors out of the cache.
constexpr Index kSharedSources = 32;
/// Sources that are further apart than this have paths too unlike to share the sweeps.
constexpr Index kFewEdges = 32;

/// The paths from a few sources at once, with a lane of each point's vector for each source.
/// Bellman and Ford's relaxation sweeps outwards from the sources and back, over the points whose
/// neighbours changed. Paths from nearby sources run alike, so a few sweeps settle them all.
template <class T>
class SharedPaths {
 public:
  static constexpr Index kSources = kSharedSources;

  /// Refers to a symmetric graph.
  SharedPaths(const SparseView<double>& graph, bool shallow) : graph_(graph), shallow_(shallow) {}

  /// Gives up where separate searches are faster: paths take a sweep for each turn that they make
  /// against the order.
  bool solve(const std::vector<PointId>& sources, const Context& context) {
    // Dijkstra's search costs about this many relaxations for each point and source.
    constexpr Index kSearchCost = 2;
    if (storage_.size() == 0) storage_ = large_matrix<T>(graph_.rows + 1, kSources);
    std::fill_n(of(0), graph_.rows * kSources, kInfinity<T>);
    for (std::size_t s = 0; s < sources.size(); ++s) of(sources[s])[s] = 0;
    std::vector<PointId> order = outwards_from(sources, context);
    stale_.assign(graph_.rows, true);
    for (Index budget = kSearchCost * Index(sources.size()) * graph_.rows; budget > 0;) {
      Index relaxed = 0;
      for (const PointId i : order) {
        if (!stale_[i]) continue;
        relax(i);
        if (++relaxed % 1024 == 0) context.poll();
      }
      if (relaxed == 0) return true;
      budget -= relaxed + graph_.rows / kSources;
      std::reverse(order.begin(), order.end());
    }
    return false;
  }

  /// The lengths from the sources to a point. They start on a cache line.
  T* of(Index i) {
    const auto past_line = Index(reinterpret_cast<std::uintptr_t>(storage_.data()) % 64);
    return storage_.data() + (64 - past_line) / Index(sizeof(T)) + i * kSources;
  }

 private:
  /// By the number of edges where that is small. Over many edges it strays too far from the length.
  std::vector<PointId> outwards_from(const std::vector<PointId>& sources,
                                     const Context& context) const {
    std::vector<PointId> order = sources;
    if (shallow_) {
      walk_outwards(graph_, order, [](PointId, Index) { return true; });
      return order;
    }
    const std::vector<double> lengths = shortest_paths(graph_, sources[0], context);
    const double longest = *std::max_element(lengths.begin(), lengths.end());
    order.resize(graph_.rows);
    for (Index i = 0; i < graph_.rows; ++i) {
      const double share = lengths[i] < longest ? lengths[i] / longest : 1;
      order[i] = PointId(share * double(graph_.rows));
    }
    return Groups(order, graph_.rows + 1).items;
  }

  FASTEMBED_INLINE void relax(Index i) {
    using P = Pack<T>;
    constexpr int kPacks = kSources / P::size;
    T* const all = of(0);
    const Index first = graph_.offsets[i], last = graph_.offsets[i + 1];
    const PointId* const columns = graph_.columns;
    P best[kPacks];
    FASTEMBED_UNROLL
    for (int p = 0; p < kPacks; ++p) best[p] = P::load(all + i * kSources + p * P::size);
    for (Index e = first; e < last; ++e) {
      const T* through = all + columns[e] * kSources;
      const P length{T(graph_.values[e])};
      FASTEMBED_UNROLL
      for (int p = 0; p < kPacks; ++p)
        best[p] = min(best[p], P::load(through + p * P::size) + length);
    }
    unsigned shorter = 0;
    FASTEMBED_UNROLL
    for (int p = 0; p < kPacks; ++p) {
      shorter |= lanes_less(best[p], P::load(all + i * kSources + p * P::size));
      best[p].store(all + i * kSources + p * P::size);
    }
    char* const stale = stale_.data();
    for (Index e = shorter ? first : last; e < last; ++e) stale[columns[e]] = true;
    stale[i] = false;
  }

  SparseView<double> graph_;
  bool shallow_;
  Matrix<T> storage_;
  std::vector<char> stale_;
};

/// The wanted points, in batches whose members are a few edges apart.
inline std::vector<std::vector<PointId>> nearby_batches(const SparseView<double>& graph,
                                                        std::vector<char> wanted,
                                                        const Context& context) {
  std::vector<std::vector<PointId>> batches;
  std::vector<PointId> queue;
  for (PointId first = 0; first < graph.rows; ++first) {
    if (!wanted[first]) continue;
    std::vector<PointId>& batch = batches.emplace_back();
    walk_outwards(graph, queue = {first}, [&](PointId i, Index depth) {
      if (std::exchange(wanted[i], false)) batch.push_back(i);
      return Index(batch.size()) < kSharedSources && depth < kFewEdges;
    });
    context.poll();
  }
  return batches;
}

/// Whether a few edges lead from the first point to any other, so that float can add them up.
inline bool is_shallow(const SparseView<double>& graph) {
  std::vector<PointId> queue{0};
  walk_outwards(graph, queue, [](PointId, Index depth) { return depth < kFewEdges; });
  return Index(queue.size()) == graph.rows;
}

/// Writes the paths from each point i with rows[i] >= 0 to that row. They are summed in Sum.
template <class Sum, class T>
void write_paths(const SparseView<double>& lengths, bool shallow, const std::vector<Index>& rows,
                 Matrix<T>& paths, const Context& context) {
  const Index n = lengths.rows;
  const std::vector<PointId> numbers = local_numbers(lengths);
  const Edges graph = merge_points(lengths, numbers, n, context);
  std::vector<char> wanted(n);
  std::vector<Index> row_of(n);
  for (Index i = 0; i < n; ++i) row_of[numbers[i]] = rows[i], wanted[numbers[i]] = rows[i] >= 0;
  const auto batches = nearby_batches(graph.view(), std::move(wanted), context);
  std::atomic<Index> finished{0};
  parallel_for(
      context, Index(batches.size()), 1, [&] { return SharedPaths<Sum>(graph.view(), shallow); },
      [&](Index b, Index, SharedPaths<Sum>& shared) {
        context.report(double(finished++) / double(batches.size()));
        // A first sweep alone costs as much as a few searches.
        constexpr std::size_t kFewSources = 12;
        if (batches[b].size() < kFewSources || !shared.solve(batches[b], context)) {
          for (const PointId source : batches[b]) {
            const std::vector<double> found = shortest_paths(graph.view(), source, context);
            for (Index i = 0; i < n; ++i) paths(row_of[source], i) = T(found[numbers[i]]);
          }
          return;
        }
        constexpr Index kPoints = 64;  // Their vectors stay in the first-level cache.
        Matrix<T> by_point(kPoints, kSharedSources), by_source(kSharedSources, kPoints);
        for (Index first = 0; first < n; first += kPoints) {
          const Index count = std::min(kPoints, n - first);
          for (Index i = 0; i < count; ++i) {
            const Sum* const vector = shared.of(numbers[first + i]);
            std::transform(vector, vector + kSharedSources, &by_point(i, 0),
                           [](Sum length) { return T(length); });
          }
          copy_rows<T>(by_point.topRows(count).transpose(), by_source.data(), kPoints);
          for (Index s = 0; s < Index(batches[b].size()); ++s)
            paths.row(row_of[batches[b][s]]).segment(first, count) = by_source.row(s).head(count);
          if (first % (64 * kPoints) == 0) context.poll();
        }
      });
}

/// From some points to the sources: along one of their edges, and on by the shortest path. It
/// refers to both.
template <class T>
class PathsThrough final : public Pairwise<T> {
 public:
  PathsThrough(const SparseView<double>& edges, Strided<T> to_sources)
      : Pairwise<T>(edges.rows, to_sources.cols), edges_(edges), to_sources_(to_sources) {}

  void fill(Index row, Index col, Span<T> tile) const override {
    const Index step = to_sources_.col_step;
    for (Index i = 0; i < tile.rows(); ++i) {
      auto shortest = tile.row(i).array();
      shortest.setConstant(kInfinity<T>);
      for (Index e = edges_.offsets[row + i]; e < edges_.offsets[row + i + 1]; ++e) {
        const T length = T(edges_.values[e]), *onwards = &to_sources_(edges_.columns[e], col);
        if (step == 1) {
          using Line = Eigen::Array<T, 1, Eigen::Dynamic>;
          shortest = shortest.min(length + Eigen::Map<const Line>(onwards, tile.cols()));
        }
        for (Index j = 0; step != 1 && j < tile.cols(); ++j)
          shortest[j] = std::min(shortest[j], length + onwards[j * step]);
      }
    }
  }

 private:
  SparseView<double> edges_;
  Strided<T> to_sources_;
};

/// Many points of which no two are neighbours.
inline std::vector<Index> independent_points(const SparseView<double>& graph) {
  std::vector<PointId> degrees(graph.rows);
  for (Index i = 0; i < graph.rows; ++i)
    degrees[i] = PointId(graph.offsets[i + 1] - graph.offsets[i]);
  std::vector<char> barred(graph.rows, false);
  std::vector<Index> chosen;
  const Groups by_degree(degrees, graph.rows + 1);
  for (const PointId i : by_degree.items) {
    if (barred[i]) continue;
    chosen.push_back(i);
    for (Index e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) barred[graph.columns[e]] = true;
  }
  return chosen;
}

/// A row for each of the distinct sources, with its paths to all points of a symmetric, connected
/// graph without loops. No sources stands for all points.
template <class T>
Matrix<T> shortest_paths_from(const SparseView<double>& lengths, const std::vector<Index>& sources,
                              const Context& context) {
  const Index n = lengths.rows;
  std::vector<Index> rows(n, -1), derived;
  for (std::size_t s = 0; s < sources.size(); ++s) rows[sources[s]] = Index(s);
  if (sources.empty()) {
    std::iota(rows.begin(), rows.end(), 0);
    // A point whose neighbours all have their rows gets its own from them, for next to nothing.
    derived = independent_points(lengths);
    for (const Index i : derived) rows[i] = -1;
  }
  Matrix<T> paths = large_matrix<T>(sources.empty() ? n : Index(sources.size()), n);
  const bool shallow = is_shallow(lengths);
  if (shallow) {
    write_paths<T>(lengths, shallow, rows, paths, context);
  } else {
    write_paths<double>(lengths, shallow, rows, paths, context);
  }
  const PathsThrough<T> through(lengths, paths);
  parallel_for(context, Index(derived.size()), 16, [&](Index begin, Index end) {
    for (Index d = begin; d < end; ++d) {
      through.fill(derived[d], 0, paths.middleRows(derived[d], 1));
      paths(derived[d], derived[d]) = 0;
    }
  });
  return paths;
}

}  // namespace fastembed::detail
