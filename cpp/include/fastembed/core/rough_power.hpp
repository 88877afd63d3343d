// Powers at a fraction of the cost of a logarithm and an exponential.
#pragma once

#include "simd.hpp"

namespace fastembed::detail {

/// a xᵖ to about (1 + p) / 2 percent, for x of at least 0. The bits of a float, read as an integer,
/// are its logarithm but for a bow over each octave. A parabola in the mantissa takes that out,
/// there and back, and leaves no jump between octaves.
class RoughPower {
 public:
  /// Results stay between 2 to the power of -`range` and of `range`.
  RoughPower(double a, double p, float range)
      : p_(float(p)),
        offset_(float(kUnit * (std::log2(a) + kBias * (1 - p)))),
        lowest_((kBias - range) * kUnit),
        highest_((kBias + range) * kUnit) {}

  FASTEMBED_INLINE Floats operator()(Floats x) const {
    constexpr float kLogBow = 0.3466f * kUnit, kExpBow = 0.235f;
    const Floats logarithm = fma(bow(x), Floats(kLogBow), bits_as_number(x));
    const Floats rough = number_as_bits(min(max(fma(logarithm, p_, offset_), lowest_), highest_));
    return fma(bow(rough), Floats(-kExpBow), Floats(1)) * rough;
  }

 private:
  static constexpr float kUnit = 0x1p23f, kBias = 127;

  /// (m - 1) (2 - m) of the mantissa m.
  static FASTEMBED_INLINE Floats bow(Floats x) {
    const Floats m = mantissa(x);
    return fma(m, Floats(3) - m, Floats(-2));
  }

  Floats p_, offset_, lowest_, highest_;
};

}  // namespace fastembed::detail
