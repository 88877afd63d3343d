// The smoothest functions on a graph, to full accuracy: L y = λ D y (Belkin and Niyogi 2003).
// laplacian.hpp has the rough ones that start an iterative method.
#pragma once

#include "../linalg/signs.hpp"
#include "multigrid.hpp"

namespace fastembed::detail {

/// Smaller eigenvalues are not told apart: to them, the graph is in pieces.
constexpr double kLeastEigenvalue = 1e-12;

/// The connected components of a graph whose points have masses. Functions that are constant on
/// each have the eigenvalue 0. Here a function y stands as the vector √mass y.
class Pieces {
 public:
  Pieces(PointSets pieces, const Vector<double>& masses)
      : labels_(std::move(pieces.labels)),
        volumes_(Vector<double>::Zero(pieces.count())),
        units_(masses.size()) {
    for (Index i = 0; i < masses.size(); ++i) volumes_[labels_[i]] += masses[i];
    for (Index i = 0; i < masses.size(); ++i)
      units_[i] = masses[i] > 0 ? std::sqrt(masses[i] / volumes_[labels_[i]]) : 0;
    ranked_ = those_with(volumes_.size(), [&](Index g) { return volumes_[g] > 0; });
    std::stable_sort(ranked_.begin(), ranked_.end(),
                     [&](Index a, Index b) { return volumes_[a] > volumes_[b]; });
  }

  /// Of those that have any mass.
  Index count() const { return Index(ranked_.size()); }

  /// Removes those functions, and the points without mass.
  void deflate(Matrix<double>& block) const {
    Matrix<double> along = Matrix<double>::Zero(volumes_.size(), block.cols());
    for (Index i = 0; i < block.rows(); ++i) along.row(labels_[i]) += units_[i] * block.row(i);
    for (Index i = 0; i < block.rows(); ++i) {
      block.row(i) -= units_[i] * along.row(labels_[i]);
      if (units_[i] == 0) block.row(i).setZero();
    }
  }

  /// Orthonormal null vectors, other than the constant. Any would do for the eigenproblem. These
  /// are cosines of the pieces' ranks, so that the first already gives each piece its own place.
  Matrix<double> contrasts(Index wanted, const Context& context) const {
    Matrix<double> by_piece = Matrix<double>::Zero(wanted + 1, volumes_.size());
    for (Index k = 0; k <= wanted; ++k) {
      for (Index r = 0; r < count(); ++r) {
        by_piece(k, ranked_[r]) = std::sqrt(volumes_[ranked_[r]]) *
                                  std::cos(kPi * double(k) * (double(r) + 0.5) / double(count()));
      }
      for (Index pass = 0; pass < 2; ++pass) {
        gram_schmidt_pass(by_piece.row(k), k, [&](Index l) { return by_piece.row(l); });
        by_piece.row(k).normalize();
      }
      context.poll();
    }
    Matrix<double> vectors(units_.size(), wanted);
    for (Index i = 0; i < vectors.rows(); ++i)
      vectors.row(i) = units_[i] * by_piece.col(labels_[i]).tail(wanted).transpose();
    return vectors;
  }

