// Every loss is Σ w (v - t)² over the known pairs i < j. The value v is the map's distance, or its
// square for S-stress, and the target t is the disparity in the same form.
#pragma once

#include <array>

#include "../core/checks.hpp"
#include "../core/medians.hpp"
#include "disparity_curve.hpp"

namespace fastembed {

enum class Loss {
  kStress,   ///< Σ w (d - δ)² over i < j.
  kSStress,  ///< Σ w (d² - δ²)² over i ≠ j.
  kSammon,   ///< Σ w (d - δ)² / δ, divided by Σ w δ.
};

/// What the map may change about δ: nothing, its origin and unit, all but its order, or as much as
/// a smooth rising curve can.
enum class Level { kRatio, kInterval, kOrdinal, kSpline };

/// The curve of the spline level.
struct Spline {
  int degree = 2;  ///< Of its pieces.
  int knots = 2;   ///< Between the least and the greatest δ.
};

/// Whether equal δ may get different disparities in an ordinal fit (primary) or not (secondary).
enum class Ties { kPrimary, kSecondary };

struct Criterion {
  Loss loss = Loss::kStress;
  Level level = Level::kRatio;
  Ties ties = Ties::kPrimary;
  Spline spline = {};

  /// Whether the disparities are fitted along the pairs in ascending order of δ.
  bool needs_order() const { return level == Level::kOrdinal || level == Level::kSpline; }
  bool squared() const { return loss == Loss::kSStress; }
  /// The value or target that stands for a length.
  double raised(double length) const { return squared() ? length * length : length; }
  double length_of(double value) const {
    return squared() ? std::copysign(std::sqrt(std::abs(value)), value) : value;
  }
};

namespace detail::stress {

/// A map with one row per axis, so that a register holds neighbouring points.
using Axes = Matrix<double>;

inline double dot(const Axes& a, const Axes& b) { return a.cwiseProduct(b).sum(); }

struct Sums {
  double loss = 0;    ///< Σ w (v - t)²
  double excess = 0;  ///< Σ w v (v - t)
  double values = 0;  ///< Σ w v²

  /// Σ w t²
  double targets() const { return loss - 2 * excess + values; }
  /// The factor on the values that gives the least loss.
  double best_factor() const { return values > std::max(excess, 0.0) ? 1 - excess / values : 1; }
  /// sqrt(1 - (Σ w v t)² / (Σ w v² Σ w t²)), in a form that does not cancel.
  double stress1() const {
    if (!(values > 0 && targets() > 0)) return loss > 0;
    return std::sqrt(std::max(0.0, loss - square(excess) / values) / targets());
  }

  Sums times(double factor) const { return {factor * loss, factor * excess, factor * values}; }

  void operator+=(const Sums& other) {
    loss += other.loss, excess += other.excess, values += other.values;
  }
};

/// S-stress along a line changes by c[0] x + c[1] x² + c[2] x³ + c[3] x⁴.
using Quartic = std::array<double, 4>;

/// Adds w (e + p x + q x²)² - w e², for a pair with residual e, p = 2 Δy·Δs and q = ‖Δs‖².
template <class Number>
FASTEMBED_INLINE void add_to_quartic(Number* c, Number w, Number e, Number p, Number q) {
  const Number twice = w + w;
  c[0] += twice * e * p;
  c[1] += w * p * p + twice * e * q;
  c[2] += twice * p * q;
  c[3] += w * q * q;
}

/// The sums of a run of pairs, a register at a time.
template <class T>
struct PackedSums {
  using P = Pack<T>;
  P loss{0}, excess{0}, values{0};

  /// Returns the c for which the pairs' gradient at point i is c (yᵢ - yⱼ).
  FASTEMBED_INLINE P add(P v, P t, P w, bool squared) {
    const P residual = v - t, weighted = w * residual, twice = weighted + weighted;
    loss = fma(weighted, residual, loss);
    excess = fma(weighted, v, excess);
    values = fma(w * v, v, values);
    return squared ? twice + twice : (P(0) < v) & (twice / v);
  }
  Sums total() const { return {loss.sum(), excess.sum(), values.sum()}; }
};

/// A loss as a function of the map, with the best disparities for each map. Since they are the
/// best, the gradient is that for fixed ones.
class Objective {
 public:
  virtual ~Objective() = default;

  /// If `point_losses` is given, each pair's term is added to it in halves, one for each end.
  virtual Sums evaluate(const Axes& map, Axes& gradient, Vector<double>* point_losses) = 0;

  /// For S-stress, at the map that was evaluated last and with its disparities.
  virtual Quartic along(const Axes& map, const Axes& direction) = 0;

  /// The relation between δ and its target at the last evaluation.
  virtual DisparityCurve curve() const { return {}; }

  /// What the loss is multiplied by when the targets are brought to the norm of δ.
  virtual double loss_unit() const { return 1; }
};

/// Turns a gradient into a step, by a symmetric and positive stand-in for the inverse Hessian.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  virtual void apply(Axes& gradient) const = 0;
};

}  // namespace detail::stress

}  // namespace fastembed
