// Spectral embedding, or Laplacian eigenmaps (Belkin and Niyogi 2003).
#pragma once

#include "graph/affinities.hpp"
#include "graph/eigenmap.hpp"
#include "graph/nystrom.hpp"

namespace fastembed {

enum class Affinity {
  kNeighbors,  ///< 1 between mutual neighbours, and ½ where only one lists the other
  kRbf,        ///< exp(-γ d²) between all pairs
  kGiven,      ///< The points' own values. AffinityWeights and kernels are always taken so.
};

struct SpectralEmbeddingOptions {
  Index n_components = 2;
  Affinity affinity = Affinity::kNeighbors;
  /// It counts the point itself. The default is a tenth of the points, or all that a graph lists.
  std::optional<Index> n_neighbors = {};
  std::optional<double> gamma = {};  ///< The default is 1 over the number of features.
  /// Of the search. By default it is exact up to 30,000 points, and 0.99 beyond.
  std::optional<double> recall = {};
  /// Its tolerance is 1e-9 by default, or 1e-6 for points in float. Its seed also serves the
  /// search.
  EigenOptions solver = {};
};

/// Places new points.
struct SpectralEmbeddingModel {
  SpectralEmbeddingOptions options;  ///< With the defaults filled in.
  Points reference;
  detail::Linker linker;  ///< For neighbours only.
  detail::Nystrom nystrom;
};

struct SpectralEmbeddingResult {
  /// The solutions of L y = λ D y after the constant one, with yᵀ D y = 1. Axes that the points are
  /// too few for are zero.
  Matrix<double> map;
  Vector<double> eigenvalues;  ///< In ascending order. Each group after the first gives a 0.
  /// The connected component of each point. All 0 if there is one.
  std::vector<PointId> groups;
  Convergence convergence;
  SpectralEmbeddingModel model;
};

namespace detail {

inline Index default_neighbors(const Points& points) {
  Index count = points.size() / 10;
  if (points.lists_pairs()) {
    const Rows graph = points.rows().as(false, true);
    const std::int64_t* const offsets = graph.entries<double>().offsets;
    count = 0;
    for (Index i = 0; i < points.size(); ++i)
      count = std::max<Index>(count, offsets[i + 1] - offsets[i]);
  }
  return std::max<Index>(2, count);
}

/// A model that still lacks its map.
inline SpectralEmbeddingModel unmapped_model(const Points& points, SpectralEmbeddingOptions options,
                                             const Context& context) {
  const Index n = points.size();
  require(n >= 2, "A spectral embedding needs at least 2 rows.");
  require_axes(options.n_components);
  if (points.kind() == Points::Kind::kAffinities || points.measure().kernel)
    options.affinity = Affinity::kGiven;
  if (!options.solver.tolerance) options.solver.tolerance = points.single() ? 1e-6 : 1e-9;
  SpectralEmbeddingModel model{options, points.owned(), {}, {}};
  if (options.affinity == Affinity::kNeighbors) {
    const Index k = options.n_neighbors.value_or(default_neighbors(points));
    require_links(k, 2, n, n);
    model.options.n_neighbors = k;
    model.linker = {model.reference, {k, {}, options.recall, options.solver.seed}, context};
  } else if (options.affinity == Affinity::kRbf) {
    require(options.gamma || points.has_features(), "An RBF kernel of given distances needs ",
            Option{"gamma"}, ". Try 1 over the square of a typical distance between neighbours.");
    if (!options.gamma) model.options.gamma = 1 / double(points.rows().cols());
    require(*model.options.gamma >= 0 && std::isfinite(*model.options.gamma), Option{"gamma"},
            " must be finite and not negative.");
  }
  return model;
}

inline AffinityGraph affinity_graph(const SpectralEmbeddingModel& model, const Points& points,
                                    const Context& context) {
  const SpectralEmbeddingOptions& options = model.options;
  if (options.affinity == Affinity::kNeighbors) return neighbor_affinities(model.linker, context);
  if (options.affinity == Affinity::kRbf) return dense_affinities(points, options.gamma, context);
  if (!points.lists_pairs()) return dense_affinities(points, {}, context);
  return listed_affinities(points.rows().as(false, true).entries<double>(), context);
}

/// From sparse weights, or from the distances to neighbours, which all weigh the same.
inline Matrix<double> place_by_edges(const Nystrom& nystrom, const SparseView<double>& edges,
                                     bool are_weights, const Context& context) {
  require_fitted_columns(edges.cols, nystrom.map().rows());
  Matrix<double> placed(edges.rows, nystrom.map().cols());
  const std::vector<double> ones(are_weights ? 0 : edges.cols, 1);
  for (Index i = 0; i < edges.rows; ++i) {
    const Index first = edges.offsets[i], count = edges.offsets[i + 1] - first;
    const auto column = [&](Index e) { return edges.columns[first + e]; };
    for (Index e = 0; are_weights && e < count; ++e)
      require_affinity(edges.values[first + e], i, column(e));
    if (!are_weights && edges.values[first] == 0) {
      // A fitted row also had edges from those that listed it, which a search cannot find.
      placed.row(i) = nystrom.map().row(column(0));
    } else {
      nystrom.place(are_weights ? edges.values + first : ones.data(), count, column, i, placed);
    }
    if (i % 64 == 0) context.poll();
  }
  return placed;
}

/// From the weights to all fitted points, or with a gamma, from the distances.
inline Matrix<double> place_by_values(const Nystrom& nystrom, const PairwiseRef& values,
                                      std::optional<double> gamma, const Context& context) {
  const Index n = nystrom.map().rows();
  require_fitted_columns(values.cols(), n);
  constexpr Index kBatch = 16;
  Matrix<double> placed(values.rows(), nystrom.map().cols());
  parallel_for(context, values.rows(), kBatch, [&](Index begin, Index end) {
    Matrix<double> rows = read_rows(values, begin, end);
    if (gamma) require_finite_tile<double>(rows, begin, 0);
    for (Index r = 0; r < rows.rows(); ++r) {
      // Relative to the nearest, a far row's weights do not all underflow.
      if (gamma) apply_rbf(&rows(r, 0), n, *gamma, rows.row(r).minCoeff());
      for (Index j = 0; j < n && !gamma; ++j) require_affinity(rows(r, j), begin + r, j);
      nystrom.place(&rows(r, 0), n, [](Index j) { return j; }, begin + r, placed);
    }
  });
  return placed;
}

}  // namespace detail

/// Takes features under any metric or kernel, distances, a NeighborGraph or AffinityWeights.
inline SpectralEmbeddingResult spectral_embedding(const Points& points,
                                                  const SpectralEmbeddingOptions& options = {},
                                                  const Context& context = Context()) {
  using namespace detail;
  context.begin_stage("graph");
  SpectralEmbeddingModel model = unmapped_model(points, options, context);
  const AffinityGraph graph = affinity_graph(model, points, context);
  const SparseView<double> W = graph.weights.view();
  context.begin_stage("axes");
  Eigenpairs<double> pairs =
      laplacian_eigenmap(W, graph.copies, options.n_components, model.options.solver, context);
  model.nystrom = {pairs.vectors, pairs.values, self_share(W, context)};
  PointSets groups = connected_components(W, context).joined_with(graph.copies);
  context.end_stage();
  return {std::move(pairs.vectors), std::move(pairs.values), std::move(groups.labels),
          pairs.convergence, std::move(model)};
}

/// Places new points among the fitted ones that they have affinity to, within the map's range.
inline Matrix<double> transform(const SpectralEmbeddingModel& model, const Points& points,
                                const Context& context = Context()) {
  using namespace detail;
  const Affinity affinity = model.options.affinity;
  if (affinity == Affinity::kNeighbors)
    return place_by_edges(model.nystrom, model.linker.from(points, context).view(), false, context);
  if (affinity == Affinity::kGiven && points.lists_pairs()) {
    return place_by_edges(model.nystrom, points.rows().as(false, true).entries<double>(), true,
                          context);
  }
  const auto gamma = affinity == Affinity::kRbf ? model.options.gamma : std::nullopt;
  return place_in_blocks(points, model.reference, model.nystrom.map().cols(), context,
                         [&](const PairwiseRef& values) {
                           return place_by_values(model.nystrom, values, gamma, context);
                         });
}

}  // namespace fastembed
