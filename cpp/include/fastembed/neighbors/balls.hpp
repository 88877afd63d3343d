// The cells and leaves whose centres say little about where their points are.
//
// A cell along a curve or a sheet is far wider than a neighbourhood, so the rows at its border are
// remote from its centre. So is a rare group that lies far outside the rest of its cell. A reach
// that suits nearly all rows misses just those, and would cut a curve at each border. So there a
// search also scans whatever the triangle inequality cannot rule out.
#pragma once

#include <algorithm>

#include "../core/simd.hpp"

namespace fastembed::detail {

/// A wide cell or leaf reaches further from its centre, so it counts as nearer by this share of its
/// spread.
constexpr float kAllowance = 0.8f;

/// The points of a cell or leaf, about its centre.
struct Ball {
  float spread = 0;  ///< Their mean squared distance.
  float radius = 0;  ///< The distance of the farthest.
  /// Whether a query scans it wherever its neighbourhood touches it, whatever the reach.
  bool guarded = false;

  /// Those queries, from their squared distances to the centre and to their k-th neighbours.
  FASTEMBED_INLINE unsigned lanes_touching(Floats to_center, Floats limit) const {
    // Unless EIGEN_FAST_MATH is 0, the root of infinity may be NaN.
    const Floats reach = sqrt(min(limit, Floats(std::numeric_limits<float>::max())));
    return lanes_less(to_center, square(Floats(radius) + reach));
  }

  /// A lower ratio would guard many ordinary cells, which is slow.
  bool has_outliers() const { return square(radius) > 6 * spread; }
};

/// In D dimensions, each of m equal parts has m^(-2/D) of the whole's spread.
inline bool is_flat(const Ball& cell, const Ball* leaves, Index count) {
  constexpr float kFlatDimensions = 4;
  const float bound = cell.spread * std::pow(float(count), -2 / kFlatDimensions);
  const auto is_small = [=](const Ball& leaf) { return leaf.spread < bound; };
  return count > 1 && 2 * std::count_if(leaves, leaves + count, is_small) >= count;
}

/// Decides which of a cell and its leaves are guarded.
inline void set_guards(Ball& cell, Ball* leaves, Index count) {
  const bool flat = is_flat(cell, leaves, count);
  cell.guarded = flat || cell.has_outliers();
  for (Index l = 0; l < count; ++l)
    leaves[l].guarded = flat || (cell.guarded && leaves[l].has_outliers());
}

}  // namespace fastembed::detail
