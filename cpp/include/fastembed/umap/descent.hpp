// The descent on UMAP's cost. Each step reads the old map and each point moves only itself, so
// threads cannot change the result.
#pragma once

#include "../layout/attraction.hpp"
#include "../layout/loop.hpp"
#include "repulsion.hpp"
#include "schedule.hpp"

namespace fastembed::detail {

/// It refers to the context.
class UmapDescent final : public Run {
 public:
  UmapDescent(const Graph& graph, const Vector<float>& weights, const UmapForces& forces,
              const UmapSchedule& schedule, const Context& context)
      : forces_(forces),
        schedule_(schedule),
        context_(context),
        kernel_(forces.curve),
        shares_(degree_shares(graph)),
        attraction_({graph, shares_.data(), {}, context}, shares_.data()),
        samples_(graph.size(), weights, forces.seed) {}

  int length() const override { return shares_.size() > 1 ? schedule_.steps : 0; }

  void step(int number, Layout& y) override {
    y.rows() == 2 ? move<2>(number, y) : move<kAnyDimensions>(number, y);
  }

  /// -Σ vᵢⱼ (log Kᵢⱼ + repulsion / 2 × meanₖ log(1 - Kᵢₖ)) / Σ vᵢⱼ, with the mean from samples.
  double cost(const Layout& y) override {
    constexpr int kSamples = 8;
    const double total = attraction_.total();
    if (total == 0) return 0;
    samples_.draw(y, forces_.seed);
    const double apart = parallel_sum(context_, y.cols(), kChunk, [&](Index begin, Index end) {
      auto own = axis_registers<kAnyDimensions>(y.rows()), differences = own;
      Floats sum(0);
      for (Index i = begin; i < end; i += kLanes) {
        for (Index a = 0; a < y.rows(); ++a) own[a] = Floats::load_first(&y(a, i), end - i);
        const Floats share = Floats::load_first(&shares_[i], end - i);
        samples_.for_each<kAnyDimensions>(i, kSamples, own, differences, [&](Floats s) {
          sum = fma(share, (Floats(0) < s) & kernel_.log_complement(s), sum);
        });
      }
      return double(sum.sum());
    });
    return -attraction_.expected_log_similarity<kAnyDimensions>(y, kernel_, context_) / total -
           forces_.repulsion / 2 * apart / kSamples;
  }

 private:
  static constexpr Index kChunk = 256;

  /// Each point's share of all edges. Its forces are taken per unit of that.
  static Vector<float> degree_shares(const Graph& graph) {
    Vector<double> degrees(graph.size());
    for (Index i = 0; i < graph.size(); ++i) degrees[i] = graph.degree(i);
    return (degrees / std::max(degrees.sum(), 1e-300)).cwiseMax(1e-18).cast<float>();
  }

  /// Adam (Kingma and Ba 2015), with one second moment for all axes of a point, so that a turned
  /// map moves alike.
  template <int D>
  void move(int number, Layout& y) {
    constexpr float kMomentum = 0.5f, kMemory = 0.9f;
    // Weaker forces make shorter steps, so that a group with no edge to the rest stops drifting.
    constexpr float kLeastForce = 0.01f;
    const Index axes = D ? D : y.rows();
    if (number == 0) {
      pull_ = velocity_ = Layout::Zero(axes, y.cols());
      squares_.setZero(y.cols());
    }
    const double done = double(number) / schedule_.steps, width = forces_.curve.width();
    const int count = int(std::lround(schedule_.samples.at(done)));
    // An edge pulls twice, once from each of its ends. Forces are in units of 1 / width.
    attraction_.compute<D>(y, kernel_, float(2 * width), true, pull_, context_);
    samples_.draw(y, Random(forces_.seed + std::uint64_t(number)).bits());
    const Floats push(
        float(width * forces_.curve.b * forces_.repulsion * schedule_.repulsion.at(done) / count));
    const Floats rate(float(width * schedule_.rate * std::pow(1 - done, schedule_.cooling)));
    const Floats core(float(square(width) * schedule_.core.at(done)));
    const Floats unbias(1 / (1 - std::pow(kMemory, float(number + 1))));
    parallel_for(context_, y.cols(), kChunk, [&](Index begin, Index end) {
      auto own = axis_registers<D>(axes), differences = own, force = own;
      const UmapKernel kernel = kernel_;
      for (Index i = begin; i < end; i += kLanes) {
        const auto load = [=](const float& first) { return Floats::load_first(&first, end - i); };
        for (Index a = 0; a < axes; ++a) own[a] = load(y(a, i)), force[a] = Floats(0);
        samples_.for_each<D>(i, count, own, differences, [&](Floats s) FASTEMBED_INLINE_LAMBDA {
          const Floats weight = kernel.repulsion(s, core);
          for (Index a = 0; a < axes; ++a) force[a] = fma(weight, differences[a], force[a]);
        });
        Floats squared(square(kLeastForce));
        for (Index a = 0; a < axes; ++a) {
          force[a] = push * force[a] - load(pull_(a, i));
          squared = fma(force[a], force[a], squared);
        }
        squared = fma(Floats(kMemory), load(squares_[i]) - squared, squared);
        squared.store_first(&squares_[i], end - i);
        const Floats gain = rate / sqrt(squared * unbias);
        for (Index a = 0; a < axes; ++a) {
          const Floats velocity =
              fma(Floats(kMomentum), load(velocity_(a, i)) - force[a], force[a]);
          velocity.store_first(&velocity_(a, i), end - i);
          fma(gain, velocity, own[a]).store_first(&y(a, i), end - i);
        }
      }
    });
  }

  UmapForces forces_;
  UmapSchedule schedule_;
  const Context& context_;
  UmapKernel kernel_;
  Vector<float> shares_;
  Attraction attraction_;
  NegativeSamples samples_;
  Layout pull_, velocity_;
  Vector<float> squares_;
};

}  // namespace fastembed::detail
