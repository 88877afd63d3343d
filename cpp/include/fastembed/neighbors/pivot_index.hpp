// Cells and leaves under any metric, which need only its distances and no coordinates.
//
// Each point belongs to the cell of its nearest pivot, and a cell's points are ordered into compact
// leaves of one tile's width. A pivot is its points' mean where the metric makes sense of one, and
// else their medoid. Points and pivots share one table, so that one Pairwise serves a whole search.
#pragma once

#include "../core/groups.hpp"
#include "../core/medians.hpp"
#include "../core/ranking.hpp"
#include "arrange.hpp"
#include "balls.hpp"
#include "exhaustive.hpp"

namespace fastembed::detail {

template <class T>
struct PivotIndex {
  static constexpr Index kLeafSize = kTileAlignment;

  struct Cell {
    Index size, first_slot;
    Index first_leaf;  ///< The table's row of its first leaf's pivot.

    Index leaves() const { return ceil_div(size, kLeafSize); }
  };

  /// The points must have dense rows of type T.
  PivotIndex(const Points& points, std::uint64_t seed, const Context& context) {
    const std::optional<Metric>& metric = points.measure().metric;
    const auto X = points.rows().dense<T>();
    // This only chooses the kind of pivots, so some of the rows are enough to tell.
    const auto is_binary = [&] {
      const Matrix<T> some = take_rows<T>(X, Random(seed).sample(X.rows(), 1024));
      return (some.array() == 0 || some.array() == 1).all();
    };
    of_presences_ = metric && (metric->kind == MetricKind::kJaccard ||
                               (metric->kind == MetricKind::kHamming && is_binary()));
    has_means_ = of_presences_ || (metric && metric->kind != MetricKind::kHamming);
    // Small cells fit a neighbourhood closely, but each query meets every cell's pivot.
    const Index usual_size =
        std::max<Index>(16 * kLeafSize, Index(std::sqrt(double(points.size()))));
    const Points seeds = first_pivots(points, ceil_div(points.size(), usual_size), seed, context);
    Groups groups(nearest_pivots(points, seeds, context), seeds.size());
    // Ties can put most points in one cell, whose inner distances would not fit.
    members.offsets = {0};
    for (const Groups::Part& part : groups.parts(3 * usual_size))
      members.offsets.push_back(part.end);
    members.items = std::move(groups.items);
    fill_table(points, context);
    const auto from_row = [&](Index first) {
      return table.subset(those_with(table.size(), [&](Index row) { return row >= first; }));
    };
    pivots = from_row(first_pivot);
    cell_pivots = from_row(first_cell_pivot);
    between_cells_ = finite_distances(cell_pivots, context);
    measure_spreads(points, context);
  }

  std::vector<PointId> cells_by_distance(Index from) const {
    return ascending_order<PointId>(between_cells_.row(from));
  }

  /// How unlikely a cell or leaf is to hold a query's neighbours, as a squared distance.
  float remoteness(T distance, Index pivot) const {
    return squared(distance) - allowances[pivot - first_pivot];
  }
  float squared(T distance) const { return square(float(distance * unit)); }

  /// The number of each point's nearest pivot.
  static std::vector<PointId> nearest_pivots(const Points& points, const Points& candidates,
                                             const Context& context) {
    const PairwiseRef values = points.against(candidates, context);
    std::vector<PointId> nearest(points.size());
    parallel_for(
        context, points.size(), kTileHeight,
        [&] { return Matrix<T>(kTileHeight, candidates.size()); },
        [&](Index begin, Index end, Matrix<T>& distances) {
          fill_rows<T>(values.as<T>(), begin, distances.topRows(end - begin), context);
          for (Index i = begin; i < end; ++i) {
            const auto row = distances.row(i - begin);
            nearest[i] = PointId((std::find(row.begin(), row.end(), row.minCoeff()) - row.begin()) %
                                 row.size());
          }
        });
    return nearest;
  }

  Groups members;  ///< The points by cell, each cell's in the order of its leaves.
  std::vector<Cell> cells;
  /// The points by slot, the leaves' pivots, and the cells' pivots. Each cell's part of the first
  /// two starts where a tile can.
  Points table;
  Points pivots, cell_pivots;  ///< The table from the first of these on.
  Index first_pivot, first_cell_pivot;
  std::vector<PointId> point_of_slot;
  std::vector<float> allowances;  ///< By pivot: a wide cell or leaf counts as nearer by this.
  std::vector<Ball> balls;        ///< By pivot, in the scale of a remoteness.
  T unit = 1;                     ///< Brings the usual distance near 1.

