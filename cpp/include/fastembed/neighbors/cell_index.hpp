// Points stored cell by cell, ready to be compared with queries by matrix products.
//
// A cell's points are ordered into compact leaves of one panel each. A query chooses among the
// cells, and then among their leaves, which fit its neighbourhood more closely.
#pragma once

#include "../core/groups.hpp"
#include "balls.hpp"
#include "byte_panels.hpp"
#include "cells.hpp"
#include "leaves.hpp"

namespace fastembed::detail {

/// A point's slot is its place in cell order.
template <class T>
struct CellIndex {
  static constexpr Index kLeafSize = kPanelWidth<float>;

  /// `largest` bounds the magnitude of the points. `with_bytes` adds rounded copies, which an
  /// approximate search then multiplies in place of the floats.
  CellIndex(const View<T>& X, T largest, bool with_bytes, std::uint64_t seed,
            const Context& context)
      // High in float's range, so that squares neither overflow nor, next to a far point, vanish.
      : dimensions(X.cols()),
        scale(unit_scale<T>(largest, 40)),
        cells(make_cells(X, scale, seed, context)),
        has_bytes(with_bytes) {
    const Index count = cells.count(), d = X.cols();
    cell_of_row = cells.assign(X, nullptr, context);
    slots = Groups(cell_of_row, count);
    lane_offsets.assign(count + 1, 0);
    leaf_offsets.assign(count + 1, 0);
    panel_offsets.assign(count + 1, 0);
    for (Index c = 0; c < count; ++c) {
      lane_offsets[c + 1] = lane_offsets[c] + round_up(size(c), kLanes);
      leaf_offsets[c + 1] = leaf_offsets[c] + ceil_div(size(c), kLeafSize);
      panel_offsets[c + 1] = panel_offsets[c] + ceil_div(size(c), kLeafSize * kLeafSize);
    }
    points = large_matrix<T>(X.rows(), d);
    centers.resize(count, d);
    allowances = blurs = rounding() * cells.centroids().rowwise().squaredNorm();
    leaf_centers.resize(leaf_offsets.back(), d);
    leaf_terms.resize(leaf_offsets.back());
    leaf_balls.resize(leaf_offsets.back());
    leaf_squares.resize(leaf_offsets.back());
    balls.resize(count);
    residuals = large_matrix<float>(lane_offsets.back(), d);
    norms.setConstant(lane_offsets.back(), kInfinity<float>);
    lane_slots.assign(lane_offsets.back() + kLanes, 0);
    if (has_bytes) {
      residual_bytes = {leaf_offsets.back(), d};
      leaf_center_bytes = {panel_offsets.back(), d};
      margins.setZero(X.rows() + kLeafSize);
    }
    parallel_for(context, count, 4, [&](Index begin, Index end) {
      for (Index c = begin; c < end; ++c) fill_cell(X, c, context);
    });
  }

  Index size(Index cell) const { return slots.offsets[cell + 1] - slots.offsets[cell]; }

  std::vector<PointId> cells_of(const std::vector<Index>& some_slots) const {
    std::vector<PointId> homes;
    for (const Index slot : some_slots) homes.push_back(cell_of_row[slots.items[slot]]);
    return homes;
  }

  /// ‖a‖² + ‖b‖² - 2a·b in float is within this share of ‖a‖² + ‖b‖². Rounding errors add up like
  /// a random walk, and this is several times their usual size.
  float rounding() const { return (8 + 2 * std::sqrt(float(dimensions))) * kEpsilon<float>; }

  T in_input_units(T squared) const { return std::sqrt(squared) * (1 / scale); }

  /// How unlikely a cell is to hold a scaled point's neighbours, as a squared distance.
  float remoteness(const T* point, Index cell) const {
    return float(squared_distance(point, &centers(cell, 0), dimensions)) - allowances[cell];
  }

  /// The same for the leaf that holds a slot of this cell.
  float leaf_remoteness(const T* point, Index cell, Index slot) const {
    const Index leaf = leaf_offsets[cell] + (slot - slots.offsets[cell]) / kLeafSize;
    Vector<float> offset(round_up(dimensions, kLanes));
    const float length = residual(point, cell, offset.data());
    return length + leaf_centers.row(leaf).dot(offset.head(dimensions)) + leaf_terms[leaf];
  }

  void store_point(const T* row, T* out) const {
    for_each_pack<T>(dimensions, [&](Index j, Index count) {
      (Pack<T>(scale) * Pack<T>::load_first(row + j, count)).store_first(out + j, count);
    });
  }

  Matrix<T> store_points(const View<T>& X, const std::vector<PointId>& rows) const {
    Matrix<T> stored = large_matrix<T>(Index(rows.size()), points.cols());
    for (Index i = 0; i < stored.rows(); ++i) store_point(X.row(rows[i]).data(), &stored(i, 0));
    return stored;
  }

  /// Writes a scaled point relative to the cell's centre, and returns its squared length.
  FASTEMBED_INLINE float residual(const T* point, Index cell, float* out) const {
    const T* center = &centers(cell, 0);
    const Index d = dimensions;
    if constexpr (sizeof(T) == 8) {
      for (Index j = 0; j < d; ++j) out[j] = float(point[j] - center[j]);
    }
    Floats length(0);
    for_each_pack<float>(d, [&](Index j, Index count) {
      Floats x;
      if constexpr (sizeof(T) == 8) {
        x = Floats::load_first(out + j, count);
      } else {
        x = Floats::load_first(point + j, count) - Floats::load_first(center + j, count);
        x.store(out + j);
      }
      length = fma(x, x, length);
    });
    return length.sum();
  }

