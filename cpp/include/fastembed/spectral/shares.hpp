// Each axis of classical MDS as a share of the sum of the positive eigenvalues.
#pragma once

#include "../core/groups.hpp"
#include "negative_inertia.hpp"
#include "solve.hpp"

namespace fastembed {

namespace detail {

/// Refers to distances, and gives them in float at a scale that suits it.
template <class T>
class Narrowed final : public Pairwise<float> {
 public:
  Narrowed(const Pairwise<T>& distances, const Context& context)
      : Pairwise<float>(distances.rows, distances.cols), distances_(distances) {
    T largest = 0;
    Matrix<T> buffer;
    for (Index row = 0; row < rows && largest == 0; row += kTileHeight) {
      for_each_tile(distances, row, std::min(rows, row + kTileHeight), 0, buffer, context,
                    [&](Index top, Index col, Span<T> tile) {
                      largest = std::max(largest, require_finite_tile<T>(tile, top, col));
                    });
    }
    scale_ = unit_scale<T>(largest);
  }

  void fill(Index row, Index col, Span<float> tile) const override {
    // A distance beyond this is all of the inertia anyway, and its fourth power must fit a float.
    constexpr T kLargest = 1e8;
    Matrix<T> wide(tile.rows(), tile.cols());
    distances_.fill(row, col, wide);
    tile = (scale_ * wide).cwiseMin(kLargest).template cast<float>();
  }

 private:
  const Pairwise<T>& distances_;
  T scale_;
};

/// The trace of the centred inner products over the sum of their positive eigenvalues, given
/// negative_inertia(operator, trace).
template <class T, class NegativeInertia>
double trace_share(const Pairwise<T>& distances, const Vector<double>& weights,
                   const NegativeInertia& negative_inertia, const Context& context) {
  const UpperTiles<T> tiles(distances, "The explained shares", context);
  const Operator<T> products = inner_product_operator(tiles, scaled_rule(tiles, true), context);
  const double trace = -weights.dot(weighted_means(products, weights));
  if (!(trace > 0)) return 1;
  return trace / (trace + negative_inertia(double_centered(products, weights, context), trace));
}

/// From a fit's `inertia_ratio`, and the points and weights that it was solved for.
inline Vector<double> shares_of_positive(const Vector<double>& inertia_ratio, Points points,
                                         Vector<double> weights, const Context& context) {
  // Up to here, every eigenvalue costs little more than the estimate does.
  constexpr Index kMostExact = 1500;
  context.begin_stage("shares");
  require_row_weights(weights, points.size());
  if (weights.size() == 0) weights.setOnes(points.size());
  const std::vector<Index> weighed =
      those_with(points.size(), [&](Index i) { return weights[i] > 0; });
  if (Index(weighed.size()) < points.size()) points = points.subset(weighed);
  weights = take_rows<double>(weights, weighed) / weights.maxCoeff();

  const auto exactly = [&](const Operator<double>& B, double) {
    return (-DenseEigen(matrix_of(B), context).values()).cwiseMax(0).sum();
  };
  const auto roughly = [&](const Operator<float>& B, double trace) {
    return estimate_negative_inertia(B, trace, context);
  };
  const double factor =
      points.size() <= kMostExact
          ? trace_share(points.in_double().among(context).as<double>(), weights, exactly, context)
          : points.among(context).visit([&](const auto& distances) {
              return trace_share<float>(Narrowed(distances, context), weights, roughly, context);
            });
  const Vector<double> shares = factor * inertia_ratio.cwiseMax(0);
  context.end_stage();
  return shares / std::max(1.0, shares.sum());
}

}  // namespace detail

/// Each axis's share of the sum of the positive eigenvalues in classical MDS, given the points that
/// were fitted. Distances that may not be Euclidean are read again, which can take longer than the
/// fit. Beyond 1,500 points or landmarks, that sum is an estimate within 1%.
template <class T>
Vector<double> explained_shares(const SpectralResult<T>& fit, const Points& points,
                                const Context& context = Context()) {
  detail::require(points.size() == fit.map.rows(), "The shares need the points that were fitted.");
  if (fit.euclidean) return fit.inertia_ratio.cwiseMax(0);
  return detail::shares_of_positive(fit.inertia_ratio,
                                    fit.landmarks.empty() ? points : points.subset(fit.landmarks),
                                    fit.weights, context);
}

}  // namespace fastembed