 private:
  /// Random points, or where there are means, a few rounds of k-means on a sample.
  Points first_pivots(const Points& points, Index count, std::uint64_t seed,
                      const Context& context) const {
    constexpr Index kRounds = 3, kRowsPerPivot = 40;
    Random random(seed);
    const Points sample = points.subset(random.sample(points.size(), kRowsPerPivot * count));
    // It meets a bad cell first, which must be named by its own row.
    naming_originals(sample, [&] { sample.among(context); });
    Points chosen = sample.subset(random.sample(sample.size(), count));
    for (Index round = 0; has_means_ && round < kRounds; ++round) {
      const Groups groups(nearest_pivots(sample, chosen, context), count);
      Matrix<T> means = chosen.rows().dense<T>();
      for (const Groups::Part& part : groups.parts(sample.size()))
        means.row(part.group) = mean_of(sample, &groups.items[part.begin], part.end - part.begin);
      chosen = Points(Rows(std::move(means)), points.measure());
    }
    const Matrix<T> between = finite_distances(chosen, context);
    return chosen.subset(arranged(count, [&](Index a, Index b) { return between(a, b); }));
  }

  /// Pairs that are unknown or infinite must not upset a sorting, so they count as 0.
  static Matrix<T> finite_distances(const Points& points, const Context& context) {
    const Matrix<T> all = to_matrix(points.among(context).template as<T>(), true, context);
    return all.unaryExpr([](T d) { return d < std::numeric_limits<T>::max() / 64 ? d : T(0); });
  }

  /// Of presences, it has the most frequent ones, and as many as the rows have on average.
  Matrix<T> mean_of(const Points& points, const PointId* rows, Index count) const {
    const auto X = points.rows().dense<T>();
    Matrix<T> mean = Matrix<T>::Zero(1, X.cols());
    if (!of_presences_) {
      for (Index i = 0; i < count; ++i) mean += X.row(rows[i]) * (1 / T(count));
      return mean;
    }
    for (Index i = 0; i < count; ++i) {
      const T* row = X.row(rows[i]).data();
      for (Index j = 0; j < X.cols(); ++j) mean(j) += row[j] != 0 ? T(1) : T(0);
    }
    std::vector<T> sorted(mean.data(), mean.data() + mean.size());
    const auto least =
        sorted.end() - std::clamp<Index>(std::lround(mean.sum() / T(count)), 1, X.cols());
    std::nth_element(sorted.begin(), least, sorted.end());
    return (mean.array() >= std::max(*least, T(1))).template cast<T>();
  }

  /// Halves points again and again, by which half they are nearer to on average.
  static void order_leaves(const Matrix<T>& distances, PointId* first, Index count) {
    if (count <= kLeafSize) return;
    const Index half = ceil_div(count, kLeafSize) / 2 * kLeafSize;
    const auto farthest_from = [&](PointId a) {
      return *std::max_element(first, first + count, [&](PointId b, PointId c) {
        return distances(a, b) < distances(a, c);
      });
    };
    const PointId end = farthest_from(*first), start = farthest_from(end);
    Matrix<T> lean = distances.row(start) - distances.row(end);
    constexpr Index kRounds = 3, kVoters = 12;
    for (Index round = 0; round < kRounds; ++round) {
      std::nth_element(first, first + half, first + count,
                       [&](PointId a, PointId b) { return lean(a) < lean(b); });
      lean.setZero();
      for (Index v = 0; v < kVoters; ++v)
        lean += distances.row(first[v * half / kVoters]) -
                distances.row(first[half + v * (count - half) / kVoters]);
    }
    order_leaves(distances, first, half);
    order_leaves(distances, first + half, count - half);
  }

