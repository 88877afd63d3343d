// What every computed start shares: it needs only the broad layout of the bulk of the points.
#pragma once

#include "../core/medians.hpp"
#include "../linalg/eigensolver.hpp"

namespace fastembed::detail {

/// A start needs its axes only roughly.
inline EigenOptions rough_solver(std::uint64_t seed) {
  EigenOptions options;
  options.loosen(1e-3);
  options.max_iterations = 40;
  options.seed = seed;
  return options;
}

/// Several times the length that nine tenths of the nonzero `lengths` stay under. A point beyond
/// it would claim an axis for itself.
inline double outlier_bound(std::vector<double> lengths) {
  lengths.erase(std::remove(lengths.begin(), lengths.end(), 0.0), lengths.end());
  if (lengths.empty()) return 1;
  return 5 * decile(lengths, 9);
}

}  // namespace fastembed::detail
