// The largest algebraic eigenvalues of an operator, by block Lanczos with full
// reorthogonalisation and thick restarts (Wu and Simon 2000; Zhou and Saad 2008).
#pragma once

#include <optional>

#include "../core/random.hpp"
#include "complement.hpp"
#include "operators.hpp"
#include "whitening.hpp"

namespace fastembed {

struct EigenOptions {
  /// A pair has converged when ‖Av - λv‖ <= max(tolerance |λ|, floor ‖A‖). The defaults are 1e-9
  /// and 1e-15 in double, and 1e-5 and 1e-7 in float.
  std::optional<double> tolerance, floor;
  /// A residual this small is accepted whatever the eigenvalue: the noise of the operator.
  double noise = 0;
  /// Products with the operator, after which the solver gives up and says so.
  int max_iterations = 3000;
  std::uint64_t seed = 0;

  /// For a rough answer, in which eigenvalues far below the largest do not matter.
  void loosen(double to) { tolerance = to, floor = to / 100; }
};

namespace detail {

/// Below this share of the largest eigenvalue, inner products in T leave too few correct digits.
template <class T>
constexpr double kResolved = sizeof(T) == 4 ? 1e-4 : 1e-6;

}  // namespace detail

/// How an iteration ended.
struct Convergence {
  int iterations = 0;
  bool converged = true;

  Convergence& operator+=(const Convergence& other) {
    iterations += other.iterations;
    converged = converged && other.converged;
    return *this;
  }
};

template <class T>
struct Eigenpairs {
  Vector<double> values;  ///< In descending order.
  Matrix<T> vectors;      ///< As columns.
  double norm = 0;        ///< The largest magnitude among the eigenvalues that were seen.
  Convergence convergence;
};

namespace detail {

/// Whether a full decomposition costs less than iterating for `count` pairs.
inline bool dense_is_cheaper(Index size, Index count) { return size <= 200 + 6 * count; }

/// The top pairs of a matrix whose lower triangle is given.
template <class T>
Eigenpairs<T> dense_eigenpairs(Matrix<double> A, Index count, const Context& context) {
  const DenseEigen solver(std::move(A), context);
  return {solver.values().head(count),
          solver.vectors(count, context).cast<T>(),
          solver.values().cwiseAbs().maxCoeff(),
          {}};
}

/// The matrix of an operator.
template <class T>
Matrix<double> matrix_of(const Operator<T>& A) {
  require_memory(DenseEigen::bytes_needed(A.size), Message("A full decomposition of size ", A.size),
                 "Ask for fewer components.");
  if (A.whole) return A.whole();
  Matrix<double> matrix(A.size, A.size);
  for (Index j = 0; j < A.size; j += kDepthBlock) {
    const Index width = std::min(kDepthBlock, A.size - j);
    Matrix<T> unit = Matrix<T>::Zero(A.size, width);
    for (Index c = 0; c < width; ++c) unit(j + c, c) = 1;
    matrix.middleCols(j, width) = A.apply(unit).template cast<double>();
  }
  return matrix;
}

template <class T>
class BlockLanczos {
 public:
  BlockLanczos(const Operator<T>& A, Index count, Index width, const EigenOptions& options,
               const Context& context)
      : A_(A),
        count_(count),
        width_(width),
        capacity_(capacity(count, width)),
        tolerance_(options.tolerance.value_or(sizeof(T) == 4 ? 1e-5 : 1e-9)),
        floor_(options.floor.value_or(sizeof(T) == 4 ? 1e-7 : 1e-15)),
        noise_(options.noise),
        max_iterations_(options.max_iterations),
        context_(context),
        random_(options.seed),
        basis_(large_matrix<T>(A.size, capacity_)),
        projected_(Matrix<double>::Zero(capacity_, capacity_)) {}

  /// A longer basis saves restarts, and costs time in every orthogonalisation.
  static Index capacity(Index count, Index width) {
    return round_up(std::max(3 * count, count + 16 * width), width);
  }

  Eigenpairs<T> solve() {
    Matrix<T> block(A_.size, width_);
    for (Index j = 0; j < width_; ++j) randomize(block, j);
    orthonormalize(block, inner_products<T>(block, block, context_), 0);
    Index coupled_from = 0;
    for (int iteration = 1;; ++iteration) {
      const Index last = used_;
      basis_.middleCols(last, width_) = block;
      used_ += width_;
      block = scaled_product(block, iteration == 1);
      // In exact arithmetic the product lies along the last two blocks and the next one only.
      const Matrix<double> coupling = project_out(block, coupled_from);

      projected_.block(last, coupled_from, width_, used_ - coupled_from) = coupling.transpose();
      norm_ = std::max(norm_, coupling.cwiseAbs().maxCoeff());
      coupled_from = last;
      const Matrix<double> gram = inner_products<T>(block, block, context_);

      const bool full = used_ + width_ > capacity_;
      const bool exhausted = iteration >= max_iterations_ && used_ >= count_;
      std::optional<DenseEigen> ritz;
      if (full || exhausted || (used_ >= count_ && check_is_due(iteration))) {
        ritz.emplace(projected_.topLeftCorner(used_, used_), context_);
        norm_ = std::max(norm_, ritz->values().cwiseAbs().maxCoeff());
        const Matrix<double> wanted = ritz->vectors(count_, context_);
        const bool converged = residuals_are_small(ritz->values(), wanted, gram);
        if (converged || exhausted) {
          return {ritz->values().head(count_) / scale_,
                  combine(wanted),
                  norm_ / scale_,
                  {iteration, converged}};
        }
      }
      orthonormalize(block, gram, 10 * kEpsilon<T> * norm_);
      if (full) {
        restart(*ritz);
        coupled_from = 0;
      }
    }
  }

