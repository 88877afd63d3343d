// Distances and kernels between sparse rows, at a cost that follows the stored cells.
#pragma once

#include "../core/medians.hpp"
#include "../linalg/sparse.hpp"
#include "kernels.hpp"

namespace fastembed {

/// Refers to X and copies Y. Sums are in double, whatever T is. The linear kernel is taken in the
/// frame that KernelValues describes.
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
                       kernel, context) {
    kernel.check();
    if (kernel.kind == KernelKind::kLinear) center_on_medians(Y, context);
  }

  double unit() const override { return unit_; }

  void fill(Index row, Index col, Span<T> tile) const override {
    Vector<double> shared(tile.cols());
    Cells cells;
    for (Index i = row; i < row + tile.rows(); ++i) {
      read_row(X_, i, cells);
      shared.setZero();
      for (const auto& [column, x] : cells) {
        const PointId* const rows = columns_.columns.data();
        const PointId* end = rows + columns_.offsets[column + 1];
        for (const PointId* j = std::lower_bound(rows + columns_.offsets[column], end, col);
             j < end && *j < col + tile.cols(); ++j) {
          const double y = scale_ * columns_.values[j - rows];
          shared[*j - col] +=
              manhattan() ? (std::abs(x) + std::abs(y) - std::abs(x - y)) / 2 : x * y;
        }
      }
      for (Index j = 0; j < tile.cols(); ++j)
        tile(i - row, j) = T(combine(cells, x_sizes_[i], col + j, shared[j]));
    }
    if (kernel_) kernel_->apply(tile);
  }

 private:
  /// Columns in ascending order, with their scaled values.
  using Cells = std::vector<std::pair<PointId, double>>;

  /// A distance below this share of its rows' sizes has lost too many digits to cancellation.
  static constexpr double kCancelled = 1e-5;

  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, MetricKind kind,
                 std::optional<Kernel> kernel, const Context& context)
      : Pairwise<T>(X.rows, Y.rows),
        X_(X),
        columns_(transpose(Y, context)),
        rows_(transpose(columns_.view(), context)),
        kind_(kind),
        kernel_(kernel) {
    require(X.cols == Y.cols && Y.rows > 0, "X has ", X.cols, " columns and Y has ", Y.cols,
            ". They need the same ones, and cannot be empty.");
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

  /// Only a column that is mostly stored has a median other than 0, so Y stays sparse.
  void center_on_medians(const SparseView<T>& Y, const Context& context) {
    for (Index c = 0; c < Y.cols; ++c) {
      if (2 * (columns_.offsets[c + 1] - columns_.offsets[c]) < std::min(Y.rows, kMedianRows))
        continue;
      const T middle =
          sample_median<T>(Y.rows, [&](Index i) { return cell_at(columns_.view(), c, i); });
      if (middle != 0) origin_.emplace_back(PointId(c), scale_ * middle);
    }
    SparseMatrix<T> centered{Y.rows, Y.cols, {0}, {}, {}};
    Cells cells;
    double reach = 0;
    for (Index i = 0; i < Y.rows; ++i) {
      read_row(Y, i, cells);
      for (const auto& [column, y] : cells) {
        centered.columns.push_back(column), centered.values.push_back(T(y / scale_));
        reach = std::max(reach, std::abs(y / scale_));
      }
      centered.offsets.push_back(std::int64_t(centered.values.size()));
    }
    columns_ = transpose(centered.view(), context);
    unit_ = 1 / double(unit_scale<T>(reach));
  }

  /// Relative to the origin, whose columns come last where the row lacks them.
  void read_row(const SparseView<T>& X, Index i, Cells& cells) const {
    cells.clear();
    for (Index e = X.offsets[i]; e < X.offsets[i + 1]; ++e)
      cells.emplace_back(X.columns[e], scale_ * X.values[e]);
    if (!std::is_sorted(cells.begin(), cells.end())) std::sort(cells.begin(), cells.end());
    const std::size_t stored = cells.size();
    std::size_t at = 0;
    for (const auto& [column, middle] : origin_) {
      while (at < stored && cells[at].first < column) ++at;
      if (at < stored && cells[at].first == column) {
        cells[at].second -= middle;
      } else {
        cells.emplace_back(column, -middle);
      }
    }
  }

  /// The size of a x - b y, where y is row j of Y, cell by cell.
  double size_of_difference(const Cells& x, double a, Index j, double b) const {
    double size = 0;
    auto cell = x.begin();
    for (Index e = rows_.offsets[j], end = rows_.offsets[j + 1]; cell != x.end() || e < end;) {
      const bool in_x = cell != x.end() && (e == end || cell->first <= rows_.columns[e]),
                 in_y = e < end && (cell == x.end() || rows_.columns[e] <= cell->first);
      const double from_x = in_x ? a * cell++->second : 0,
                   from_y = in_y ? b * (scale_ * rows_.values[e++]) : 0;
      if (from_x != from_y)
        size += manhattan() ? std::abs(from_x - from_y) : square(from_x - from_y);
    }
    return size;
  }

  double combine(const Cells& x, double a, Index j, double shared) const {
    const double b = y_sizes_[j];
    const auto cosine = [=] { return a > 0 && b > 0 ? shared / std::sqrt(a * b) : 0; };
    if (kernel_ && kernel_->kind == KernelKind::kCosine) return cosine();
    if (kernel_ && !kernel_->from_distance()) return shared / (scale_ * unit_) / (scale_ * unit_);
    if (kind_ == MetricKind::kCosine) {
      if (a + b == 0) return 0;
      const double distance = 1 - cosine();
      return distance > kCancelled
                 ? distance
                 : size_of_difference(x, 1 / std::sqrt(a), j, 1 / std::sqrt(b)) / 2;
    }
    double sum = a + b - 2 * shared;
    if (sum < kCancelled * (a + b)) sum = size_of_difference(x, 1, j, 1);
    if (kind_ == MetricKind::kEuclidean) return std::sqrt(sum) / scale_;
    return manhattan() ? sum / scale_ : sum / scale_ / scale_;
  }

  SparseView<T> X_;
  SparseMatrix<T> columns_, rows_;  // Of Y.
  Cells origin_;
  MetricKind kind_;
  std::optional<Kernel> kernel_;
  double scale_ = 1, unit_ = 1;
  Vector<double> x_sizes_, y_sizes_;
};

}  // namespace fastembed