 private:
  std::vector<PointId> labels_;
  Vector<double> volumes_, units_;
  std::vector<Index> ranked_;  // The largest first.
};

/// The `count` lowest solutions of L y = λ diag(masses) y after the constant one, with
/// Σ mass y² = 1. Those that the graph is too small for are zero, with the eigenvalue 1. A point
/// without mass lies at 0.
inline Eigenpairs<double> smoothest_functions(Edges weights, const Vector<double>& masses,
                                              Index count, const EigenOptions& options,
                                              const Context& context) {
  using Block = Matrix<double>;
  const Index n = weights.rows;
  const Pieces pieces(connected_components(weights.view(), context), masses);
  const Index rank = (masses.array() > 0).count() - pieces.count(),
              flat = std::min(count, pieces.count() - 1), curved = std::min(count - flat, rank);
  require_memory(24 * double(n) * double(count), Message("A map of ", count, " axes"),
                 "Ask for fewer components.");
  const Vector<double> roots = masses.cwiseSqrt(),
                       inverse_roots = (masses.array() > 0).select(roots.cwiseInverse(), 0);
  Eigenpairs<double> pairs{Vector<double>::Ones(count), Block::Zero(n, count), 1, {}};
  pairs.values.head(flat).setZero();
  pairs.vectors.leftCols(flat) = pieces.contrasts(flat, context);
  if (curved > 0) {
    const Multigrid grid(std::move(weights), kLeastEigenvalue * masses, context);
    const auto normalized = [&](const Block& v) -> Block {
      return inverse_roots.asDiagonal() * grid.laplacian_times(inverse_roots.asDiagonal() * v);
    };
    const auto inverse = [&](const Block& v) -> Block {
      return roots.asDiagonal() * grid.solve_roughly(roots.asDiagonal() * v);
    };
    const Preconditioned problem{
        {n, normalized}, {n, inverse}, kLeastEigenvalue, [&](Block& v) { pieces.deflate(v); }};
    const Eigenpairs<double> found = lowest_eigenpairs(problem, rank, curved, options, context);
    pairs.values.segment(flat, found.values.size()) =
        found.values.cwiseMax(std::numeric_limits<double>::min());
    pairs.vectors.middleCols(flat, found.values.size()) = found.vectors;
    pairs.convergence = found.convergence;
  }
  pairs.vectors = inverse_roots.asDiagonal() * pairs.vectors;
  return pairs;
}

/// Dividing by the root of a tiny degree magnifies the solver's error. Such a point takes its place
/// from its neighbours instead, by its own row of W y = (1 - λ) D y, heavier points first.
inline void settle_light_points(const SparseView<double>& W, const Vector<double>& degrees,
                                Eigenpairs<double>& pairs) {
  constexpr double kLight = 1e-4, kLeastDivisor = 1e-6;
  const double limit = kLight * degrees.maxCoeff();
  std::vector<Index> light =
      those_with(W.rows, [&](Index i) { return degrees[i] > 0 && degrees[i] < limit; });
  std::stable_sort(light.begin(), light.end(),
                   [&](Index a, Index b) { return degrees[a] > degrees[b]; });
  Matrix<double>& Y = pairs.vectors;
  // Those whose entry in the unit eigenvector is large enough to be right keep it.
  Matrix<char> doubted(Index(light.size()), Y.cols());
  for (Index l = 0; l < doubted.rows(); ++l) {
    for (Index k = 0; k < Y.cols(); ++k) {
      doubted(l, k) = std::abs(Y(light[l], k)) * std::sqrt(degrees[light[l]]) < kLight &&
                      std::abs(1 - pairs.values[k]) > kLeastDivisor && pairs.values[k] > 0;
      if (doubted(l, k)) Y(light[l], k) = NAN;
    }
  }
  for (Index l = 0; l < doubted.rows(); ++l) {
    const Index i = light[l];
    for (Index k = 0; k < Y.cols(); ++k) {
      if (!doubted(l, k)) continue;
      double sum = 0, weight = 0;
      for (Index e = W.offsets[i]; e < W.offsets[i + 1]; ++e) {
        if (const double y = Y(W.columns[e], k); !std::isnan(y))
          sum += W.values[e] * y, weight += W.values[e];
      }
      Y(i, k) = weight > 0 ? sum / weight / (1 - pairs.values[k]) : 0;
    }
  }
}

/// The eigenmap of symmetric, positive weights, whose diagonal is ignored. The points of each set
/// of `copies` share one place.
inline Eigenpairs<double> laplacian_eigenmap(const SparseView<double>& W, const PointSets& copies,
                                             Index count, const EigenOptions& options,
                                             const Context& context) {
  // One renumbering merges the copies, and brings neighbours close in memory.
  std::vector<PointId> numbers(copies.count(), -1), point_of(W.rows);
  PointId n = 0;
  for (const PointId i : traversal_order(W)) {
    PointId& number = numbers[copies.labels[i]];
    point_of[i] = number < 0 ? number = n++ : number;
  }
  Vector<double> degrees = Vector<double>::Zero(W.rows), masses = Vector<double>::Zero(n);
  parallel_for(context, W.rows, sparse_chunk(W, 1), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      double sum = 0;
      for (Index e = W.offsets[i]; e < W.offsets[i + 1]; ++e)
        sum += W.columns[e] == i ? 0 : W.values[e];
      degrees[i] = sum;
    }
  });
  require(degrees.allFinite(), "The affinities are too large to add up. Rescale them.");
  require(degrees.maxCoeff() > 0,
          "No two rows have any affinity, so there is nothing to map. For an RBF kernel, lower ",
          Option{"gamma"}, " or rescale the data.");
  const double scale = unit_scale<double>(degrees.maxCoeff());
  Edges merged = merge_points(W, point_of, n, context);
  // The floor keeps the inverse of every degree finite.
  constexpr double kLightest = 1e-280;
  for (double& weight : merged.values) weight = std::max(scale * weight, kLightest);
  for (Index i = 0; i < W.rows; ++i) {
    const double floor = kLightest * double(W.offsets[i + 1] - W.offsets[i]);
    if (degrees[i] > 0) masses[point_of[i]] += std::max(scale * degrees[i], floor);
  }

  Eigenpairs<double> pairs =
      smoothest_functions(std::move(merged), masses, count, options, context);
  Matrix<double> map(W.rows, count);
  for (Index i = 0; i < W.rows; ++i) map.row(i) = std::sqrt(scale) * pairs.vectors.row(point_of[i]);
  pairs.vectors = std::move(map);
  settle_light_points(W, degrees, pairs);
  fix_signs(pairs.vectors, *options.tolerance);
  return pairs;
}

}  // namespace fastembed::detail
