// The size at which a map's attraction and repulsion balance. A map that starts much smaller
// buckles as it grows, and one that starts much larger tears as it shrinks.
#pragma once

#include "../core/medians.hpp"
#include "../core/random.hpp"
#include "../graph/graph.hpp"
#include "../layout/layout.hpp"
#include "schedule.hpp"

namespace fastembed::detail {

/// Scales the map to where the cost is lowest under `pressure` times the repulsion, as judged from
/// a sample of the points.
inline void balance(Layout& y, const Graph& graph, const Vector<float>& weights,
                    const UmapForces& forces, double pressure) {
  constexpr Index kPoints = 512, kEdges = 32, kOthers = 16;
  // A start that has collapsed, or has no edges, has no such size.
  constexpr float kMostChange = 16;
  constexpr int kHalvings = 10;
  // Tight groups that lie far apart would be blown up without end. They grow by themselves, so
  // these tenths of the pairs stay within these many widths. A few far groups then keep their
  // distance.
  constexpr std::pair<int, double> kWidest[] = {{9, 90}, {7, 28}};
  const UmapCurve curve = forces.curve;
  Random random(forces.seed);
  const Index n = y.cols();
  const auto odds = [&](Index i, Index j) {
    return std::min(1e30f,
                    float(curve.a) * std::pow((y.col(i) - y.col(j)).squaredNorm(), float(curve.b)));
  };
  // Each term of the cost's slope is (pull × u - push) / (1 + u), at the odds u = a sᵇ.
  std::vector<float> at, pulls, pushes, apart;
  const auto add = [&](float u, float pull, float push) {
    if (u > 0) at.push_back(u), pulls.push_back(pull), pushes.push_back(push);
  };
  const float mean_weight = weights.size() ? weights.mean() : 1;
  for (const Index i : random.sample(n, kPoints)) {
    const Index stride = ceil_div(graph.lengths[i], kEdges);
    for (Index e = 0; e < graph.lengths[i]; e += stride)
      add(odds(i, graph.columns_of(i)[e]), 2 * float(stride) * graph.values_of(i)[e], 0);
    const float push = float(pressure * forces.repulsion) * graph.degree(i) / kOthers / mean_weight;
    for (Index other = 0; other < kOthers; ++other) {
      const Index j = random.below(n);
      add(odds(i, j), 0, push * (weights.size() ? weights[j] : 1));
      apart.push_back((y.col(i) - y.col(j)).norm());
    }
  }
  float factor = 1, change = kMostChange;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const float gain = std::pow(factor, float(2 * curve.b));
    double slope = 0;
    for (std::size_t t = 0; t < at.size(); ++t) {
      const float similarity = 1 / (1 + gain * at[t]);
      slope += pulls[t] * (1 - similarity) - pushes[t] * similarity;
    }
    change = std::sqrt(change);
    if (slope != 0) factor = slope > 0 ? factor / change : factor * change;
  }
  for (const auto& [tenths, widths] : kWidest) {
    if (const float far = decile(apart, tenths); far > 0)
      factor = std::min(factor, float(widths * curve.width()) / far);
  }
  y *= factor;
}

}  // namespace fastembed::detail
