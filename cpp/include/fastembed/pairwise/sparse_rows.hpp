// Distances and kernels between sparse rows, at a cost that follows the stored cells.
#pragma once

#include "../core/medians.hpp"
#include "../linalg/sparse.hpp"
#include "kernels.hpp"
#include "sparse_metric.hpp"

namespace fastembed {

namespace detail {

/// Refers to X and copies Y. Sums are in double, whatever T is.
///
/// Where a shift changes nothing, rows are taken about the medians of Y, so that an offset cannot
/// cancel. Only a column that is mostly stored has a median other than 0, so they stay sparse. For
/// the linear kernel, this is the frame that KernelValues describes.
template <class T>
class SparseRowPairs final : public Pairwise<T> {
 public:
  /// Bray-Curtis also needs rows without negative values.
  static bool supports(Metric metric) { return column_sum_of(metric.kind).has_value(); }

  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, Metric metric,
                 const Context& context = Context())
      : SparseRowPairs(X, Y, metric.kind, std::nullopt, context) {
    require(metric.kind != MetricKind::kBrayCurtis || !(has_negative(X) || has_negative(Y)),
            "Bray-Curtis takes no negative values in sparse rows.");
  }

  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, Kernel kernel,
                 const Context& context = Context())
      : SparseRowPairs(X, Y,
                       kernel.kind == KernelKind::kLaplacian ? MetricKind::kManhattan
                                                             : MetricKind::kSquaredEuclidean,
                       kernel, context) {
    kernel.check();
  }

  double unit() const override { return unit_; }

  void fill(Index row, Index col, Span<T> tile) const override {
    Vector<double> shared(tile.cols());
    Cells centered;
    with_terms(sum_, [&](auto terms) {
      for (Index i = row; i < row + tile.rows(); ++i) {
        center(X_, i, centered);
        shared.setZero();
        for (const auto& [column, x] : centered) {
          const PointId* const rows = columns_.columns.data();
          const PointId* end = rows + columns_.offsets[column + 1];
          for (const PointId* j = std::lower_bound(rows + columns_.offsets[column], end, col);
               j < end && *j < col + tile.cols(); ++j)
            shared[*j - col] += terms.overlap(x, columns_.values[j - rows]);
        }
        for (Index j = 0; j < tile.cols(); ++j)
          tile(i - row, j) = T(combine(i, col + j, shared[j]));
      }
    });
    if (kernel_) kernel_->apply(tile);
  }

  /// A distance comes cell by cell, from the two rows alone.
  T at(Index row, Index col) const override {
    if (kernel_) return Pairwise<T>::at(row, col);
    const double a = own_sizes_[row], b = sizes_[col];
    if (kind_ != MetricKind::kCosine) return T(finish(sum_of_differences(row, 1, col, 1), a + b));
    if (a == 0 || b == 0) return a != b;
    const double half = sum_of_differences(row, 1 / std::sqrt(a), col, 1 / std::sqrt(b)) / 2;
    // Rows that share nothing must tie.
    return std::abs(half - 1) < 1e-14 ? 1 : T(half);
  }

 private:
  /// Columns with their scaled values.
  using Cells = std::vector<std::pair<PointId, double>>;

  /// A distance below this share of its rows' sizes has lost too many digits to cancellation.
  static constexpr double kCancelled = sizeof(T) == 4 ? 1e-8 : 1e-6;

  SparseRowPairs(const SparseView<T>& X, const SparseView<T>& Y, MetricKind kind,
                 std::optional<Kernel> kernel, const Context& context)
      : Pairwise<T>(X.rows, Y.rows), X_(X), kind_(kind), kernel_(kernel) {
    require(column_sum_of(kind).has_value(), "This metric needs dense rows.");
    sum_ = *column_sum_of(kind);
    require(X.cols == Y.cols && Y.rows > 0, "X has ", X.cols, " columns and Y has ", Y.cols,
            ". They need the same ones, and cannot be empty.");
    const double largest = require_finite(X, "X", context);
    scale_ = unit_scale<double>(std::max<double>(largest, require_finite(Y, "Y", context)), 100);
    if (!has_sorted_rows(X)) {
      sorted_ = std::make_shared<SparseMatrix<T>>(with_sorted_rows(X, context));
      X_ = sorted_->view();
    }
    rows_ = with_sorted_rows(Y, context);
    require_distinct_columns(X_), require_distinct_columns(rows_.view());
    const SparseMatrix<T> by_column = transpose(Y, context);
    const bool linear = kernel && kernel->kind == KernelKind::kLinear;
    const bool shifts = kernel
                            ? linear || kernel->from_distance()
                            : Metric{kind}.squares_differences() || kind == MetricKind::kManhattan;
    center_columns(by_column.view(), shifts, context);
    own_sizes_ = sizes_of(X_, context);
    sizes_ = sizes_of(rows_.view(), context);
    if (linear) {
      const double largest_centered =
          largest_magnitude(columns_.values.data(), columns_.offsets.back());
      unit_ = 1 / double(unit_scale<T>(largest_centered / scale_));
    }
  }

