// The sum of a symmetric operator's negative eigenvalues, without finding them all: the largest are
// split off, and the rest comes from stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017).
#pragma once

#include "../linalg/eigensolver.hpp"

namespace fastembed::detail {

/// P A P, where P projects out the orthonormal columns.
inline Operator<float> deflated(Operator<float> A, Matrix<float> columns, const Context& context) {
  const auto project_out = [columns = std::move(columns), &context](Matrix<float> block) {
    subtract_along<float>(block, columns, context);
    return block;
  };
  return {A.size, [A, project_out](const Matrix<float>& block) {
            return project_out(A.apply(project_out(block)));
          }};
}

/// A Lanczos recurrence from each of a block of random vectors z. Its tridiagonal matrix gives a
/// Gauss rule for zᵀ f(A) z, whose expectation is the trace of f(A).
class LanczosQuadrature {
 public:
  static constexpr Index kProbes = 16, kMostSteps = 128;

  LanczosQuadrature(const Operator<float>& A, Random& random, const Context& context)
      : A_(A),
        context_(context),
        current_(A.size, kProbes),
        previous_(Matrix<float>::Zero(A.size, kProbes)),
        diagonal_(kMostSteps, kProbes),
        beside_(Matrix<double>::Zero(kMostSteps + 1, kProbes)) {
    const float entry = 1 / std::sqrt(float(A.size));
    std::generate_n(current_.data(), current_.size(),
                    [&] { return random.uniform() < 0.5 ? entry : -entry; });
  }

  /// Each probe's estimate of Σ max(-λ, 0), once the recurrence has taken this many steps.
  Vector<double> negative_sums(Index steps) {
    while (steps_ < steps) step();
    Vector<double> sums(kProbes);
    for (Index p = 0; p < kProbes; ++p) {
      Matrix<double> tridiagonal = Matrix<double>::Zero(steps, steps);
      for (Index s = 0; s < steps; ++s) {
        tridiagonal(s, s) = diagonal_(s, p);
        if (s > 0) tridiagonal(s, s - 1) = beside_(s, p);
      }
      const auto rule = dense_eigenpairs<double>(std::move(tridiagonal), steps, context_);
      sums[p] = double(A_.size) * rule.vectors.row(0).cwiseAbs2().dot((-rule.values).cwiseMax(0));
    }
    return sums;
  }

  /// Each probe's estimate of the trace. It needs one step.
  Vector<double> traces() const { return double(A_.size) * diagonal_.row(0).transpose(); }

 private:
  void step() {
    Matrix<float> next = A_.apply(current_);
    const Vector<double> along = inner_products<float>(current_, next, context_).diagonal();
    for (Index i = 0; i < A_.size; ++i) {
      for (Index p = 0; p < kProbes; ++p)
        next(i, p) -= float(along[p] * current_(i, p) + beside_(steps_, p) * previous_(i, p));
    }
    const Vector<double> lengths =
        inner_products<float>(next, next, context_).diagonal().cwiseSqrt();
    diagonal_.row(steps_) = along.transpose();
    beside_.row(++steps_) = lengths.transpose();
    const Vector<float> inverses =
        lengths.unaryExpr([](double length) { return length > 0 ? float(1 / length) : 0.f; });
    previous_.swap(current_);
    current_ = next * inverses.asDiagonal();
  }

  const Operator<float>& A_;
  const Context& context_;
  Matrix<float> current_, previous_;
  Matrix<double> diagonal_, beside_;
  Index steps_ = 0;
};

/// The probes' estimates of Σ max(-λ, 0). They also estimate the trace, which is known, and a probe
/// that errs in one errs in the other. So the trace serves as a control variate.
class NegativeSum {
 public:
  explicit NegativeSum(double trace) : trace_(trace) {}

  void add(LanczosQuadrature& quadrature, Index steps) {
    constexpr Index kProbes = LanczosQuadrature::kProbes;
    sums_.conservativeResize(probes() + kProbes);
    misses_.conservativeResize(probes());
    sums_.tail(kProbes) = quadrature.negative_sums(steps);
    misses_.tail(kProbes) = quadrature.traces().array() - trace_;
  }

  Index probes() const { return sums_.size(); }
  double value() const { return std::max(0.0, corrected().mean()); }
  double standard_error() const { return about_mean(corrected()).norm() / double(probes() - 2); }

 private:
  static Vector<double> about_mean(const Vector<double>& x) { return x.array() - x.mean(); }

  Vector<double> corrected() const {
    const Vector<double> x = about_mean(misses_);
    const double slope = x.squaredNorm() > 0 ? x.dot(sums_) / x.squaredNorm() : 0;
    return sums_ - std::clamp(slope, -1.0, 0.0) * misses_;
  }

  double trace_;
  Vector<double> sums_, misses_;
};

/// Σ max(-λ, 0), to within 1% of the sum of the positive eigenvalues. The trace must be positive.
inline double estimate_negative_inertia(Operator<float> A, double trace, const Context& context) {
  // Large eigenvalues would add to the variance and to the steps.
  constexpr Index kSplitOff = 64;
  // For the standard error, and for the change when the steps double. Both fit well within 1%.
  constexpr double kTolerance = 0.002;
  constexpr Index kFirstSteps = 8, kMostProbes = 1024;

  EigenOptions solver;
  solver.loosen(1e-2);
  solver.noise = 1e-5 * trace;
  solver.max_iterations = 30;
  double known = 0, rest_of_trace = trace;
  for (const float sign : {1.f, -1.f}) {
    const Operator<float> end{
        A.size, [=](const Matrix<float>& block) { return Matrix<float>(sign * A.apply(block)); }};
    // Not top_eigenpairs, which would search on for copies of equal eigenvalues.
    const auto pairs =
        BlockLanczos<float>(end, kSplitOff, LanczosQuadrature::kProbes, solver, context).solve();
    known += (-sign * pairs.values).cwiseMax(0).sum();
    rest_of_trace -= sign * pairs.values.sum();
    A = deflated(A, pairs.vectors, context);
  }

  // The first probes settle the number of steps.
  Random random(0);
  LanczosQuadrature first(A, random, context);
  Index steps = kFirstSteps;
  double rough = first.negative_sums(steps).mean();
  const auto allowed = [&] { return kTolerance * (trace + known + rough); };
  for (double before = kInfinity<double>;
       std::abs(rough - before) > allowed() && steps < LanczosQuadrature::kMostSteps;) {
    before = std::exchange(rough, first.negative_sums(steps *= 2).mean());
  }
  NegativeSum rest(rest_of_trace);
  rest.add(first, steps);
  while (rest.standard_error() > allowed() && rest.probes() < kMostProbes) {
    LanczosQuadrature more(A, random, context);
    rest.add(more, steps);
  }
  return known + rest.value();
}

}  // namespace fastembed::detail
