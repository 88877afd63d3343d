// Redundancy analysis: the axes of the part of the points' variation that a linear model explains.
//
// With G the points' centred inner products and H the projection on the model, they are those of
// HGH. Under any metric but the Euclidean one, this is dbRDA (McArdle and Anderson 2001).
#pragma once

#include "linalg/complement.hpp"
#include "ordination/inner_products.hpp"
#include "ordination/terms.hpp"
#include "spectral/from_pca.hpp"

namespace fastembed {

struct RdaOptions {
  std::optional<Index> n_components = {};  ///< By default, all that the model has.
  Index n_residual_components = 2;
  EigenOptions solver = {};
};

struct RdaResult {
  /// The points as they were observed, on the constrained axes. Its eigenvalues are those of HGH,
  /// and its model places new points.
  SpectralResult<double> constrained;
  Matrix<double> fitted_map;  ///< The points where the model predicts them.
  /// The top axes of (I - H) G (I - H).
  Matrix<double> residual_map;
  Vector<double> residual_eigenvalues;
  double total_inertia = 0;  ///< tr G.
  double r2 = 0, adjusted_r2 = 0;
  Index rank = 0;  ///< The model's degrees of freedom.
  /// For each variable. Numbers get one row, of their correlations with the axes of `fitted_map`.
  /// Categories get each level's mean on that map.
  std::vector<Matrix<double>> variable_scores;
};

namespace detail {

/// Orthonormal columns Q that sum to 0, with H = QQᵀ.
inline Matrix<double> model_basis(const Design& design, Index rows, const Context& context) {
  const std::vector<Term> terms = terms_of(design, rows);
  Basis basis{Partition(rows)};
  std::vector<Index> earlier;
  for (Index t = 0; t < Index(terms.size()); earlier.push_back(t++)) {
    require_new_term(terms, t, terms[t].add_to(basis, context), earlier);
    require_residual(terms[t], basis.size(), rows);
  }
  return basis.matrix();
}

/// An eigenvalue below this share of tr G is rounding.
constexpr double kNullInertia = 64 * kEpsilon<double>;

inline void find_constrained_axes(const InnerProducts& G, const Matrix<double>& Q,
                                  std::optional<Index> wanted, RdaResult& result,
                                  const Context& context) {
  const Index n = Q.rows(), rank = Q.cols();
  // HGH has the eigenvalues of QᵀGQ, which is only as large as the model.
  Matrix<double> GQ = G.matrix.apply(Q);
  GQ.rowwise() -= GQ.colwise().mean().eval();
  const Eigenpairs<double> pairs =
      dense_eigenpairs<double>(inner_products<double>(Q, GQ, context), rank, context);
  const std::vector<Index> kept =
      those_with(rank, [&](Index k) { return std::abs(pairs.values[k]) > kNullInertia * G.trace; });
  const Index count = wanted.value_or(std::max<Index>(1, Index(kept.size())));

  Vector<double> values = Vector<double>::Zero(count);
  Matrix<double> mix = Matrix<double>::Zero(rank, count);  // Q times this is u / √λ.
  for (Index k = 0; k < std::min(count, Index(kept.size())); ++k) {
    values[k] = pairs.values[kept[k]];
    if (values[k] > 0) mix.col(k) = pairs.vectors.col(kept[k]) / std::sqrt(values[k]);
  }
  SpectralResult<double>& axes = result.constrained;
  axes.map = multiply<double>(GQ, mix, context);
  const Vector<double> signs = axis_signs(axes.map);
  mix = mix * signs.asDiagonal();
  axes.map = G.unit * axes.map * signs.asDiagonal();
  const Matrix<double> projection = multiply<double>(Q, mix, context);
  axes.model = G.model_of(projection);
  axes.eigenvalues = values * G.unit * G.unit;
  axes.inertia_ratio = values / G.trace;
  result.fitted_map = G.unit * (projection * values.asDiagonal());
  result.r2 = pairs.values.sum() / G.trace;
  result.adjusted_r2 = 1 - (1 - result.r2) * double(n - 1) / double(n - 1 - rank);
}

inline void find_residual_axes(const InnerProducts& G, const Matrix<double>& Q,
                               const RdaOptions& options, RdaResult& result,
                               const Context& context) {
  const Index n = Q.rows(), count = options.n_residual_components;
  require_memory(double(n) * double(count) * sizeof(double), Message("A map of ", count, " axes"),
                 "Lower ", Option{"n_residual_components"}, ".");
  result.residual_map.setZero(n, count);
  result.residual_eigenvalues.setZero(count);
  if (count == 0) return;
  const auto residual_of = [&](Matrix<double> block) {
    block.rowwise() -= block.colwise().mean().eval();
    return deflated(std::move(block), Q, 1, context);
  };
  const Operator<double> residual{n, [&](const Matrix<double>& block) {
                                    return residual_of(G.matrix.apply(residual_of(block)));
                                  }};
  EigenOptions solver = options.solver;
  solver.noise = kEpsilon<double> * G.trace;
  const Eigenpairs<double> pairs = top_eigenpairs(residual, std::min(count, n), solver, context);
  for (Index k = 0; k < pairs.values.size() && pairs.values[k] > kNullInertia * G.trace; ++k) {
    result.residual_eigenvalues[k] = pairs.values[k] * G.unit * G.unit;
    result.residual_map.col(k) = G.unit * std::sqrt(pairs.values[k]) * pairs.vectors.col(k);
  }
  fix_signs(result.residual_map);
  result.constrained.convergence = pairs.convergence;
}

inline Matrix<double> scores_of(const Variable& variable, const Matrix<double>& fitted_map) {
  if (variable.categorical()) return centroids_of(variable, fitted_map);
  const Vector<double> x = centered(variable.values).normalized();
  Matrix<double> correlations(1, fitted_map.cols());
  for (Index k = 0; k < fitted_map.cols(); ++k)
    correlations(0, k) = x.dot(rescaled(fitted_map.col(k)).normalized());
  return correlations;
}

}  // namespace detail

/// It works in double, whatever the type of the points.
inline RdaResult rda(const Points& points, const Design& design, const RdaOptions& options = {},
                     const Context& context = Context()) {
  using namespace detail;
  const Index axes = options.n_components.value_or(1);
  require_axes(axes);
  require(options.n_residual_components >= 0, Option{"n_residual_components"},
          " cannot be negative.");
  require_memory(4 * double(points.size()) * double(axes) * sizeof(double),
                 Message("A map of ", axes, " axes"), "Lower ", Option{"n_components"}, ".");
  context.begin_stage("model");
  const Matrix<double> Q = model_basis(design, points.size(), context);
  const auto solve = [&](const InnerProducts& G) {
    require(G.trace > 0, "All the points are the same, so there is nothing to explain.");
    RdaResult result;
    result.rank = Q.cols();
    result.total_inertia = G.trace * G.unit * G.unit;
    context.begin_stage("constrained axes");
    find_constrained_axes(G, Q, options.n_components, result, context);
    context.begin_stage("residual axes");
    find_residual_axes(G, Q, options, result, context);
    return result;
  };
  context.begin_stage("inner products");
  RdaResult result = has_euclidean_metric(points)
                         ? with_products_of_features(points.rows(), context, solve)
                         : with_products_of_pairs(points, context, solve);
  for (const Variable& variable : design.variables)
    result.variable_scores.push_back(scores_of(variable, result.fitted_map));
  context.end_stage();
  return result;
}

}  // namespace fastembed
