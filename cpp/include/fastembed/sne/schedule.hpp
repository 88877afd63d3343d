// The phases of a descent.
#pragma once

#include "../layout/similarity.hpp"
#include "options.hpp"

namespace fastembed::detail {

/// The settings of one step.
struct Step {
  float exaggeration = 1;
  float rate = 0;  ///< For a quarter of the gradient, as in openTSNE.
  /// How fast the gains grow. It makes up for a given rate that does not suit the points.
  float gain_growth = 1;
  float momentum = 0;
  bool every_edge = true;  ///< Or else the light ones take turns.
  float spacing = 0;       ///< Of the mesh, at most.
  bool from_rest = false;
  /// If set, the map is first scaled to its best size under this exaggeration.
  std::optional<double> dilation;
};

struct Phase {
  double steps = 0;
  Glide exaggeration{1, 1};
  double momentum = 0.8;
  Glide gain_growth{1, 1};
  bool every_edge = false;
  double spacing = 0.5;
  bool dilates = false;
};

/// Up to here steps are cheap, so a run takes more of them and visits more edges in each.
constexpr double kFewPoints = 15'000;

/// Strong attraction sorts the points into their groups, and unfolds a sheet.
inline Phase gathering(double exaggeration) {
  Phase phase;
  phase.steps = 50;
  phase.exaggeration = {exaggeration, exaggeration};
  return phase;
}

/// Dropping the exaggeration at once would freeze finer structure in a poor arrangement.
inline Phase annealing(Glide exaggeration) {
  Phase phase;
  phase.steps = 70;
  phase.exaggeration = exaggeration;
  phase.momentum = 0.86;
  return phase;
}

/// Light edges cost as much as heavy ones. The more points there are, the more of them take turns.
/// But they are long, so under a light tail each step needs them all.
inline EdgeTurns edge_turns(Index n, Similarity similarity) {
  if (similarity.heaviness() < 1) return {};
  return double(n) <= kFewPoints ? EdgeTurns{0.95, 4} : EdgeTurns{0.85, 8};
}

/// Under a light tail the attraction grows with distance. Tight groups are then stiff, and only
/// come to rest if the gains stop growing back.
struct Tail {
  double heaviness;  ///< 1 for t-SNE, and 0 for SNE.

  double blend(double sne, double tsne) const { return heaviness * tsne + (1 - heaviness) * sne; }
  double cooled_to(double sne) const { return std::pow(sne, 1 - heaviness); }
};

/// The map takes its shape. A faster or longer expansion would lower the cost by tearing it.
inline Phase expansion(Tail tail, double exaggeration) {
  Phase phase;
  phase.steps = tail.blend(300, 130);
  phase.exaggeration = {exaggeration, exaggeration};
  phase.momentum = 0.9;
  // An exaggerated map is smaller, and so gets there sooner.
  const double growth = tail.blend(1, std::clamp(std::pow(exaggeration, -3), 0.1, 1.0));
  phase.gain_growth = {growth, growth * tail.cooled_to(0.1)};
  phase.spacing = 0.6;
  return phase;
}

/// Short steps over every edge put near points in order. In t-SNE the attraction is a little weak,
/// which keeps the pressure that spreads them evenly. A large map is dilated further, and would
/// soon clot. A run that continues a map is there to lower the cost, and so takes the true one.
inline Phase settling(double n, Tail tail, double exaggeration, bool continued) {
  Phase phase;
  phase.steps = tail.blend(60, n <= kFewPoints ? 50 : 16);
  phase.exaggeration.from = phase.exaggeration.to =
      (continued ? 1 : tail.blend(1, 0.88)) * exaggeration;
  phase.momentum = tail.blend(0.8, 0.7);
  phase.gain_growth = {tail.blend(1, 0.3) * tail.cooled_to(0.1),
                       tail.blend(1, 0.3) * tail.cooled_to(0.003)};
  phase.every_edge = true;
  phase.dilates = tail.heaviness > 0;
  return phase;
}

/// The settings of every step of a run.
class Schedule {
 public:
  Schedule(Index n, Similarity similarity, const EmbeddingOptions& options)
      : n_(double(n)),
        rate_(options.learning_rate),
        coarseness_(options.coarseness),
        late_(options.exaggeration) {
    const double early = options.early_exaggeration, late = options.exaggeration;
    const Tail tail{similarity.heaviness()};
    if (early != 1) phases_ = {gathering(early), annealing({early, late})};
    phases_.push_back(expansion(tail, late));
    phases_.push_back(settling(n_, tail, late, early == 1 && options.start.size() > 0));
    // A step stays within a Gaussian's width, and within a small part of the map.
    longest_step_ = float(
        tail.blend(std::min(1.0, std::sqrt(n_) / 10), std::clamp(std::sqrt(n_) / 20, 2.0, 5.0)));
    for (const Phase& phase : phases_) planned_ += phase.steps;
    // Steps cost next to nothing on few points, so those get more.
    length_ = options.max_iter.value_or(int(planned_ * std::clamp(4000 / n_, 1.0, 3.0)));
    // The way that a map travels grows with the square of the steps. Extra ones are partly
    // spent on a finer path, since going much further would tear it.
    pace_ = std::pow(std::min(1.0, planned_ / length_), tail.heaviness);
  }

  int length() const { return length_; }
  float longest_step() const { return longest_step_; }

  Step operator[](int number) const {
    double done = 0;
    int first = 0, last = 0;
    const Phase* phase = phases_.data();
    for (;; ++phase, first = last) {
      last = int((done += phase->steps) * length_ / planned_);
      if (number < last || phase == &phases_.back()) break;
    }
    const double progress = (number - first + 0.5) / (last - first);
    const double exaggeration = phase->exaggeration.at(progress);
    // Attraction alone is stable up to a rate near n / exaggeration (Linderman and Steinerberger
    // 2019).
    const double suited = n_ / std::max(1.0, exaggeration), rate = rate_ ? 4 * *rate_ : suited;
    Step step;
    step.exaggeration = float(exaggeration);
    step.rate = float(rate);
    step.gain_growth =
        float(suited / rate * phase->gain_growth.at(progress) * (exaggeration > late_ ? 1 : pace_));
    step.momentum = float(phase->momentum);
    step.every_edge = phase->every_edge;
    step.spacing = float(phase->spacing * coarseness_);
    step.from_rest = number == first;
    // An exaggerated map is meant to stay compact, and tears if it is stretched as far.
    if (step.from_rest && phase->dilates)
      step.dilation = exaggeration * std::sqrt(std::max(1.0, late_));
    return step;
  }

 private:
  double n_;
  std::optional<double> rate_;
  double coarseness_, late_, planned_ = 0, pace_ = 1;
  std::vector<Phase> phases_;
  int length_;
  float longest_step_;
};

}  // namespace fastembed::detail
