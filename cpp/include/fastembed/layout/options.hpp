// The options that all graph layouts share.
#pragma once

#include "../graph/copies.hpp"
#include "../pairwise/points.hpp"
#include "loop.hpp"

namespace fastembed {

struct LayoutOptions {
  Index n_components = 2;
  Metric metric;  ///< For a plain matrix. Points bring their own.
  /// One for each row, where 3 counts as three copies of it. Empty for equal ones.
  Vector<double> weights;
  /// If empty, the start is computed from the input, or is random.
  Matrix<double> start;
  bool random_start = false;
  std::uint64_t seed = 0;
  /// Gets the steps done, the cost and the map every `callback_every` steps. True stops the run.
  detail::Callback callback;
  int callback_every = 50;
};

namespace detail {

inline void check_layout(const LayoutOptions& options, Index rows, Index most_rows) {
  require(options.callback_every >= 1, Option{"callback_every"}, " must be at least 1.");
  require_axes(options.n_components);
  require(rows <= most_rows, "At most ", most_rows, " rows can be fitted, but there are ", rows,
          ". Fit a sample, and transform the rest.");
}

/// The rows that count, each as a point of its own.
inline Copies counted_rows(const Points& points, const LayoutOptions& options) {
  Copies copies(points.size(), options.weights);
  require(!points.lists_pairs() || copies.keeps_every_row(), "With a graph or affinities, no ",
          Option{"weights"},
          " can be zero. Remove those rows and columns, and transform them afterwards.");
  return copies;
}

}  // namespace detail

}  // namespace fastembed
