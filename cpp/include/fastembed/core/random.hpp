// Seeded random numbers. The standard distributions differ between platforms, and these do not.
#pragma once

#include <numeric>
#include <vector>

#include "types.hpp"

namespace fastembed {

/// SplitMix64 (Steele, Lea and Flood 2014).
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// In [0, 1).
  double uniform() { return double(bits() >> 11) * 0x1p-53; }

  /// In [0, count).
  Index below(Index count) { return Index(bits() % std::uint64_t(count)); }

  /// Box and Muller's transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * kPi * uniform());
  }

  template <class T>
  Matrix<T> normal_matrix(Index rows, Index cols) {
    Matrix<T> m(rows, cols);
    std::generate_n(m.data(), m.size(), [&] { return T(normal()); });
    return m;
  }

  /// Entries of mean 0 and variance 1, for where their distribution does not matter.
  Matrix<double> uniform_matrix(Index rows, Index cols) {
    Matrix<double> m(rows, cols);
    std::generate_n(m.data(), m.size(), [&] { return std::sqrt(12.0) * (uniform() - 0.5); });
    return m;
  }

  /// `count` distinct numbers of [0, population) in ascending order, or all if there are fewer.
  std::vector<Index> sample(Index population, Index count) {
    std::vector<Index> chosen;
    for (Index i = 0; i < population; ++i) {
      if (uniform() * double(population - i) < double(count - Index(chosen.size()))) {
        chosen.push_back(i);
      }
    }
    return chosen;
  }

 private:
  std::uint64_t state_;
};

}  // namespace fastembed
