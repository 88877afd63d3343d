// Landmarks stand in for all points where the n² pairs do not fit.
#pragma once

#include "../core/random.hpp"

namespace fastembed {

/// Rows in ascending order. They are drawn uniformly, so that their axes estimate those of all
/// points; spreading them out would give outliers too much say.
inline std::vector<Index> choose_landmarks(Index rows, Index count, std::uint64_t seed = 0) {
  return Random(seed).sample(rows, count);
}

}  // namespace fastembed
