// Procrustes analysis: the motion that lays one map over another (Schönemann 1966).
#pragma once

#include "../linalg/complement.hpp"
#include "../linalg/rotation.hpp"
#include "../stress/objective.hpp"

namespace fastembed {

struct ProcrustesOptions {
  bool scaling = true;
  bool reflection = true;
};

/// A row y goes to scale * y * rotation + translation.
struct Procrustes {
  Matrix<double> rotation;
  double scale = 1;
  Vector<double> translation;
  /// The squared error that is left, over the target's sum of squares about its mean.
  double disparity = 0;
};

/// Lays `map` over `target`, which has the same shape, in least squares.
inline Procrustes procrustes(const View<double>& target, const View<double>& map,
                             ProcrustesOptions options = {}, const Context& context = Context()) {
  using namespace detail;
  require(target.rows() == map.rows() && target.cols() == map.cols() && map.size() > 0,
          "The target has shape (", target.rows(), ", ", target.cols(), ") and the map (",
          map.rows(), ", ", map.cols(),
          "). They need the same points, in the same order, and as many axes.");
  struct Centered {
    stress::Axes axes;
    Vector<double> mean;
    double scale;
  };
  const auto centered = [&](const View<double>& points, const char* name) {
    Centered c{large_matrix<double>(points.cols(), points.rows()), Vector<double>(points.cols()),
               unit_scale<double>(require_finite<double>(points, name, context))};
    parallel_for(context, points.rows(), chunk_for(8 * points.cols()), [&](Index begin, Index end) {
      c.axes.middleCols(begin, end - begin) =
          c.scale * points.middleRows(begin, end - begin).transpose();
    });
    for (Index k = 0; k < points.cols(); ++k) c.mean[k] = subtract_mean(c.axes.row(k)) / c.scale;
    return c;
  };
  const Centered x = centered(target, "The target"), y = centered(map, "The map");
  const double target_size = stress::dot(x.axes, x.axes), map_size = stress::dot(y.axes, y.axes);
  require(target_size > 0 && map_size > 0, "All points of the ", map_size > 0 ? "target" : "map",
          " coincide, so there is no shape to compare. Give at least two different points.");

  const Matrix<double> cross = multiply<double>(y.axes, x.axes.transpose(), context);
  Procrustes result{nearest_orthogonal(cross, options.reflection, context), 1, x.mean, 0};
  const double factor = options.scaling
                            ? std::max(0.0, stress::dot(cross, result.rotation)) / map_size
                            : x.scale / y.scale;
  result.scale = factor * (y.scale / x.scale);
  const auto squared_error = [&](Index begin, Index end) {
    const Matrix<double> turned = multiply<double>(result.rotation.transpose(),
                                                   y.axes.middleCols(begin, end - begin), context);
    return (x.axes.middleCols(begin, end - begin) - factor * turned).squaredNorm();
  };
  constexpr Index kPointsAtOnce = 1024;
  result.disparity = parallel_sum(context, map.rows(), kPointsAtOnce, squared_error) / target_size;
  for (Index a = 0; a < map.cols(); ++a) {
    for (Index b = 0; b < map.cols(); ++b) {
      result.translation[b] -= result.scale * y.mean[a] * result.rotation(a, b);
    }
  }
  require(std::isfinite(result.scale) && std::isfinite(result.disparity) &&
              result.translation.allFinite(),
          "The sizes of the target and the map are too far apart. Check the units of both.");
  return result;
}

/// Moves any points of the map's space as the map was moved.
inline Matrix<double> transform(const Procrustes& motion, const Matrix<double>& points,
                                const Context& context = Context()) {
  using namespace detail;
  require(points.cols() == motion.rotation.rows() &&
              motion.rotation.cols() == motion.translation.size(),
          "The points have ", points.cols(), " columns, but the motion is for ",
          motion.rotation.rows(), ".");
  require_finite<double>(points, "The map", context);
  Matrix<double> moved = multiply<double>(points, motion.rotation, context);
  for (Index i = 0; i < moved.rows(); ++i) {
    for (Index k = 0; k < moved.cols(); ++k) {
      moved(i, k) = motion.scale * moved(i, k) + motion.translation[k];
    }
  }
  return moved;
}

}  // namespace fastembed
