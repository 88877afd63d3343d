// Distances along a neighbour graph, from its points and from new ones.
#pragma once

#include "../pairwise/points.hpp"
#include "many_paths.hpp"

namespace fastembed::detail {

/// The shortest paths from some sources to every point. Copies share them.
class Geodesics {
 public:
  Geodesics() = default;

  /// The graph is symmetric and connected, without loops. No landmarks stands for all points.
  Geodesics(const SparseView<double>& graph, const std::vector<Index>& landmarks, bool single,
            const Context& context) {
    require_room(graph.rows, landmarks.empty() ? graph.rows : Index(landmarks.size()), single,
                 context);
    paths_ = with_precision(single, [&](auto zero) {
      auto paths = shortest_paths_from<decltype(zero)>(graph, landmarks, context);
      // No path is longer than two of those from any one point.
      require(std::isfinite(2 * paths.row(0).maxCoeff()),
              "The paths through the graph are too long for their type. Rescale the data.");
      return Rows(std::move(paths));
    });
  }

  static void require_room(Index n, Index sources, bool single, const Context& context) {
    const Index working = std::min(sources, thread_count(context) * kSharedSources);
    require_memory(double(n) * (double(sources) * (single ? 4 : 8) + 8 * double(working)),
                   Message("Keeping the paths from ", sources, " to ", n, " rows"),
                   sources < n ? "Lower " : "Set ", Option{"n_landmarks"},
                   sources < n ? "." : ", for instance to 200.");
  }

  /// A row for each source, and a column for each point.
  const Rows& paths() const { return paths_; }

  /// The points, known by their paths to the sources.
  Points points(const Context& context) const {
    return with_precision(paths_.single(), [&](auto zero) {
      using T = decltype(zero);
      return make_pairwise<Precomputed<T>>(paths_, to_sources<T>(), Expect{false, false, false},
                                           context);
    });
  }

  /// Likewise for new points that have these edges, to which the result refers.
  Points points_beyond(const SparseView<double>& edges) const {
    return with_precision(paths_.single(), [&](auto zero) {
      using T = decltype(zero);
      return make_pairwise<PathsThrough<T>>(paths_, edges, to_sources<T>());
    });
  }

 private:
  template <class T>
  Strided<T> to_sources() const {
    const Strided<T> paths = paths_.dense<T>();
    return paths.rows == paths.cols ? paths : paths.transposed();
  }

  Rows paths_;
};

}  // namespace fastembed::detail
