// A short summary of wide rows, from which their distances can be estimated.
#pragma once

#include "../linalg/whitening.hpp"
#include "cells.hpp"

namespace fastembed::detail {

/// An orthonormal basis for the columns. Those that add nothing become zero.
inline Matrix<float> orthonormal_columns(const Matrix<float>& block, const Context& context) {
  const Whitening axes(inner_products<float>(block, block, context), kEpsilon<float>, 0, context);
  Matrix<float> factor = axes.factor.cast<float>();
  factor.rightCols(block.cols() - axes.resolved).setZero();
  return multiply<float>(block, factor, context);
}

/// A row's sketch is its coordinates along about the leading principal axes, and then its
/// remainder: the length of what those leave out.
template <class T>
class Sketcher {
 public:
  static constexpr Index kWidth = 128;

  /// `scale` brings X into a range that can be squared.
  Sketcher(const View<T>& X, T scale, std::uint64_t seed, const Context& context)
      : scale_(scale), center_(scale * sample_medians(X)) {
    // A few rounds of subspace iteration on a sample find the axes well enough.
    const std::vector<Index> rows = Random(seed).sample(X.rows(), 32 * kWidth);
    Matrix<float> sample(Index(rows.size()), X.cols()), axes(X.cols(), kWidth - 1);
    for (Index s = 0; s < sample.rows(); ++s) load(X.row(rows[s]).data(), &sample(s, 0));
    for (Index a = 0; a < axes.cols(); ++a)
      axes.col(a) = sample.row(a * sample.rows() / kWidth).transpose();
    for (int round = 0; round < 2; ++round) {
      const Matrix<float> scores =
          multiply<float>(sample, orthonormal_columns(axes, context), context);
      axes = multiply<float>(sample.transpose(), orthonormal_columns(scores, context), context);
    }
    axes_.assign(orthonormal_columns(axes, context));
  }

  Matrix<float> operator()(const View<T>& X, const Context& context) const {
    Matrix<float> sketch = large_matrix<float>(X.rows(), kWidth);
    parallel_for(
        context, X.rows(), kRowBlock, [&] { return Matrix<float>(kRowBlock, X.cols()); },
        [&](Index begin, Index end, Matrix<float>& block) {
          for (Index i = begin; i < end; ++i) load(X.row(i).data(), &block(i - begin, 0));
          multiply_into<float>(sketch.middleRows(begin, end - begin), block.topRows(end - begin),
                               axes_);
          for (Index i = begin; i < end; ++i) {
            const float rest = squared_length(&block(i - begin, 0), X.cols()) -
                               squared_length(&sketch(i, 0), kWidth - 1);
            sketch(i, kWidth - 1) = std::sqrt(std::max(rest, 0.0f));
          }
        });
    return sketch;
  }

 private:
  /// Unlike Eigen's, its rounding does not depend on where a row lies in its batch.
  static float squared_length(const float* values, Index count) {
    Floats sum(0);
    for_each_pack<float>(
        count, [&](Index j, Index lanes) { sum += square(Floats::load_first(values + j, lanes)); });
    return sum.sum();
  }

  void load(const T* row, float* out) const {
    for (Index j = 0; j < center_.size(); ++j) out[j] = float(scale_ * row[j] - center_[j]);
  }

  T scale_;
  Vector<T> center_;
  Panels<float> axes_;
};

}  // namespace fastembed::detail
