// A table of people by items, as known pairs between the points of one map: people first.
#pragma once

#include "../core/groups.hpp"
#include "../linalg/dense_eigen.hpp"
#include "../linalg/products.hpp"
#include "transformation.hpp"
#include "weight_graph.hpp"

namespace fastembed::detail::stress {

/// The cells fall into runs that each have their own disparities: one run, or one per row. A run's
/// δ are put in a standard form that keeps just what the level reads, so nothing else can affect
/// the fit: ranks or values, from 0 unless the level is ratio, with a mean square of 1.
class Preferences {
 public:
  /// NaN or a weight of 0 marks a missing cell. Without weights, `weights` is empty.
  Preferences(const Matrix<double>& table, const Matrix<double>& weights, Level level,
              bool conditional, const Context& context)
      : people(table.rows()), items(table.cols()) {
    require(people >= 2 && items >= 2, "Unfolding needs at least 2 rows and 2 columns, but has ",
            people, " and ", items, ".");
    require(weights.size() == 0 || (weights.rows() == people && weights.cols() == items),
            "The weights have shape (", weights.rows(), ", ", weights.cols(), "), but need (",
            people, ", ", items, "): one for each cell.");
    constexpr double kBytesPerCell = 160;
    require_memory(kBytesPerCell * double(table.size()),
                   Message("Unfolding ", table.size(), " cells"), "Fit a sample of the rows.");
    read(table, weights, level, context);
    require_linked();
    runs = {0, offsets_.back()};
    if (conditional) runs.assign(offsets_.begin(), offsets_.begin() + people + 1);
    for (Index r = 0; r + 1 < Index(runs.size()); ++r) {
      const bool varies = standardize(runs[r], runs[r + 1], level, context);
      require(varies || !conditional, "Row ", Row{r}, kCountedFromZero,
              " has only one value, so it says nothing about where it lies. Leave it out.");
      require(varies, "All known cells have the same value, so there is nothing to map.");
    }
    const Index n = people + items;
    pairs.emplace(SparseView<double>{n, n, offsets_.data(), columns_.data(), deltas_.data()},
                  weights_.data(), context);
    list.emplace(*pairs, false, context);
    for (Index e = 0; e < list->size(); ++e) list->deltas(e) /= pairs->scale();
    if (level != Level::kRatio) list->sort(runs, context);
  }
  Preferences(const Preferences&) = delete;

  Index run_count() const { return Index(runs.size()) - 1; }
  PairRun run(Index r, Criterion criterion) const {
    return {&list->deltas(runs[r]), &list->weights(runs[r]), runs[r + 1] - runs[r], criterion};
  }

  /// As for Stopping, where the loss is Σ w times the normalised stress. It has no bound unless
  /// there are far points.
  double ordinary_loss() const {
    if (!pairs->has_far_points()) return kInfinity<double>;
    return list->weights.sum() * square(pairs->short_length() / pairs->scale());
  }

  /// Classical scaling of a rectangle (Schönemann 1970). The doubly centred -δ² / 2 are the inner
  /// products of people and items, and its singular vectors give both up to a linear map. Cells
  /// above `longest` count as missing.
  Matrix<double> singular_start(Index axes, const Context& context,
                                double longest = kInfinity<double>) const {
    Matrix<double> products = centered_squares(longest);
    const bool tall = people >= items;
    if (!tall) products.transposeInPlace();
    require_memory(DenseEigen::bytes_needed(products.cols()), "The start of this unfolding",
                   "Give a start in ", Option{"init"}, ".");
    const Index count = std::min(axes, products.cols());
    const DenseEigen eigen(multiply<double>(products.transpose(), products, context), context);
    Matrix<double> few = eigen.vectors(count, context);
    Matrix<double> many = multiply<double>(products, few, context);
    // On each axis, people and items get the same variance.
    const double ratio = std::sqrt(double(few.rows()) / double(many.rows()));
    for (Index k = 0; k < count; ++k) {
      const double factor = std::sqrt(many.col(k).norm() * ratio);
      few.col(k) *= factor, many.col(k) *= factor > 0 ? 1 / factor : 0;
    }
    Matrix<double> start = Matrix<double>::Zero(people + items, axes);
    start.topLeftCorner(people, count) = tall ? many : few;
    start.bottomLeftCorner(items, count) = tall ? few : many;
    return start;
  }

  /// The same for the ordinary cells. A point that has only far cells then goes out to their mean,
  /// on the side to which they fall.
  Matrix<double> start_without_far_cells(Index axes, const Context& context) const {
    constexpr double kFar = 10;
    const double longest = kFar * pairs->quantile(0.5) / pairs->scale();
    const Matrix<double> inner = singular_start(axes, context, longest);
    Vector<double> sums = Vector<double>::Zero(people + items), counts = sums;
    std::vector<bool> ordinary(people + items, false);
    for_each_end([&](Index point, Index, double delta) {
      sums[point] += delta, ++counts[point];
      if (delta <= longest) ordinary[point] = true;
    });
    Matrix<double> start = inner;
    for_each_end([&](Index point, Index other, double delta) {
      if (ordinary[point]) return;
      start.row(point) -= (delta - sums[point] / counts[point]) * inner.row(other);
    });
    for (Index point = 0; point < people + items; ++point) {
      if (ordinary[point]) continue;
      if (start.row(point).norm() == 0) start(point, axes - 1) = 1;
      start.row(point) *= sums[point] / counts[point] / start.row(point).norm();
    }
    return start;
  }

