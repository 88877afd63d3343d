// UMAP's similarity of two map points, K(s) = 1 / (1 + a sᵇ) at the squared distance s.
#pragma once

#include "../core/rough_power.hpp"

namespace fastembed {

struct UmapCurve {
  double a = 1, b = 1;

  /// The distance at which the similarity is a half.
  double width() const { return std::pow(a, -0.5 / b); }
};

/// The least-squares fit to a curve that is 1 up to `min_dist`, and then decays over `spread`.
inline UmapCurve fit_umap_curve(double min_dist, double spread) {
  constexpr int kSamples = 300, kSteps = 40;
  constexpr double kReach = 3;
  // Gauss and Newton's method on log a and b, with distances in units of the spread.
  Eigen::Vector2d fit(0, 1);
  for (int step = 0; step < kSteps; ++step) {
    Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
    Eigen::Vector2d right = Eigen::Vector2d::Zero();
    for (int sample = 1; sample < kSamples; ++sample) {
      const double x = kReach * sample / (kSamples - 1);
      const Eigen::Vector2d terms(1, 2 * std::log(x));
      const double value = 1 / (1 + std::exp(fit.dot(terms)));
      const Eigen::Vector2d slope = -value * (1 - value) * terms;
      normal += slope * slope.transpose();
      right += slope * (std::min(1.0, std::exp(min_dist / spread - x)) - value);
    }
    const Eigen::Vector2d move(normal(1, 1) * right[0] - normal(0, 1) * right[1],
                               normal(0, 0) * right[1] - normal(0, 1) * right[0]);
    fit += move / (normal(0, 0) * normal(1, 1) - detail::square(normal(0, 1)));
  }
  return {std::exp(fit[0]) * std::pow(spread, -2 * fit[1]), fit[1]};
}

namespace detail {

/// The vector forms.
class UmapKernel {
 public:
  explicit UmapKernel(UmapCurve curve)
      : a_(float(curve.a)),
        b_(float(curve.b)),
        touching_(float(1e-6 * square(curve.width()))),
        power_(curve.a, curve.b, kRange) {}

  /// -d log K / ds
  FASTEMBED_INLINE Floats slope(Floats s) const {
    s += touching_;
    const Floats odds = power_(s);
    return b_ * odds / fma(s, odds, s);
  }
  /// d log(1 - K) / ds, over b. The core caps the force between points that nearly touch.
  FASTEMBED_INLINE Floats repulsion(Floats s, Floats core) const {
    const Floats softened = s + core;
    return Floats(1) / fma(softened, power_(s), softened);
  }
  Floats log_value(Floats s) const { return -log(Floats(1) + exact_power(s)); }
  Floats log_complement(Floats s) const { return -log(Floats(1) + Floats(1) / exact_power(s)); }

 private:
  /// Products with powers between 2^-60 and 2^60 stay normal numbers.
  static constexpr float kRange = 60;

  Floats exact_power(Floats s) const { return a_ * exp(b_ * log(s + touching_)); }

  Floats a_, b_, touching_;
  RoughPower power_;
};

}  // namespace detail

}  // namespace fastembed
