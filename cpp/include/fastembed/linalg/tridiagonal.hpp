// The eigenproblem of a symmetric tridiagonal matrix, by divide and conquer (Cuppen 1981).
//
// The matrix is two halves plus a term of rank one. In the halves' eigenvectors that is D + zzᵀ,
// so most of the work is a matrix product.
#pragma once

#include "../core/ranking.hpp"
#include "products.hpp"
#include "secular.hpp"

namespace fastembed::detail {

class TridiagonalEigen {
 public:
  TridiagonalEigen() = default;

  /// couplings[i] joins rows i and i + 1. Entries up to `negligible` may be taken for 0.
  TridiagonalEigen(Vector<double> diagonal, Vector<double> couplings, double negligible,
                   const Context& context)
      : n_(diagonal.size()), values_(std::move(diagonal)), basis_(large_matrix<double>(n_, n_)) {
    basis_.setZero();
    if (n_ <= kLargestUndivided) {
      iterate(couplings, negligible);
    } else {
      divide(couplings, negligible, context);
    }
    order_ = ascending_order(-values_);
  }

  /// The k-th largest.
  double value(Index k) const { return values_[order_[k]]; }

  /// Writes the eigenvectors of the largest eigenvalues, one in each row of `out`.
  void write_vectors(Span<double> out, const Context& context) const {
    std::vector<Index> root_of(n_, -1), merged;
    for (std::size_t k = 0; k < coupled_.size(); ++k) root_of[coupled_[k]] = Index(k);
    for (Index k = 0; k < out.rows(); ++k) {
      if (root_of[order_[k]] >= 0) {
        merged.push_back(k);
      } else {
        out.row(k) = basis_.row(order_[k]);
      }
    }
    if (merged.empty()) return;
    parallel_for(context, Index(merged.size()), kRowBlock, [&](Index begin, Index end) {
      Matrix<double> factors(end - begin, Index(by_half_.size())), product(end - begin, n_);
      Vector<double> vector;
      for (Index k = begin; k < end; ++k) {
        secular_.write_vector(root_of[order_[merged[k]]], vector);
        for (Index c = 0; c < factors.cols(); ++c) factors(k - begin, c) = vector[by_half_[c]];
      }
      multiply_into<double>(product.leftCols(upper_.cols()), factors.leftCols(upper_.depth()),
                            upper_);
      multiply_into<double>(product.rightCols(lower_.cols()), factors.rightCols(lower_.depth()),
                            lower_);
      for (Index k = begin; k < end; ++k) out.row(merged[k]) = product.row(k - begin);
    });
  }

 private:
  static constexpr Index kLargestUndivided = 32;
  /// The squares of shorter lengths lose digits to underflow.
  static constexpr double kShortest = 1e-140;
  /// Where a row of the basis is not zero.
  enum Half { kUpper, kBoth, kLower };

  void rotate_basis(Index i, Index j, double c, double s) {
    double *a = &basis_(i, 0), *b = &basis_(j, 0);
    for (Index k = 0; k < n_; ++k) {
      const double x = a[k], y = b[k];
      a[k] = c * x - s * y, b[k] = s * x + c * y;
    }
  }

  /// Implicit QL with Wilkinson's shift (Golub and Van Loan, section 8.3).
  void iterate(Vector<double>& e, double negligible) {
    Vector<double>& d = values_;
    basis_.diagonal().setOnes();
    for (Index top = 0; top < n_;) {
      Index bottom = top;
      while (bottom + 1 < n_ && std::abs(e[bottom]) > negligible) ++bottom;
      if (bottom == top) {
        ++top;
        continue;
      }
      const double half_gap = (d[top + 1] - d[top]) / 2;
      const double shift =
          d[top] -
          square(e[top]) /
              (half_gap + std::copysign(std::sqrt(square(half_gap) + square(e[top])), half_gap));
      // Each rotation folds `bulge` into `pivot`, which moves the bulge one row up.
      double pivot = d[bottom] - shift, bulge = e[bottom - 1], coupling = e[bottom - 1];
      for (Index i = bottom - 1; i >= top; --i) {
        const double length = std::sqrt(square(pivot) + square(bulge));
        const bool turns = length > kShortest;
        const double c = turns ? pivot / length : 1, s = turns ? bulge / length : 0;
        if (i + 1 < bottom) e[i + 1] = c * pivot + s * bulge;
        const double mixed = (d[i] - d[i + 1]) * s + 2 * c * coupling;
        d[i + 1] += s * mixed;
        d[i] -= s * mixed;
        pivot = c * mixed - coupling;
        if (i > top) {
          bulge = s * e[i - 1];
          coupling = c * e[i - 1];
        }
        rotate_basis(i, i + 1, c, s);
      }
      e[top] = pivot;
      e[bottom] = 0;
    }
  }

