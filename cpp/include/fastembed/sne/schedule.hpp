// The phases of an optimisation.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "../core/checks.hpp"

namespace fastembed {

/// How t-SNE and SNE descend.
struct DescentOptions {
  /// Steps over all phases, which keep their proportions. More give a slightly lower cost.
  std::optional<int> max_iter;
  /// In scikit-learn's unit, and held throughout. By default each phase has its own.
  std::optional<double> learning_rate;
  /// The attraction's factor in the first phase. 1 skips that phase, as to continue a finished map.
  double early_exaggeration = 12;
  /// Its factor afterwards. Raising it packs clusters tighter.
  double exaggeration = 1;
  /// Scales the mesh spacing. Halving it makes forces 10 times as accurate, and the mesh larger.
  double coarseness = 1;
  /// Gets the steps done, the cost and the map every `callback_every` steps. True stops the run.
  std::function<bool(int step, double cost, const Matrix<double>& map)> callback;
  int callback_every = 50;
};

struct Phase {
  int steps;
  float exaggeration;
  float rate;  ///< For a quarter of the gradient, as in openTSNE.
  float momentum;
  double mass;    ///< The share of P whose edges attract. Light edges cost as much as heavy ones.
  float spacing;  ///< Of the mesh, at most.
};

inline void check(const DescentOptions& options) {
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1.");
  const double rate = options.learning_rate.value_or(1);
  require(rate > 0 && rate < 1e12, "learning_rate must be positive and below 1e12, but is ", rate,
          ".");
  for (const double factor : {options.early_exaggeration, options.exaggeration}) {
    require(factor > 0 && factor < 1e6, "An exaggeration must be positive and below 1e6, but is ",
            factor, ".");
  }
  require(options.coarseness >= 0.1 && options.coarseness <= 2,
          "coarseness must be between 0.1 and 2.");
  require(options.callback_every >= 1, "callback_every must be at least 1.");
}

/// A rate of n / exaggeration is the largest at which attraction alone is stable (Linderman and
/// Steinerberger 2019). High momentum then speeds the slow expansion, and a last phase settles it.
inline std::vector<Phase> make_schedule(Index n, bool gaussian, const DescentOptions& options) {
  const float early = float(options.early_exaggeration), late = float(options.exaggeration);
  const auto rate = [&](float exaggeration) {
    return float(options.learning_rate ? 4 * *options.learning_rate
                                       : double(n) / std::max(1.0f, exaggeration));
  };
  std::vector<Phase> phases{{120, early, rate(early), 0.8f, 0.7, 0.5f},
                            {250, late, rate(late), 0.95f, 0.9, 0.6f},
                            {80, late, rate(late), 0.8f, 0.99, 0.5f}};
  if (gaussian) {
    // SNE's attraction grows with distance, so its light edges, which are long, cannot be dropped.
    phases[1] = {150, late, rate(late), 0.9f, 1, 0.5f};
    phases[2].mass = 1;
  }
  if (early == 1) phases.erase(phases.begin());

  int planned = 0, planned_so_far = 0, given = 0;
  for (const Phase& phase : phases) planned += phase.steps;
  for (Phase& phase : phases) {
    planned_so_far += phase.steps;
    phase.steps =
        int(std::int64_t(options.max_iter.value_or(planned)) * planned_so_far / planned) - given;
    given += phase.steps;
    phase.spacing *= float(options.coarseness);
  }
  return phases;
}

}  // namespace fastembed
