// The smallest eigenvalues of a semidefinite operator that has a preconditioner, by Knyazev's
// LOBPCG (2001) with the orthonormal basis of Hetmaniuk and Lehoucq (2006). Unlike Lanczos's
// method, it does not slow down where they crowd together near 0.
#pragma once

#include "complement.hpp"
#include "eigensolver.hpp"

namespace fastembed::detail {

/// The inner product of each column with its counterpart.
inline Vector<double> column_products(const Matrix<double>& a, const Matrix<double>& b) {
  using P = Pack<double>;
  Vector<double> products(a.cols());
  for_each_pack<double>(a.cols(), [&](Index j, Index lanes) {
    P sum(0);
    for (Index at = j; at < a.size(); at += a.cols())
      sum = fma(P::load_first(a.data() + at, lanes), P::load_first(b.data() + at, lanes), sum);
    sum.store_first(&products[j], lanes);
  });
  return products;
}

/// An orthonormal basis for what project(block) leaves of the block, without the directions that
/// are lost in rounding.
template <class Project>
Matrix<double> orthonormal_part(Matrix<double> block, const Project& project,
                                const Context& context) {
  Vector<double> scales = column_products(block, block);
  for (double& scale : scales) scale = scale > 0 ? 1 / std::sqrt(scale) : 0;
  // The second pass removes the rounding that the first magnified.
  for (const double shortest : {square(1e4 * kEpsilon<double>), 0.25}) {
    if (block.cols() == 0) break;
    project(block);
    const Whitening axes(
        scales.asDiagonal() * inner_products<double>(block, block, context) * scales.asDiagonal(),
        64 * kEpsilon<double>, shortest, context);
    if (axes.resolved == 0) return Matrix<double>(block.rows(), 0);
    const Matrix<double> factor = scales.asDiagonal() * axes.factor.leftCols(axes.resolved);
    block = multiply<double>(block, factor, context);
    scales.setOnes(axes.resolved);
  }
  return block;
}

struct Preconditioned {
  Operator<double> A;        ///< Its norm is at most 2.
  Operator<double> inverse;  ///< Roughly that of A + shift. It need not be linear.
  double shift;
  /// Removes the part of a block that lies in A's null space.
  std::function<void(Matrix<double>&)> deflate;
};

/// The `count` smallest pairs outside the null space, by a full decomposition.
inline Eigenpairs<double> lowest_of_all_pairs(const Preconditioned& problem, Index count,
                                              const Context& context) {
  constexpr double kAbove = 3;  // Turns the spectrum over, and keeps it clear of 0.
  const auto turned = [&](Matrix<double> block) -> Matrix<double> {
    problem.deflate(block);
    return kAbove * block - problem.A.apply(block);
  };
  Eigenpairs<double> pairs =
      dense_eigenpairs<double>(matrix_of<double>({problem.A.size, turned}), count, context);
  pairs.values = kAbove - pairs.values.array();
  return pairs;
}

/// The `count` smallest pairs outside the null space, in ascending order. `start` has at least that
/// many columns, and spare ones speed up the last pairs. It stops when each vector's error, in the
/// norm of A, is below `tolerance` times the vector's own.
inline Eigenpairs<double> lobpcg(const Preconditioned& problem, Matrix<double> start, Index count,
                                 double tolerance, int max_iterations, const Context& context) {
  using Block = Matrix<double>;
  const Index n = start.rows();
  // The basis is [X P W]: the best vectors, their last step, and their preconditioned residuals.
  Block X = orthonormal_part(std::move(start), problem.deflate, context);
  const Index width = X.cols();
  count = std::min(count, width);
  Block basis = large_matrix<double>(n, 3 * width), next = large_matrix<double>(n, 3 * width);
  Block projected = Block::Zero(3 * width, 3 * width);  // basisᵀ A basis
  basis.leftCols(width) = X;
  for (Index used = width, iteration = 0;; ++iteration) {
    Block residuals = problem.A.apply(X);
    projected.topLeftCorner(used, width) =
        inner_products<double>(basis.leftCols(used), residuals, context);
    const Block within = projected.topLeftCorner(width, width);
    multiply_into<double>(residuals, X, within, Update::kSubtract, context);
    Block W = problem.inverse.apply(residuals);

    const Vector<double> errors = column_products(residuals, W),
                         values = within.diagonal().cwiseMax(0).array() + problem.shift;
    // Rounding in the projected matrix mixes in this much of the vectors outside the block.
    const double noise = square(16 * kEpsilon<double>) / values.maxCoeff();
    const bool converged =
        iteration > 0 &&
        (errors.array() <= (square(tolerance) * values.array()).max(noise)).head(count).all();
    const auto outside_basis = [&](Block& block) {
      block = deflated(std::move(block), basis.leftCols(used), 1, context);
      problem.deflate(block);
    };
    if (converged || iteration >= max_iterations) {
      // Without the large values of P and W beside them, small ones keep all their digits.
      const DenseEigen ritz(-within, context);
      const Block wanted = ritz.vectors(count, context);
      return {-ritz.values().head(count),
              multiply<double>(X, wanted, context),
              1,
              {int(iteration), converged}};
    }

    W = orthonormal_part(std::move(W), outside_basis, context);
    const Index size = used + W.cols();
    if (W.cols() > 0) {
      basis.middleCols(used, W.cols()) = W;
      const Block product = problem.A.apply(W);
      projected.block(used, 0, W.cols(), size) =
          inner_products<double>(basis.leftCols(size), product, context).transpose();
    }
    const DenseEigen ritz(-projected.topLeftCorner(size, size), context);
    Block turn = ritz.vectors(size, context);
    used = width;
    if (const Index rest = size - width; rest > 0) {
      // P is the part of the old X that the new one lacks.
      const Block steps =
          orthonormal_part(turn.topRightCorner(width, rest).transpose(), [](Block&) {}, context);
      if (const Index kept = steps.cols(); kept > 0) {
        const Block scaled = -(ritz.values().tail(rest).asDiagonal() * steps);
        projected.block(width, width, kept, kept) = inner_products<double>(steps, scaled, context);
        turn.middleCols(width, kept) = multiply<double>(turn.rightCols(rest), steps, context);
        used += kept;
      }
    }
    multiply_into<double>(next.leftCols(used), basis.leftCols(size), turn.leftCols(used),
                          Update::kAssign, context);
    basis.swap(next);
    X = basis.leftCols(width);
  }
}

/// The `count` smallest pairs outside a null space that leaves `rank` dimensions. `options` has its
/// tolerance set.
inline Eigenpairs<double> lowest_eigenpairs(const Preconditioned& problem, Index rank, Index count,
                                            const EigenOptions& options, const Context& context) {
  const Index n = problem.A.size;
  // Spare columns keep the last wanted value away from the first unwanted one.
  const Index width = std::min(rank, round_up(count + 2 + count / 4, 4));
  if (dense_is_cheaper(n, 2 * width)) return lowest_of_all_pairs(problem, count, context);
  constexpr double kBlocksHeld = 16;
  require_memory(8 * kBlocksHeld * double(n) * double(width) + DenseEigen::bytes_needed(3 * width),
                 Message("Finding ", count, " eigenvectors of size ", n),
                 "Ask for fewer components.");
  // Where eigenvalues crowd far from 0, the preconditioner cannot help. A small problem then
  // iterates for about as long as its full decomposition takes.
  constexpr Index kLargestDense = 4096;
  const bool has_way_out = n <= kLargestDense;
  const int patience = has_way_out ? int(60 + n / 4 / width) : options.max_iterations;
  const Eigenpairs<double> pairs = lobpcg(problem, Random(options.seed).uniform_matrix(n, width),
                                          count, *options.tolerance, patience, context);
  if (pairs.convergence.converged || !has_way_out) return pairs;
  return lowest_of_all_pairs(problem, count, context);
}

}  // namespace fastembed::detail
