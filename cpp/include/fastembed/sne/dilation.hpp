// Enlarging a t-SNE map in one move.
//
// Much of the cost that a descent gains late comes from the map's growth alone. But a map that
// grows by steps loses its pressure, and a continuous sheet then clots into false clusters.
// Scaling it gains the same, and moves no point against another.
#pragma once

#include "../core/random.hpp"
#include "../layout/similarity.hpp"
#include "affinities.hpp"
#include "distance_row.hpp"

namespace fastembed::detail {

/// The factor on the map that gives the lowest cost, as estimated from a sample of its points.
inline float best_dilation(const Affinities& P, const Layout& y, Similarity similarity,
                           double exaggeration, const Context& context) {
  // The cost is flat near its minimum, so a rough answer will do.
  constexpr Index kSample = 192, kFactors = 6;
  const auto squared_factor = [](Index f) { return float(std::exp2(0.5 * double(f))); };
  const std::vector<Index> sample = Random(0).sample(y.cols(), kSample);
  const float* weights = data_or_null(P.weights);
  Matrix<double> log_similarities = Matrix<double>::Zero(Index(sample.size()), kFactors),
                 normalizers = log_similarities;
  Vector<double> masses = Vector<double>::Zero(Index(sample.size()));
  with_similarity<float>(similarity, [&](auto kernel) {
    parallel_for(
        context, masses.size(), 1, [&] { return DistanceRow<float>(y); },
        [&](Index s, Index, DistanceRow<float>& row) {
          const Index i = sample[s];
          row.measure(y, i);
          const auto add_edge = [&](Index j, float p) {
            masses[s] += p;
            for (Index f = 0; f < kFactors; ++f)
              log_similarities(s, f) +=
                  p * similarity.log_value(squared_factor(f) * row.squared[j]);
          };
          if (P.exact()) {
            P.for_each_edge(i, add_edge);
          } else {
            const float own = weights ? weights[i] : 1;
            P.edges.for_each_edge(i, [&](Index j, float share) { add_edge(j, own * share); });
          }
          for (Index f = 0; f < kFactors; ++f) {
            normalizers(s, f) =
                (weights ? weights[i] : 1) *
                row.weigh([&, factor = Floats(squared_factor(f))](Index j, Floats squared) {
                  return weight_at(weights, j) * kernel.value(factor * squared);
                });
          }
        });
  });
  const auto cost = [&](Index f) {
    return std::log(normalizers.col(f).sum()) -
           exaggeration * log_similarities.col(f).sum() / masses.sum();
  };
  // A gain below this is no reason to move a map that has come to rest.
  constexpr double kLeastGain = 1e-3;
  Index best = 0;
  while (best + 1 < kFactors && cost(best + 1) < cost(best) - kLeastGain) ++best;
  return std::sqrt(squared_factor(best));
}

}  // namespace fastembed::detail
