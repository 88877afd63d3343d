// The result of t-SNE and SNE, and their stages after the affinities.
#pragma once

#include "../starts/start.hpp"
#include "descent.hpp"
#include "model.hpp"
#include "packed_affinities.hpp"

namespace fastembed {

struct Embedding : LayoutResult {
  double learning_rate = 0;          ///< Of the last phase.
  std::vector<double> perplexities;  ///< As used: too few neighbours lower them.
  Matrix<double> sigmas;             ///< One column per perplexity, in the input's units.
  EmbeddingModel model;
};

namespace detail {

/// A row for each distinct point.
inline Matrix<double> choose_start(const Affinities& P, const Matrix<double>& given,
                                   const EmbeddingOptions& options, const Context& context) {
  if (P.size() == 1) return Matrix<double>::Zero(1, options.n_components);
  if (given.size() > 0) return take_rows<double>(given, P.distinct.copies.rows);
  context.begin_stage("start");
  Matrix<double> axes;
  if (!options.random_start)
    axes = broad_axes(P.distinct.points, P.graph, options.n_components, options.seed, context);
  return finish_start(std::move(axes), P.size(), options.n_components, options.seed);
}

/// The recipe of both methods.
template <class Repulsion>
Embedding embed(const Points& points, Normalized normalized, Similarity similarity,
                const EmbeddingOptions& options, const Context& context) {
  check(options, points.size());
  const Matrix<double> given =
      checked_start(options.start, points.size(), options.n_components, options.seed, context);

  Affinities P = affinities_to_lay_out(points, normalized, similarity, options, context);
  Embedding fit;
  {
    Layout start = to_layout(choose_start(P, given, options, context), P.graph.order);
    KlDescent<Repulsion> descent(P, similarity, options, context);
    static_cast<LayoutResult&>(fit) =
        lay_out(descent, std::move(start), P.distinct, P.graph.order, options, context);
    fit.learning_rate = descent.learning_rate(std::max(0, fit.iterations - 1));
  }
  P.edges = {};  // The model takes their room.
  fit.perplexities = P.perplexities;
  if (P.sigmas.size() > 0) fit.sigmas = P.distinct.copies.to_rows(P.sigmas, NAN);

  const auto model = [&](std::optional<NeighborIndex> index) {
    return EmbeddingModel(points, fit.map, fit.weights, similarity, fit.perplexities, options.seed,
                          context, std::move(index));
  };
  add_model(fit, points, P.distinct, model, context);
  return fit;
}

}  // namespace detail

}  // namespace fastembed
