// Points stored cell by cell, ready to be compared with queries by matrix products.
#pragma once

#include "../core/groups.hpp"
#include "cells.hpp"

namespace fastembed {

/// A point's slot is its place in cell order.
template <class T>
struct CellIndex {
  /// `largest` bounds the magnitude of the points and of later queries.
  CellIndex(const View<T>& X, T largest, std::uint64_t seed, const Context& context)
      // High in float's range, so that squares neither overflow nor, next to a far point, vanish.
      : dimensions(X.cols()),
        scale(unit_scale<T>(largest, 40)),
        cells(make_cells(X, scale, seed, context)) {
    const Index count = cells.count(), d = X.cols();
    cell_of_row = cells.assign(X, nullptr, context);
    slots = Groups(cell_of_row, count);
    lane_offsets.assign(count + 1, 0);
    for (Index c = 0; c < count; ++c) {
      lane_offsets[c + 1] = lane_offsets[c] + round_up(size(c), kLanes);
    }
    points = large_matrix<T>(X.rows(), round_up(d, Pack<T>::size));
    centers.resize(count, d);
    allowances.setZero(count);
    residuals = large_matrix<float>(lane_offsets.back(), d);
    norms.setConstant(lane_offsets.back(), kInfinity<float>);
    lane_slots.assign(lane_offsets.back(), 0);
    parallel_for(context, count, 4, [&](Index begin, Index end) {
      for (Index c = begin; c < end; ++c) fill_cell(X, c);
    });
  }

  Index size(Index cell) const { return slots.offsets[cell + 1] - slots.offsets[cell]; }

  /// ‖a‖² + ‖b‖² - 2a·b in float is within this share of ‖a‖² + ‖b‖². Rounding errors add up like
  /// a random walk, and this is several times their usual size.
  float rounding() const { return (8 + 2 * std::sqrt(float(dimensions))) * kEpsilon<float>; }

  T in_input_units(T squared) const { return std::sqrt(squared) * (1 / scale); }

  /// How unlikely a cell is to hold a scaled point's neighbours, as a squared distance.
  float remoteness(const T* point, Index cell) const {
    return float(squared_distance(point, &centers(cell, 0), dimensions)) - allowances[cell];
  }

  /// Scales and pads a row.
  void store_point(const T* row, T* out) const {
    for_each_pack<T>(dimensions, [&](Index j, Index count) {
      (Pack<T>(scale) * Pack<T>::load_first(row + j, count)).store(out + j);
    });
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
  std::vector<PointId> cell_of_row;
  Groups slots;       ///< The rows of X in cell order.
  Matrix<T> points;   ///< Scaled, by slot, and padded with zeros to whole registers.
  Matrix<T> centers;  ///< Scaled.
  /// Half of each cell's mean squared radius, since a wide cell reaches further from its centre.
  Vector<float> allowances;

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
    const double size = std::max(128.0, std::sqrt(double(X.rows())) / 2);
    Random random(seed);
    return Cells<T>(X, scale, Index(std::ceil(double(X.rows()) / size)), random, context);
  }

  void fill_cell(const View<T>& X, Index c) {
    const Index d = X.cols(), padded = lane_offsets[c + 1] - lane_offsets[c];
    centers.row(c) = cells.origin().transpose() + cells.centroids().row(c).template cast<T>();
    Matrix<float> block(kPanelWidth<float>, round_up(d, kLanes));
    for (Index first = 0; first < padded; first += kPanelWidth<float>) {
      const Index width = std::min<Index>(kPanelWidth<float>, padded - first);
      block.setZero();
      for (Index i = first; i < std::min(size(c), first + width); ++i) {
        const Index slot = slots.offsets[c] + i, lane = lane_offsets[c] + i;
        if (i + 2 < size(c)) prefetch(X.row(slots.items[slot + 2]).data());
        store_point(X.row(slots.items[slot]).data(), &points(slot, 0));
        norms[lane] = (1 - rounding()) * residual(&points(slot, 0), c, &block(i - first, 0));
        allowances[c] += norms[lane] / float(2 * size(c));
        lane_slots[lane] = PointId(slot);
      }
      block *= -2;
      copy_rows<float>(block.topLeftCorner(width, d).transpose(),
                       &residuals(lane_offsets[c] + first, 0), width);
    }
  }
};

}  // namespace fastembed