  Index dimensions;
  T scale;
  Cells<T> cells;
  bool has_bytes;
  std::vector<PointId> cell_of_row;
  Groups slots;       ///< The rows of X in cell order.
  Matrix<T> points;   ///< Scaled, by slot.
  Matrix<T> centers;  ///< Scaled.
  Vector<float> allowances;
  /// The rounding of the squared distances by which points were assigned to each cell. It is large
  /// far from the origin, and is part of the allowance.
  Vector<float> blurs;

  std::vector<Index> leaf_offsets;  ///< By cell.
  Matrix<float> leaf_centers;       ///< -2 (the leaf's mean - its cell's centre)
  Vector<float> leaf_terms;         ///< ‖the leaf's mean - its cell's centre‖², less its allowance.
  Vector<float> leaf_squares;       ///< The same without the allowance.
  std::vector<Ball> balls, leaf_balls;

  BytePanels residual_bytes;     ///< A panel for each leaf.
  BytePanels leaf_center_bytes;  ///< Each cell's start at its panel offset.
  std::vector<Index> panel_offsets;
  Vector<float> margins;  ///< Of the rounded residuals, by slot.

  // The rest has each cell padded to whole registers.
  std::vector<Index> lane_offsets;
  Matrix<float> residuals;  ///< -2 (point - centre), in panels as a right factor.
  Vector<float> norms;      ///< ‖point - centre‖², lowered by its rounding.
  std::vector<PointId> lane_slots;

 private:
  static Cells<T> make_cells(const View<T>& X, T scale, std::uint64_t seed,
                             const Context& context) {
    // Small cells fit a query's neighbourhood closely, but each query is compared with every
    // centroid, so they grow with √n.
    const double size = std::max(256.0, std::sqrt(double(X.rows())));
    Random random(seed);
    return Cells<T>(X, scale, Index(std::ceil(double(X.rows()) / size)), random, context);
  }

  void fill_cell(const View<T>& X, Index c, const Context& context) {
    const Index d = X.cols();
    centers.row(c) = cells.origin().transpose() + cells.centroids().row(c).template cast<T>();
    const std::vector<PointId> rows(slots.items.begin() + slots.offsets[c],
                                    slots.items.begin() + slots.offsets[c + 1]);
    Matrix<float> offsets = Matrix<float>::Zero(size(c), round_up(d, kLanes));
    for (Index i = 0; i < size(c); ++i) {
      if (i + 2 < size(c)) prefetch(X.row(rows[i + 2]).data());
      store_point(X.row(rows[i]).data(), &points(slots.offsets[c], 0));
      residual(&points(slots.offsets[c], 0), c, &offsets(i, 0));
    }
    const LeafOrder order(offsets, kLeafSize, context);
    for (Index i = 0; i < size(c); ++i) slots.items[slots.offsets[c] + i] = rows[order[i]];
    Matrix<float> block(kLeafSize, offsets.cols());
    for (Index first = 0; first < size(c); first += kLeafSize) fill_leaf(X, c, first, block);
    if (size(c) == 0) return;
    const Vector<float> lengths = offsets.rowwise().squaredNorm();
    balls[c] = {lengths.mean(), std::sqrt(lengths.maxCoeff())};
    set_guards(balls[c], &leaf_balls[leaf_offsets[c]], leaf_offsets[c + 1] - leaf_offsets[c]);
  }

  void fill_leaf(const View<T>& X, Index c, Index first, Matrix<float>& block) {
    const Index d = X.cols(), count = std::min(kLeafSize, size(c) - first);
    float lengths = 0;
    block.setZero();
    for (Index i = 0; i < count; ++i) {
      const Index slot = slots.offsets[c] + first + i, lane = lane_offsets[c] + first + i;
      store_point(X.row(slots.items[slot]).data(), &points(slot, 0));
      lengths += norms[lane] = (1 - rounding()) * residual(&points(slot, 0), c, &block(i, 0));
      lane_slots[lane] = PointId(slot);
    }
    allowances[c] += kAllowance * lengths / float(size(c));
    const Index width = round_up(count, kLanes), leaf = leaf_offsets[c] + first / kLeafSize;
    const Matrix<float> mean = block.colwise().sum() / float(count);
    float farthest = 0;
    for (Index i = 0; i < count; ++i)
      farthest = std::max(farthest, squared_distance(&block(i, 0), mean.data(), d));
    if (has_bytes) {
      for (Index i = 0; i < count; ++i)
        margins[slots.offsets[c] + first + i] =
            residual_bytes.set(leaf * kLeafSize + i, &block(i, 0)).margin;
      leaf_center_bytes.set(panel_offsets[c] * kLeafSize + first / kLeafSize, mean.data());
    }
    block *= -2;
    copy_rows<float>(block.topLeftCorner(width, d).transpose(),
                     &residuals(lane_offsets[c] + first, 0), width);
    leaf_centers.row(leaf) = -2 * mean.leftCols(d);
    const float length = leaf_centers.row(leaf).squaredNorm() / 4;
    const float spread = lengths / float(count) - length;
    leaf_terms[leaf] = length - kAllowance * spread;
    leaf_balls[leaf] = {spread, std::sqrt(farthest)};
    leaf_squares[leaf] = length;
  }
};

}  // namespace fastembed::detail
