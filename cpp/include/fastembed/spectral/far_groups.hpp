// Groups of points that lie far from the rest, and that a uniform sample could miss.
#pragma once

#include "../core/medians.hpp"
#include "separation.hpp"

namespace fastembed::detail {

/// What a method makes of its landmarks.
struct LandmarkUse {
  Values values = Values::kOfMetric;
  Vector<double> weights = {};  ///< Of all points. Empty for equal ones.
  /// Whether it counts all landmarks alike, as stress does. Stray points would then have too much
  /// say. They need none, since stress puts them at their distance from the rest anyway.
  bool counts_alike = true;
};

struct FarGroup {
  std::vector<Index> members;
  double inertia = 0;  ///< Their weighted squared distances from the rest, in any common unit.
};

/// The distance beyond which a point is far. Those up to the upper quartile never are.
inline double far_bound(const Vector<double>& lengths) {
  // Six gaps between the median and the upper quartile are four standard deviations. The least
  // ratio serves where distances tie, and leave no gap.
  constexpr double kGaps = 6, kLeastRatio = 1.25;
  std::vector<double> values(lengths.begin(), lengths.end());
  const double middle = median(values), upper = std::max(middle, quantile(values, 3, 4));
  return std::max(middle + kGaps * (upper - middle), kLeastRatio * middle);
}

/// Each point's distance from the bulk, for which a few random points stand. It is 0 where it is
/// unknown.
inline Vector<double> distances_from_bulk(const Separation& points, Index count, Random& random,
                                          const Context& context) {
  constexpr Index kProbes = 32;
  const auto known = [](double length) { return std::isfinite(length) ? std::abs(length) : 0; };
  // A probe in a far group would hide it. So those that are far from most other probes are left
  // out, and of the rest the second nearest counts.
  const std::vector<Index> drawn = random.sample(count, kProbes);
  const Separation probes = points.subset(drawn);
  const Vector<double> apart =
      renumbering(
          MessagePart::Kind::kRow, [&](Index p) { return drawn[p]; },
          [&] { return probes.to_nearest(probes, Index(drawn.size()) / 4, context); })
          .unaryExpr(known);
  const double bound = far_bound(apart);
  std::vector<Index> kept;
  for (Index p = 0; p < apart.size(); ++p) {
    if (apart[p] <= bound) kept.push_back(drawn[p]);
  }
  return points.to_nearest(points.subset(kept), 1, context).unaryExpr(known);
}

/// At most `most` groups with enough inertia to shape an axis, the heaviest first.
inline std::vector<FarGroup> far_groups(const Points& points, const LandmarkUse& use, Index most,
                                        std::uint64_t seed, const Context& context) {
  // A group with less than this share of the bulk's inertia stays behind the bulk's own axes.
  constexpr double kLeastInertia = 0.005;
  // Each trial measures all far points, so their number is limited.
  const Index trials = std::min<Index>(2 * most + 6, 64);
  const std::size_t least_members = use.counts_alike ? 3 : 1;

  Random random(~seed);
  const Separation all(points, use.values, context);
  const Vector<double> lengths = distances_from_bulk(all, points.size(), random, context);
  const double bound = far_bound(lengths), scale = unit_scale<double>(lengths.maxCoeff());
  std::vector<Index> outside;
  std::vector<double> unclaimed;  // The inertia of each point outside, until it joins a group.
  double least = 0;
  for (Index i = 0; i < points.size(); ++i) {
    const double inertia = (use.weights.size() ? use.weights[i] : 1) * square(scale * lengths[i]);
    if (lengths[i] > bound) {
      outside.push_back(i);
      unclaimed.push_back(inertia);
    } else {
      least += kLeastInertia * inertia;
    }
  }
  if (outside.empty()) return {};

  const Separation candidates = all.subset(outside);
  std::vector<FarGroup> groups;
  std::vector<double> running(outside.size());
  for (Index trial = 0; trial < trials; ++trial) {
    std::partial_sum(unclaimed.begin(), unclaimed.end(), running.begin());
    if (!(running.back() > least)) break;
    // Drawn by inertia, as in k-means++, so that scattered outliers cannot crowd out a group.
    const Index leader =
        std::upper_bound(running.begin(), running.end() - 1, random.uniform() * running.back()) -
        running.begin();
    const Vector<double> gaps = candidates.to_nearest(candidates.subset({leader}), 0, context);
    FarGroup group;
    for (Index c = 0; c < gaps.size(); ++c) {
      const bool joins = c == leader || gaps[c] <= std::max(bound, lengths[outside[c]] / 2);
      if (!joins || unclaimed[c] == 0) continue;
      group.members.push_back(outside[c]);
      group.inertia += std::exchange(unclaimed[c], 0);
    }
    if (group.inertia > least && group.members.size() >= least_members)
      groups.push_back(std::move(group));
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const FarGroup& a, const FarGroup& b) { return a.inertia > b.inertia; });
  groups.resize(std::min(groups.size(), std::size_t(most)));
  return groups;
}

}  // namespace fastembed::detail
