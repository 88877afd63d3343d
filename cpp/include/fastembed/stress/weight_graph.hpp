// What the weights say about a fit: whether it is possible, and how far each point may step.
#pragma once

#include "../graph/components.hpp"
#include "known_pairs.hpp"
#include "objective.hpp"

namespace fastembed::detail::stress {

inline void require_connected(const KnownPairs& pairs, const Context& context) {
  if (pairs.complete()) return;
  DisjointSets groups(pairs.points());
  pairs.for_each(context, [&](Index i, Index j, double, double) { groups.join(i, j); });
  const PointSets sets(std::move(groups));
  if (sets.count() == 1) return;
  require(false, "The known pairs split the rows into ", sets.count(),
          " groups with nothing between them: ", sets.listed(),
          ". Fit each group alone, or give some pairs between them a value and a positive weight.");
}

/// Turns a gradient into a step. Majorization's step is -½ V⁺ gradient, where V is the Laplacian of
/// the weights. This is exactly that for equal weights, and uses V's diagonal for others.
///
/// The diagonal alone would freeze points that are bound by very heavy pairs, as near duplicates
/// are under Sammon's loss. So each such cluster also moves as one body.
class StepRule final : public Preconditioner {
 public:
  /// For one point with this total weight.
  explicit StepRule(double weight) : rates_(1, 1 / (2 * weight)) {}

  StepRule(const KnownPairs& pairs, Loss loss, const Context& context) {
    const Index n = pairs.points();
    rates_.assign(n, 1 / (2 * double(n)));
    if (pairs.complete() && !pairs.weighted() && loss != Loss::kSammon) return;
    const auto weight_of = [&, floor = pairs.sammon_floor()](double delta, double weight) {
      return loss == Loss::kSammon ? weight / std::max(delta, floor) : weight;
    };
    std::vector<double> degrees(n, 0);
    double heaviest = 0;
    std::int64_t logarithms = 0;
    pairs.for_each(context, [&](Index i, Index j, double delta, double weight) {
      weight = weight_of(delta, weight);
      degrees[i] += weight, degrees[j] += weight, heaviest = std::max(heaviest, weight);
      logarithms += binary_exponent(weight) + 1;
    });
    for (Index i = 0; i < n; ++i) rates_[i] = double(n - 1) / (2 * double(n) * degrees[i]);

    // A pair is heavy if it outweighs all pairs of an ordinary point. Most points may be in
    // clusters, so "ordinary" comes from the geometric mean, which a few pairs cannot move.
    const double count = double(pairs.count());
    const double heavy = std::exp2(double(logarithms) / count) * 2 * count / double(n);
    imbalance_ = heaviest / std::min(heavy, *std::min_element(degrees.begin(), degrees.end()));
    if (heaviest <= heavy) return;
    DisjointSets groups(n);
    pairs.for_each(context, [&](Index i, Index j, double delta, double weight) {
      if (weight_of(delta, weight) > heavy) groups.join(i, j);
    });
    std::vector<bool> shared(n, false);
    for (Index i = 0; i < n; ++i) {
      clusters_.push_back(groups.of(i));
      if (clusters_[i] != i) shared[clusters_[i]] = true;
    }
    cluster_rates_.assign(n, 0);
    pairs.for_each(context, [&](Index i, Index j, double delta, double weight) {
      if (clusters_[i] == clusters_[j]) return;
      for (const Index end : {i, j}) cluster_rates_[clusters_[end]] += weight_of(delta, weight);
    });
    for (Index c = 0; c < n; ++c) {
      cluster_rates_[c] = shared[c] && cluster_rates_[c] > 0 ? 1 / (2 * cluster_rates_[c]) : 0;
    }
  }

  /// How many times the heaviest pair outweighs all pairs of a light or an ordinary point.
  double imbalance() const { return imbalance_; }

  /// Multiplies by the stand-in for ½ V⁺. Columns beyond the points stay as they are.
  void apply(Axes& gradient) const override {
    const Index n = Index(rates_.size());
    std::vector<double> pulls;
    for (Index k = 0; k < gradient.rows(); ++k) {
      double* g = &gradient(k, 0);
      pulls.assign(clusters_.size(), 0);
      for (std::size_t i = 0; i < clusters_.size(); ++i) pulls[clusters_[i]] += g[i];
      for (Index i = 0; i < n; ++i) g[i] *= rates_[i];
      for (std::size_t i = 0; i < clusters_.size(); ++i) {
        g[i] += cluster_rates_[clusters_[i]] * pulls[clusters_[i]];
      }
    }
  }

 private:
  /// std::ilogb of a positive number, without the cost of a call.
  static int binary_exponent(double x) {
    std::int64_t bits;
    std::memcpy(&bits, &x, sizeof bits);
    return int(bits >> 52) - 1023;
  }

  double imbalance_ = 0;
  std::vector<double> rates_, cluster_rates_;
  std::vector<Index> clusters_;
};

}  // namespace fastembed::detail::stress