  const Index people, items;
  std::vector<Index> runs;  ///< Where each starts in the list, and where the last ends.
  std::optional<KnownPairs> pairs;
  std::optional<PairList> list;  ///< Its δ are not scaled. Each run is sorted, if order matters.

 private:
  void read(const Matrix<double>& table, const Matrix<double>& weights, Level level,
            const Context& context) {
    offsets_.push_back(0);
    for (Index i = 0; i < people; ++i) {
      for (Index j = 0; j < items; ++j) {
        const double delta = table(i, j), weight = weights.size() ? weights(i, j) : 1;
        if (std::isnan(delta)) continue;
        require_pair_weight(weight, i, j);
        if (weight == 0) continue;
        require_finite_cell(delta, "The table", i, j);
        require(delta >= 0 || level != Level::kRatio, "The cell at row ", Row{i}, ", column ",
                Column{j}, kCountedFromZero, " is ", delta,
                ", but a distance cannot be negative. Use the interval or ordinal ",
                Option{"level"}, ".");
        columns_.push_back(PointId(people + j));
        deltas_.push_back(delta), weights_.push_back(weight);
      }
      offsets_.push_back(std::int64_t(deltas_.size()));
      context.poll();
    }
    offsets_.resize(people + items + 1, offsets_.back());
    const double scale = unit_scale<double>(largest_magnitude(weights_.data(), offsets_.back()));
    for (double& weight : weights_) weight = std::max(scale * weight, kLightestWeight);
  }

  void require_linked() const {
    DisjointSets groups(people + items);
    for (Index i = 0; i < people; ++i) {
      require(offsets_[i + 1] > offsets_[i], "Row ", Row{i}, kCountedFromZero,
              " has no known cell. Leave it out.");
      for (Index e = offsets_[i]; e < offsets_[i + 1]; ++e) groups.join(i, columns_[e]);
    }
    for (Index j = 0; j < items; ++j) {
      require(groups.of(people + j) < people, "Column ", Column{j}, kCountedFromZero,
              " has no known cell. Leave it out.");
    }
    for (Index i = 0; i < people; ++i) {
      require(groups.of(i) == 0, "No chain of known cells links row ", Row{i}, " to row ", Row{0},
              kCountedFromZero, ". Fit each group alone, or give them some columns in common.");
    }
  }

  /// Returns whether the run's δ differ.
  bool standardize(Index begin, Index end, Level level, const Context& context) {
    const Index count = end - begin;
    double *delta = &deltas_[begin], *weight = &weights_[begin];
    if (std::equal(delta + 1, delta + count, delta)) return false;
    if (level == Level::kOrdinal) to_mean_ranks(delta, count, context);
    const double scale = unit_scale<double>(largest_magnitude(delta, count));
    const double origin =
        level == Level::kRatio ? 0 : scale * *std::min_element(delta, delta + count);
    for (Index e = 0; e < count; ++e) delta[e] = scale * delta[e] - origin;
    double total = 0, squares = 0;
    for (Index e = 0; e < count; ++e) total += weight[e], squares += weight[e] * square(delta[e]);
    const double factor = std::sqrt(total / squares);
    for (Index e = 0; e < count; ++e) delta[e] *= factor;
    return true;
  }

  /// Calls visit(point, other, δ) twice for each cell: for its row, and for its column.
  template <class Visit>
  void for_each_end(const Visit& visit) const {
    for (Index e = 0; e < list->size(); ++e) {
      for (const Index side : {0, 1})
        visit(list->ends(side, e), list->ends(1 - side, e), list->deltas(e));
    }
  }

  /// A missing cell is 0, as the means of its row and column predict. So is one above `longest`.
  Matrix<double> centered_squares(double longest) const {
    const std::vector<Index> kept =
        those_with(list->size(), [&](Index e) { return list->deltas(e) <= longest; });
    Vector<double> cells(list->size());
    for (const Index e : kept) cells[e] = -square(list->deltas(e)) / 2;
    for (const Index side : {0, 1}) {
      Vector<double> sums = Vector<double>::Zero(people + items), counts = sums;
      const PointId* point = &list->ends(side, 0);
      for (const Index e : kept) sums[point[e]] += cells[e], ++counts[point[e]];
      for (const Index e : kept) cells[e] -= sums[point[e]] / counts[point[e]];
    }
    Matrix<double> table = Matrix<double>::Zero(people, items);
    for (const Index e : kept) table(list->ends(0, e), list->ends(1, e) - people) = cells[e];
    return table;
  }

  std::vector<std::int64_t> offsets_;
  std::vector<PointId> columns_;
  std::vector<double> deltas_, weights_;
};

}  // namespace fastembed::detail::stress
