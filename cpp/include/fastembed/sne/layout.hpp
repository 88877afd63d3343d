// A map while it is optimised: one row per axis, so that a register holds consecutive points.
#pragma once

#include <array>
#include <type_traits>

#include "../core/parallel.hpp"
#include "../core/simd.hpp"

namespace fastembed {

using Layout = Matrix<float>;

/// The approximate methods work in up to this many dimensions.
constexpr Index kMostDimensions = 3;

/// Points per parallel chunk in a pass that does little for each.
constexpr Index kPointChunk = 2048;

/// Calls body with the number of dimensions as a compile-time constant.
template <class Body>
void with_dimensions(Index dimensions, const Body& body) {
  if (dimensions == 1) return body(std::integral_constant<int, 1>());
  if (dimensions == 2) return body(std::integral_constant<int, 2>());
  body(std::integral_constant<int, 3>());
}

struct Box {
  std::array<float, kMostDimensions> low{}, high{};

  float width(Index axis) const { return high[axis] - low[axis]; }
  float widest() const { return std::max({width(0), width(1), width(2)}); }

  bool holds(const Layout& y, Index i) const {
    for (Index a = 0; a < y.rows(); ++a) {
      if (y(a, i) < low[a] || y(a, i) > high[a]) return false;
    }
    return true;
  }
};

inline Box bounding_box(const Layout& y) {
  Box box;
  for (Index a = 0; a < y.rows(); ++a)
    box.low[a] = y.row(a).minCoeff(), box.high[a] = y.row(a).maxCoeff();
  return box;
}

template <class Ids>
Layout take_points(const Layout& y, const Ids& ids) {
  Layout taken(y.rows(), Index(ids.size()));
  for (Index a = 0; a < y.rows(); ++a) {
    for (Index i = 0; i < taken.cols(); ++i) taken(a, i) = y(a, ids[i]);
  }
  return taken;
}

}  // namespace fastembed
