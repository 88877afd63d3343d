// The eigenproblem behind kernel PCA and classical MDS.
#pragma once

#include "../linalg/double_centering.hpp"
#include "../linalg/eigensolver.hpp"
#include "../linalg/signs.hpp"
#include "../pairwise/symmetric.hpp"
#include "model.hpp"

namespace fastembed {

/// How to treat axes that are far below the first.
struct SmallAxes {
  /// Solve again in double where float would blur or invent them.
  bool refine = true;
  /// An eigenvalue below this share of the norm counts as 0. Raise it for values that were rounded
  /// more coarsely than their type.
  double null_share = 0;
};

template <class T>
struct SpectralResult {
  Matrix<T> map;               ///< An axis whose eigenvalue is not positive is zero.
  Vector<double> eigenvalues;  ///< Those within rounding of 0 are exactly 0.
  /// For classical MDS, each eigenvalue over the sum of all, negative ones included; see
  /// explained_shares. For kernel PCA it is only proportional to the eigenvalue.
  Vector<double> inertia_ratio;
  SpectralModel model;
  Convergence convergence;
  /// Whether inner products in float leave every axis enough digits. If not, computing them from
  /// rows in double gives a better map.
  bool suits_float = true;
  double additive_constant = 0;       ///< Of classical MDS's correction.
  std::vector<Index> landmarks = {};  ///< Empty where all points were fitted.
  Vector<double> weights = {};        ///< Of the points or landmarks. Empty for equal ones.
  bool euclidean = false;             ///< Whether it is known that no eigenvalue is negative.
};

namespace detail {

/// A rule whose scale brings the values near 1, judged from the first band that is not all zero.
template <class T>
InnerProductRule scaled_rule(const UpperTiles<T>& tiles, bool from_distance) {
  T largest = 0;
  Matrix<T> buffer;
  for (Index row = 0; row < tiles.size() && largest == 0; row += kTileHeight) {
    tiles.for_each_in_band(row, buffer, [&](Index, Strided<T> tile) {
      for (Index i = 0; i < tile.rows; ++i)
        largest = std::max(largest, largest_magnitude(&tile(i, 0), tile.cols));
    });
  }
  return {from_distance, unit_scale<T>(largest)};
}

template <class T>
Operator<T> inner_product_operator(const UpperTiles<T>& tiles, InnerProductRule rule,
                                   const Context& context) {
  return symmetric_operator(
      tiles,
      [rule](Strided<T> raw, Span<T> tile, Index row, Index col) {
        if (!rule.from_distance && rule.scale == 1) return raw;
        rule.convert(raw, tile, false);
        if (rule.from_distance && row == col) tile.diagonal().setZero();
        return Strided<T>(tile);
      },
      context);
}

/// The most negative eigenvalue of A with its vector, or a value of 0 if there is none beyond
/// `rounding` times the norm. `bulk` is the share of the norm that ordinary points account for.
template <class T>
Eigenpairs<T> most_negative_eigenpair(const Operator<T>& A, double rounding, EigenOptions options,
                                      const Context& context, double bulk = 1) {
  const auto loosen = [&](double to) {
    options.loosen(to);
    options.floor = std::max(*options.floor * bulk, 4 * double(kEpsilon<T>));
  };
  const Operator<T> negated{A.size,
                            [&](const Matrix<T>& block) { return Matrix<T>(-A.apply(block)); }};
  // Eigenvalues crowd near 0 in a semidefinite matrix, so only a negative one is worth refining.
  loosen(1e-4);
  Eigenpairs<T> pair = top_eigenpairs(negated, 1, options, context);
  if (sizeof(T) == 8 && pair.convergence.iterations > 0 && pair.values[0] > rounding * pair.norm) {
    loosen(1e-6);
    pair = top_eigenpairs(negated, 1, options, context);
  }
  pair.values[0] = pair.values[0] > rounding * pair.norm ? -pair.values[0] : 0;
  return pair;
}

/// The weighted mean of each row of inner products.
template <class T>
Vector<double> weighted_means(const Operator<T>& products, const Vector<double>& weights) {
  return products.apply((weights / weights.sum()).cast<T>()).template cast<double>();
}

/// What to solve for.
struct SpectralProblem {
  InnerProductRule rule;
  Index count;
  Vector<double> weights;  ///< Empty for equal ones.
  EigenOptions solver;
  double null_share = 0;  ///< As in SmallAxes.
};

/// The top axes of the doubly centred inner products, in the precision of the tiles.
template <class T>
SpectralResult<double> solve_spectral(const UpperTiles<T>& tiles, SpectralProblem problem,
                                      const Context& context) {
  const InnerProductRule rule = problem.rule;
  const Index count = problem.count;
  Vector<double>& weights = problem.weights;
  const Index n = tiles.size(), solved = std::min(count, n);
  require_axes(count);
  require_row_weights(weights, n);
  if (weights.size() == 0) weights.setOnes(n);
  const double weight_unit = weights.maxCoeff();
  weights /= weight_unit;
  const Operator<T> products = inner_product_operator(tiles, rule, context);
  const Vector<double> means = weighted_means(products, weights);
  // Centring cancels a part of about this norm, and leaves its rounding behind.
  const double cancelled = weights.dot(means.cwiseAbs());
  problem.solver.noise = kEpsilon<T> * cancelled;
  const Eigenpairs<T> pairs =
      top_eigenpairs(double_centered(products, weights, context), solved, problem.solver, context);
  const double null =
      std::max<double>(8 * kEpsilon<T>, problem.null_share) * (pairs.norm + cancelled);

  SpectralResult<double> result{
      Matrix<double>::Zero(n, count),
      Vector<double>::Zero(count),
      Vector<double>::Zero(count),
      {rule, means, Matrix<double>::Zero(n, count), Vector<double>::Zero(count),
       rule.from_distance ? 1 / rule.scale : tiles.values().unit() / std::sqrt(rule.scale)},
      pairs.convergence,
      pairs.values.cwiseAbs().minCoeff() > kResolved<float> * (pairs.norm + cancelled)};
  SpectralModel& model = result.model;
  result.suits_float &= model.unit >= std::numeric_limits<float>::min();
  const Vector<double> root = weights.cwiseSqrt();
  // The diagonal is 0 for distances. That of a kernel is not read.
  const double inertia = rule.from_distance ? -weights.dot(means) : pairs.norm;
  Matrix<double>& map = result.map;
  for (Index k = 0; k < solved; ++k) {
    context.poll();
    const double value = pairs.values[k];
    if (std::abs(value) <= null) continue;
    result.eigenvalues[k] = value * weight_unit * model.unit * model.unit;
    if (inertia > 0) result.inertia_ratio[k] = value / inertia;
    if (value < 0) continue;
    Vector<double> vector = pairs.vectors.col(k).template cast<double>();
    vector -= root.dot(vector) / weights.sum() * root;
    model.projection.col(k) = root.cwiseProduct(vector) / std::sqrt(value);
    map.col(k) = std::sqrt(value) * vector.cwiseQuotient(root);
  }
  if (weights.minCoeff() < 1e-2) {
    // Dividing by a small weight magnifies errors, so such points are projected like new ones.
    map = products.apply(model.projection.cast<T>()).template cast<double>();
    map.rowwise() -= weighted_row_sum<double>(means, model.projection, context).transpose();
  }
  context.poll();
  const Vector<double> signs = axis_signs<double>(map, kEpsilon<T>);
  model.projection = model.projection * signs.asDiagonal();
  context.poll();
  map = model.unit * map * signs.asDiagonal();
  return result;
}

template <class T>
SpectralResult<T> with_map_in(SpectralResult<double> result) {
  return {result.map.cast<T>(),
          std::move(result.eigenvalues),
          std::move(result.inertia_ratio),
          std::move(result.model),
          result.convergence,
          result.suits_float,
          result.additive_constant,
          std::move(result.landmarks),
          std::move(result.weights),
          result.euclidean};
}

}  // namespace detail

}  // namespace fastembed
