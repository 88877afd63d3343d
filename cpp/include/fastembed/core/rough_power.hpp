// Powers at a fraction of the cost of a logarithm and an exponential.
#pragma once

#include "simd.hpp"

namespace fastembed::detail {

/// a xᵖ within (1 + p) / 2 percent, for x of at least 0. A float's bits are a piecewise linear
/// logarithm, and a parabola corrects each piece, there and back.
class RoughPower {
 public:
  /// Results stay between 2 to the power of -`range` and of `range`.
  RoughPower(double a, double p, float range)
      : p_(float(p)),
        squared_(float(-p * kBend)),
        linear_(float(3 * p * kBend)),
        constant_(float(kUnit * (std::log2(a) + kBias * (1 - p)) - 2 * p * kBend)),
        lowest_((kBias - range) * kUnit),
        highest_((kBias + range) * kUnit) {}

  FASTEMBED_INLINE Floats operator()(Floats x) const {
    const Floats m = mantissa(x), rest = fma(fma(m, squared_, linear_), m, constant_);
    const Floats log = fma(bits_as_number(x), p_, rest);
    const Floats linear = number_as_bits(min(max(log, lowest_), highest_)), u = mantissa(linear);
    // The parabola nearest to 2^(u - 1) / u.
    return linear * fma(fma(u, Floats(0.2286f), Floats(-0.6792f)), u, Floats(1.4466f));
  }

 private:
  static constexpr float kUnit = 0x1p23f, kBias = 127;
  /// log₂ m is about m - 1 + 0.3466 (m - 1) (2 - m).
  static constexpr float kBend = 0.3466f * kUnit;

  Floats p_, squared_, linear_, constant_, lowest_, highest_;
};

}  // namespace fastembed::detail
