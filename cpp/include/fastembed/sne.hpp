// Stochastic neighbour embedding (Hinton and Roweis 2002).
#pragma once

#include "sne/embedding.hpp"

namespace fastembed {

struct SneOptions : EmbeddingOptions {
  /// A Gaussian's attraction reaches across the map, so it needs no help at the start.
  SneOptions() { early_exaggeration = 1; }
};

constexpr Similarity kSneSimilarity{detail::kInfinity<double>};

namespace detail {

/// The options as they apply to these points.
inline SneOptions settled(SneOptions options, const Points& points) {
  options.exact |= points.size() <= kMostRowsForExactSne;
  return options;
}

}  // namespace detail

/// Minimises Σᵢ KL(Pᵢ ‖ Qᵢ) with q(j|i) ∝ exp(-‖yᵢ - yⱼ‖²). It takes the same inputs as tsne.
inline Embedding sne(const Points& points, const SneOptions& options = {},
                     const Context& context = Context()) {
  using namespace detail;
  return embed<ConditionalRepulsion>(points, Normalized::kByRow, kSneSimilarity,
                                     settled(options, points), context);
}

/// Of rows under the options' metric.
template <class Derived>
Embedding sne(const Eigen::MatrixBase<Derived>& X, const SneOptions& options = {},
              const Context& context = Context()) {
  return sne(Points(X.derived(), options.metric), options, context);
}

}  // namespace fastembed
