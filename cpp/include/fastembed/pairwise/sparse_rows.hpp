// Distances and kernels between sparse rows, at a cost that follows the stored cells.
#pragma once

#include "../linalg/sparse.hpp"
#include "kernels.hpp"

namespace fastembed {

/// Refers to X and copies Y. Sums are in double, whatever T is.
template <class T>
class SparseRowPairs final : public Pairwise<T> {
 public:
  static bool supports(Metric metric) {
    return metric.kind == MetricKind::kEuclidean || metric.kind == MetricKind::kSquaredEuclidean ||
           metric.kind == MetricKind::kManhattan || metric.kind == MetricKind::kCosine;
  }

  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, Metric metric,
                 const Context& context = Context())
      : SparseRowPairs(X, Y, metric.kind, std::nullopt, context) {
    require(supports(metric), "This metric needs dense rows.");
  }

  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, Kernel kernel,
                 const Context& context = Context())
      : SparseRowPairs(X, Y,
                       kernel.kind == KernelKind::kLaplacian ? MetricKind::kManhattan
                                                             : MetricKind::kSquaredEuclidean,
                       kernel, context) {}

  void fill(Index row, Index col, Span<T> tile) const override {
    Vector<double> shared(tile.cols());
    for (Index i = row; i < row + tile.rows(); ++i) {
      shared.setZero();
      for (Index e = X_.offsets[i]; e < X_.offsets[i + 1]; ++e) {
        const double x = scale_ * X_.values[e];
        const PointId* const rows = columns_.columns.data();
        const PointId* end = rows + columns_.offsets[X_.columns[e] + 1];
        for (const PointId* j = std::lower_bound(rows + columns_.offsets[X_.columns[e]], end, col);
             j < end && *j < col + tile.cols(); ++j) {
          const double y = scale_ * columns_.values[j - rows];
          shared[*j - col] +=
              manhattan() ? (std::abs(x) + std::abs(y) - std::abs(x - y)) / 2 : x * y;
        }
      }
      for (Index j = 0; j < tile.cols(); ++j)
        tile(i - row, j) = T(combine(x_sizes_[i], y_sizes_[col + j], shared[j]));
    }
    if (kernel_) kernel_->apply(tile);
  }

 private:
  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, MetricKind kind,
                 std::optional<Kernel> kernel, const Context& context)
      : Pairwise<T>(X.rows, Y.rows),
        X_(X),
        columns_(transpose(Y, context)),
        kind_(kind),
        kernel_(kernel) {
    require(X.cols == Y.cols, "X has ", X.cols, " columns and Y has ", Y.cols,
            ". They need the same ones.");
    const double largest = require_finite(X, "X", context);
    scale_ = unit_scale<double>(std::max<double>(largest, require_finite(Y, "Y", context)), 100);
    x_sizes_ = sizes(X), y_sizes_ = sizes(Y);
  }

  bool manhattan() const { return kind_ == MetricKind::kManhattan; }

  /// What each row shares with itself.
  Vector<double> sizes(const SparseView<T>& rows) const {
    Vector<double> result = Vector<double>::Zero(rows.rows);
    for (Index i = 0; i < rows.rows; ++i) {
      for (Index e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        const double x = scale_ * rows.values[e];
        result[i] += manhattan() ? std::abs(x) : x * x;
      }
    }
    return result;
  }

  double combine(double a, double b, double shared) const {
    const auto cosine = [=] { return a > 0 && b > 0 ? shared / std::sqrt(a * b) : 0; };
    if (kernel_ && kernel_->kind == KernelKind::kCosine) return cosine();
    if (kernel_ && !kernel_->from_distance()) return shared / scale_ / scale_;
    if (kind_ == MetricKind::kCosine) return a + b > 0 ? std::max(0.0, 1 - cosine()) : 0;
    const double sum = std::max(0.0, a + b - 2 * shared);
    if (kind_ == MetricKind::kEuclidean) return std::sqrt(sum) / scale_;
    return manhattan() ? sum / scale_ : sum / scale_ / scale_;
  }

  SparseView<T> X_;
  SparseMatrix<T> columns_;
  MetricKind kind_;
  std::optional<Kernel> kernel_;
  double scale_ = 1;
  Vector<double> x_sizes_, y_sizes_;
};

}  // namespace fastembed