  /// A block finds at most as many copies of an eigenvalue as it has columns, so a run of that
  /// many equal values may be missing some, unless it reaches the end of the wanted ones.
  bool may_hide_copies(const Vector<double>& values) const {
    const auto equal = [&](Index a, Index b) {
      return scale_ * (values[a] - values[b]) <= 10 * allowed_residual(scale_ * values[a]);
    };
    for (Index k = 0; k + width_ < count_; ++k) {
      if (equal(k, k + width_ - 1) && !equal(k, count_ - 1)) return true;
    }
    return false;
  }

 private:
  /// Products are squared, so the first one sets a scale that brings them near 1.
  Matrix<T> scaled_product(const Matrix<T>& block, bool first) {
    Matrix<T> product = A_.apply(block);
    if (first) scale_ = unit_scale<T>(largest_magnitude(product.data(), product.size()));
    product *= scale_;
    return product;
  }

  double allowed_residual(double value) const {
    return std::max({scale_ * noise_, tolerance_ * std::abs(value), floor_ * norm_});
  }

  /// A check costs a dense solve, so a long basis is checked less often.
  bool check_is_due(int iteration) const { return iteration % (1 + used_ / 100) == 0; }

  /// The residual of a Ritz vector is the new block times that vector's last coefficients.
  bool residuals_are_small(const Vector<double>& values, const Matrix<double>& wanted,
                           const Matrix<double>& gram) const {
    for (Index k = 0; k < count_; ++k) {
      const Vector<double> tail = wanted.col(k).tail(width_);
      const double squared =
          tail.dot(gram.lazyProduct(tail).eval()) + kEpsilon<T> * gram.trace() * tail.squaredNorm();
      if (!(squared <= square(allowed_residual(values[k])))) return false;
    }
    return true;
  }

  Matrix<T> combine(const Matrix<double>& coefficients) const {
    const Matrix<T> factor = coefficients.cast<T>();
    return multiply<T>(basis_.leftCols(used_), factor, context_);
  }

  void restart(const DenseEigen& ritz) {
    const Index kept = round_up(count_ + (capacity_ - count_) / 4, width_);
    basis_.leftCols(kept) = combine(ritz.vectors(kept, context_));
    projected_.setZero();
    projected_.diagonal().head(kept) = ritz.values().head(kept);
    used_ = kept;
  }

  /// Removes the block's part along the basis from column `first` on, and returns that part.
  Matrix<double> project_out(Matrix<T>& block, Index first) const {
    return subtract_along<T>(block, basis_.middleCols(first, used_ - first), context_);
  }

  void randomize(Matrix<T>& block, Index column) {
    const double scale = std::sqrt(12 / double(A_.size));
    for (Index i = 0; i < A_.size; ++i) block(i, column) = T(scale * (random_.uniform() - 0.5));
  }

  /// Makes the block orthonormal and orthogonal to the basis. Directions shorter than `noise` mark
  /// a breakdown, and random ones replace them.
  void orthonormalize(Matrix<T>& block, Matrix<double> gram, double noise) {
    for (bool projected = false;; projected = true) {
      const Whitening axes(std::move(gram), kEpsilon<T>, square(noise), context_);
      const Vector<double>& lengths = axes.lengths;
      const Matrix<T> rounded = axes.factor.cast<T>();
      block = multiply<T>(block, rounded, context_);
      if (projected && lengths[width_ - 1] > 0.25) return;
      const double resolved = kEpsilon<T> * lengths[0];
      for (Index j = 0; j < width_; ++j) {
        if (std::max(lengths[j], resolved) <= square(noise)) randomize(block, j);
      }
      if (used_ > 0) project_out(block, 0);
      gram = inner_products<T>(block, block, context_);
      if (projected) {
        // What is still unresolved after a rescaling lies inside the span of the rest.
        for (Index j = 0; j < width_; ++j) {
          if (gram(j, j) < 1e-3) randomize(block, j);
        }
        if (used_ > 0) project_out(block, 0);
        gram = inner_products<T>(block, block, context_);
      }
      noise = 0;
    }
  }

  const Operator<T>& A_;
  Index count_, width_, capacity_, used_ = 0;
  double tolerance_, floor_, noise_, norm_ = 0;
  T scale_ = 1;
  int max_iterations_;
  const Context& context_;
  Random random_;
  Matrix<T> basis_;
  Matrix<double> projected_;  // The lower triangle of basisᵀ A basis.
};

/// The `count` algebraically largest eigenvalues of A, with their eigenvectors.
template <class T>
Eigenpairs<T> top_eigenpairs(const Operator<T>& A, Index count, const EigenOptions& options = {},
                             const Context& context = Context()) {
  require(count >= 1 && count <= A.size, "The number of eigenpairs must be between 1 and ", A.size,
          ", the size of the matrix, but is ", count, ".");
  using Lanczos = BlockLanczos<T>;
  // A row of the block fills a cache line, so each pass over A multiplies that many for free.
  for (Index width = 64 / sizeof(T);; width *= 2) {
    const Index capacity = Lanczos::capacity(count, width);
    if (dense_is_cheaper(A.size, count) || capacity + 2 * width > A.size) {
      return dense_eigenpairs<T>(matrix_of(A), count, context);
    }
    require_memory(
        double(A.size) * double(capacity + count) * sizeof(T) + DenseEigen::bytes_needed(capacity),
        Message("Finding ", count, " eigenvectors of size ", A.size), "Ask for fewer components.");
    Lanczos lanczos(A, count, width, options, context);
    Eigenpairs<T> pairs = lanczos.solve();
    if (!pairs.convergence.converged || !lanczos.may_hide_copies(pairs.values)) return pairs;
  }
}

}  // namespace detail

}  // namespace fastembed
