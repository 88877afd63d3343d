// The settings of a UMAP descent over its steps.
#pragma once

#include "options.hpp"

namespace fastembed::detail {

/// The forces of a layout.
struct UmapForces {
  UmapCurve curve;
  /// The negative samples that each unit of an edge's weight stands for, times their strength.
  double repulsion = 5;
  std::uint64_t seed = 0;
};

struct UmapSchedule {
  int steps = 0;
  double rate = 0;     ///< About the length of the first step, in widths of the curve.
  double cooling = 1;  ///< The rate is in proportion to this power of the share of steps left.
  Glide repulsion{1, 1};
  /// Of the repulsion, for each point. Their noise matters only once the steps are short.
  Glide samples{16, 16};
  /// The squared distance, in widths, below which the repulsion fades. A wide core lets points pass
  /// each other, and a narrow one spaces them evenly at the end.
  Glide core{0.3, 0.01};
};

/// For a coarse copy of the graph. A longer run would forget the data's broad layout.
inline UmapSchedule coarse_schedule() {
  UmapSchedule schedule;
  schedule.steps = 40;
  schedule.rate = 0.7;
  return schedule;
}

/// For the whole graph. `refines` says that the start has its groups in place already.
inline UmapSchedule final_schedule(Index n, bool refines, const UmapOptions& options) {
  // Steps cost little on few points, so those get more.
  const double steps = std::clamp(120 * std::sqrt(20'000 / double(n)), 160.0, 360.0);
  // The more points there are, the more room they need to sort themselves into neighbourhoods.
  const double crowding = std::clamp(std::cbrt(double(n) / 1000), 1.0, 3.0);
  UmapSchedule schedule;
  schedule.steps = options.n_epochs.value_or(int(refines ? steps : 3 * steps));
  // Long steps part clusters more cleanly. They would fray a picture, but with more axes points
  // have room to pass each other.
  const bool roomy = options.n_components > 3;
  schedule.rate = (roomy ? 4 : 2) * options.learning_rate;
  schedule.cooling = roomy ? 1.5 : 3;
  schedule.repulsion = {crowding, std::sqrt(crowding)};
  schedule.samples = {12, 48};
  return schedule;
}

}  // namespace fastembed::detail