  /// Orders a cell's points, and writes them and their pivots to the table.
  void fill_cell(const Points& points, Index c, Matrix<T>& rows, const Context& context) {
    const Cell& cell = cells[c];
    PointId* const own = &members.items[members.offsets[c]];
    const std::vector<Index> given(own, own + cell.size);
    const Matrix<T> distances = finite_distances(points.subset(given), context);
    std::vector<PointId> order(cell.size);
    std::iota(order.begin(), order.end(), 0);
    order_leaves(distances, order.data(), cell.size);
    const auto X = points.rows().dense<T>();
    for (Index i = 0; i < cell.size; ++i)
      rows.row(cell.first_slot + i) =
          X.row(point_of_slot[cell.first_slot + i] = own[i] = PointId(given[order[i]]));
    const auto pivot = [&](Index first, Index count) -> Matrix<T> {
      if (has_means_) return mean_of(points, own + first, count);
      Matrix<T> sums = Matrix<T>::Zero(1, cell.size);
      for (Index i = first; i < first + count; ++i)
        sums += distances.row(order[i]) * (1 / T(count));
      const auto begin = order.begin() + first;
      return X.row(given[*std::min_element(
          begin, begin + count, [&](PointId a, PointId b) { return sums(a) < sums(b); })]);
    };
    rows.row(first_cell_pivot + c) = pivot(0, cell.size);
    for (Index l = 0; l < cell.leaves(); ++l)
      rows.row(cell.first_leaf + l) =
          pivot(l * kLeafSize, std::min(kLeafSize, cell.size - l * kLeafSize));
  }

  void fill_table(const Points& points, const Context& context) {
    Index slots = 0, leaves = 0;
    for (const Groups::Part& part : members.parts(points.size())) {
      cells.push_back({part.end - part.begin, slots, leaves});
      slots += round_up(cells.back().size, kTileAlignment);
      leaves += round_up(cells.back().leaves(), kTileAlignment);
    }
    for (Cell& cell : cells) cell.first_leaf += slots;
    first_pivot = slots;
    first_cell_pivot = slots + leaves;
    point_of_slot.assign(slots, 0);
    const auto X = points.rows().dense<T>();
    Matrix<T> rows = large_matrix<T>(first_cell_pivot + Index(cells.size()), X.cols());
    parallel_for(context, Index(cells.size()), 1, [&](Index c, Index) {
      const Cell& cell = cells[c];
      // The padding is never compared, but must pass a metric's checks.
      const auto pad = [&](Index from) {
        rows.middleRows(from, round_up(from, kTileAlignment) - from).rowwise() = X.row(0);
      };
      pad(cell.first_slot + cell.size);
      pad(cell.first_leaf + cell.leaves());
      fill_cell(points, c, rows, context);
    });
    table = Points(Rows(std::move(rows)), points.measure());
  }

  void measure_spreads(const Points& points, const Context& context) {
    const PairwiseRef values = points.against(pivots, context);
    Matrix<T> spokes(2, points.size());  // From each member to the pivots of its cell and its leaf.
    parallel_for(context, Index(cells.size()), 1, [&](Index c, Index) {
      const auto measure = [&](Index level, Index first, Index count, Index pivot) {
        const Index offset = (pivot - first_pivot) % kTileAlignment;
        Matrix<T> tile(count, offset + 1);
        values.as<T>().fill_listed(&members.items[first], pivot - first_pivot - offset, tile);
        spokes.row(level).segment(first, count) = tile.col(offset).transpose();
      };
      measure(0, members.offsets[c], cells[c].size, first_cell_pivot + c);
      for (Index first = 0; first < cells[c].size; first += kLeafSize)
        measure(1, members.offsets[c] + first, std::min(kLeafSize, cells[c].size - first),
                cells[c].first_leaf + first / kLeafSize);
    });
    spokes = spokes.array().isFinite().select(spokes, 0);
    unit = unit_scale<T>(sample_median<T>(spokes.cols(), [&](Index i) { return spokes(0, i); }));
    allowances.assign(pivots.size(), 0);
    balls.resize(pivots.size());
    const auto describe = [&](Index level, Index first, Index count, Index pivot) {
      const auto lengths = unit * spokes.row(level).segment(first, count);
      Ball& ball = balls[pivot - first_pivot];
      ball = {float(lengths.squaredNorm() / T(count)), float(lengths.maxCoeff())};
      allowances[pivot - first_pivot] = kAllowance * ball.spread;
    };
    for (Index c = 0; c < Index(cells.size()); ++c) {
      const Cell& cell = cells[c];
      describe(0, members.offsets[c], cell.size, first_cell_pivot + c);
      for (Index first = 0; first < cell.size; first += kLeafSize)
        describe(1, members.offsets[c] + first, std::min(kLeafSize, cell.size - first),
                 cell.first_leaf + first / kLeafSize);
      set_guards(balls[first_cell_pivot + c - first_pivot], &balls[cell.first_leaf - first_pivot],
                 cell.leaves());
    }
  }

  bool of_presences_, has_means_;
  Matrix<T> between_cells_;
};

}  // namespace fastembed::detail