  void divide(const Vector<double>& couplings, double negligible, const Context& context) {
    const Index half = n_ / 2;
    const double link = couplings[half - 1], root = std::sqrt(std::abs(link));
    values_.segment(half - 1, 2).array() -= std::abs(link);
    for (const Index first : {Index(0), half}) {
      const Index size = first ? n_ - half : half;
      const TridiagonalEigen part(values_.segment(first, size), couplings.segment(first, size),
                                  negligible, context);
      part.write_vectors(basis_.block(first, first, size, size), context);
      for (Index k = 0; k < size; ++k) values_[first + k] = part.value(k);
    }
    Vector<double> z = root * basis_.col(half - 1) + std::copysign(root, link) * basis_.col(half);
    std::vector<Half> halves(n_, kLower);
    std::fill_n(halves.begin(), half, kUpper);
    deflate(z, halves, negligible);

    const Index count = Index(coupled_.size());
    Vector<double> poles(count), coupled_z(count), sides(count);
    for (Index k = 0; k < count; ++k) {
      poles[k] = values_[coupled_[k]], coupled_z[k] = z[coupled_[k]];
      sides[k] = halves[coupled_[k]];
    }
    secular_ = SecularEquation(std::move(poles), coupled_z, context);
    for (Index k = 0; k < count; ++k) values_[coupled_[k]] = secular_.value(k);

    by_half_ = ascending_order(sides);
    const auto gather = [&](Half absent, Index first, Index size, Panels<double>& panels) {
      std::vector<Index> rows;
      for (const Index k : by_half_) {
        if (halves[coupled_[k]] != absent) rows.push_back(coupled_[k]);
      }
      panels.assign(take_rows<double>(basis_.middleCols(first, size), rows));
    };
    gather(kLower, 0, half, upper_);
    gather(kUpper, half, n_ - half, lower_);
  }

  /// A row of the basis is already an eigenvector if its z is negligible. Of two rows with nearly
  /// equal values, a rotation makes one so. The others are listed in `coupled_`.
  void deflate(Vector<double>& z, std::vector<Half>& halves, double negligible) {
    const double norm = z.norm();
    for (const Index j : ascending_order(values_)) {
      if (std::abs(z[j]) * norm <= negligible) continue;
      if (!coupled_.empty()) {
        const Index i = coupled_.back();
        const double length = std::sqrt(square(z[i]) + square(z[j]));
        const double c = z[j] / length, s = z[i] / length, gap = values_[j] - values_[i];
        if (std::abs(gap * c * s) <= negligible) {
          rotate_basis(i, j, c, s);
          values_[i] += s * s * gap, values_[j] -= s * s * gap;
          z[j] = length;
          if (halves[i] != halves[j]) halves[j] = kBoth;
          coupled_.pop_back();
        }
      }
      coupled_.push_back(j);
    }
  }

  Index n_ = 0;
  Vector<double> values_;  // One for each row of the basis.
  Matrix<double> basis_;   // Its rows are eigenvectors, but for those that are coupled.
  std::vector<Index> order_, coupled_;
  SecularEquation secular_;
  // The coupled rows without their zero halves, in the order of by_half_.
  std::vector<Index> by_half_;
  Panels<double> upper_, lower_;
};

}  // namespace fastembed::detail