  /// Finds the origin, which is 0 unless the metric `shifts`, and takes Y's columns about it.
  void center_columns(const SparseView<T>& by_column, bool shifts, const Context& context) {
    const Index rows = by_column.cols;
    columns_ = {by_column.rows, rows, {0}, {}, {}};
    columns_.columns.reserve(by_column.offsets[by_column.rows]);
    columns_.values.reserve(by_column.offsets[by_column.rows]);
    for (Index c = 0; c < by_column.rows; ++c) {
      const Index first = by_column.offsets[c], last = by_column.offsets[c + 1];
      const T middle =
          shifts && 2 * (last - first) >= std::min(rows, kMedianRows)
              ? sample_median<T>(rows, [&](Index i) { return cell_at(by_column, c, i); })
              : 0;
      if (middle != 0) {
        origin_.emplace_back(PointId(c), scale_ * middle);
        for (Index i = 0; i < rows; ++i) columns_.add(i, -scale_ * middle);
        double* const whole = &columns_.values[columns_.offsets[c]];
        for (Index e = first; e < last; ++e)
          whole[by_column.columns[e]] += scale_ * by_column.values[e];
      } else {
        for (Index e = first; e < last; ++e)
          columns_.add(by_column.columns[e], scale_ * by_column.values[e]);
      }
      columns_.end_row();
      if (c % 1024 == 0 || last - first > 1024) context.poll();
    }
  }

  /// Row i, scaled and about the origin.
  void center(const SparseView<T>& X, Index i, Cells& centered) const {
    centered.clear();
    for (Index e = X.offsets[i]; e < X.offsets[i + 1]; ++e)
      centered.emplace_back(X.columns[e], scale_ * X.values[e]);
    const std::size_t stored = centered.size();
    std::size_t at = 0;
    for (const auto& [column, middle] : origin_) {
      while (at < stored && centered[at].first < column) ++at;
      if (at < stored && centered[at].first == column) {
        centered[at].second -= middle;
      } else {
        centered.emplace_back(column, -middle);
      }
    }
  }

  Vector<double> sizes_of(const SparseView<T>& X, const Context& context) const {
    Vector<double> sizes = Vector<double>::Zero(X.rows);
    parallel_for(context, X.rows, sparse_chunk(X, 8), [&](Index begin, Index end) {
      Cells centered;
      with_terms(sum_, [&](auto terms) {
        for (Index i = begin; i < end; ++i) {
          center(X, i, centered);
          for (const auto& cell : centered) sizes[i] += terms.size(cell.second);
        }
      });
    });
    return sizes;
  }

  /// Over the columns of a times row i of X and b times row j of Y.
  double sum_of_differences(Index i, double a, Index j, double b) const {
    return with_terms(sum_, [&](auto terms) {
      double sum = 0;
      Index x = X_.offsets[i], y = rows_.offsets[j];
      const Index x_end = X_.offsets[i + 1], y_end = rows_.offsets[j + 1];
      const auto from_x = [&] { return scale_ * X_.values[x] * a; };
      const auto from_y = [&] { return scale_ * rows_.values[y] * b; };
      while (x < x_end && y < y_end) {
        // Without branches, since which row comes next cannot be predicted.
        const bool in_x = X_.columns[x] <= rows_.columns[y],
                   in_y = rows_.columns[y] <= X_.columns[x];
        sum += terms.difference(from_x() * in_x, from_y() * in_y);
        x += in_x;
        y += in_y;
      }
      for (; x < x_end; ++x) sum += terms.size(from_x());
      for (; y < y_end; ++y) sum += terms.size(from_y());
      return sum;
    });
  }

  double finish(double sum, double sizes) const {
    return distance_from_sum(kind_, sum, sizes, scale_, X_.cols);
  }

  double combine(Index i, Index j, double shared) const {
    const double a = own_sizes_[i], b = sizes_[j];
    const auto cosine = [=] { return a > 0 && b > 0 ? shared / std::sqrt(a * b) : 0; };
    if (kernel_ && kernel_->kind == KernelKind::kCosine) return cosine();
    if (kernel_ && !kernel_->from_distance()) return shared / (scale_ * unit_) / (scale_ * unit_);
    if (kind_ == MetricKind::kCosine) {
      const double distance = 1 - cosine();
      return distance > kCancelled && a + b > 0 ? distance : at(i, j);
    }
    const double sum = a + b - 2 * shared;
    return finish(sum < kCancelled * (a + b) ? sum_of_differences(i, 1, j, 1) : sum, a + b);
  }

  SparseView<T> X_;
  std::shared_ptr<const SparseMatrix<T>> sorted_;  // X, if its columns came in another order.
  MetricKind kind_;
  ColumnSum sum_;
  std::optional<Kernel> kernel_;
  double scale_ = 1, unit_ = 1;
  Cells origin_;

  // Y as it was given, and then scaled and about the origin.
  SparseMatrix<T> rows_;
  SparseMatrix<double> columns_;
  Vector<double> sizes_, own_sizes_;  // Of Y and of X.
};

}  // namespace detail

using detail::SparseRowPairs;

}  // namespace fastembed
