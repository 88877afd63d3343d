// The attraction Σⱼ pᵢⱼ slope(sᵢⱼ) (yᵢ - yⱼ), and its term in the cost.
#pragma once

#include "edge_slices.hpp"
#include "layout.hpp"

namespace fastembed::detail {

/// D is the number of dimensions, and a kernel has the `slope` and `log_value` of a similarity.
class Attraction {
 public:
  /// The weights are those that the edges were added with, and are referred to.
  Attraction(EdgeSlices edges, const float* weights)
      : edges_(std::move(edges)), weights_(weights) {}

  /// Of the edges' weights.
  double total() const { return edges_.total; }

  /// Writes `factor` times the attraction on each point, per unit of its weight, for edges that are
  /// scaled to a total of 1. Unless it takes `every_edge`, each call is the next turn of the light
  /// ones.
  template <int D, class Kernel>
  void compute(const Layout& y, Kernel kernel, float factor, bool every_edge, Layout& out,
               const Context& context) {
    turn_ = (turn_ + 1) % edges_.turns;
    factor = float(factor / std::max(edges_.total, 1e-30));
    interleave<D>(y, context);
    parallel_for(context, edges_.count(), kChunk, [&](Index begin, Index end) {
      pull<D>(begin, end, kernel, factor, every_edge, out);
    });
  }

  /// Σ pᵢⱼ log K(sᵢⱼ) over every edge.
  template <int D, class Kernel>
  double expected_log_similarity(const Layout& y, Kernel kernel, const Context& context) {
    interleave<D>(y, context);
    return parallel_sum(context, edges_.count(), kChunk, [&](Index begin, Index end) {
      return log_similarity<D>(y.rows(), begin, end, kernel);
    });
  }

 private:
  static constexpr Index kChunk = EdgeSlices::kWindow / kLanes;

  /// One point's coordinates side by side, so that one load fetches two or four of them.
  template <int D>
  void interleave(const Layout& y, const Context& context) {
    const Index axes = D ? D : y.rows(), step = D == 1 || D == 2 ? 2 : round_up(axes, 4);
    if (positions_.rows() != y.cols() || positions_.cols() != step)
      positions_.setZero(y.cols(), step);
    parallel_for(context, y.cols(), kPointChunk, [&](Index begin, Index end) {
      if constexpr (D == 2) {
        const float *first = &y(0, 0), *second = &y(1, 0);
        float* to = positions_.data();
        for (Index i = begin; i < end; ++i) to[2 * i] = first[i], to[2 * i + 1] = second[i];
      } else {
        positions_.block(begin, 0, end - begin, axes) =
            y.middleCols(begin, end - begin).transpose();
      }
    });
  }

  template <int D>
  FASTEMBED_INLINE void gather(const std::int32_t* words, std::int32_t id_mask, Floats* out) const {
    const auto id = [=](int l) { return std::size_t(std::uint32_t(words[l] & id_mask)); };
    if constexpr (D == 1 || D == 2) {
      gather_pairs(positions_.data(), id, out[0], out[1]);
    } else {
      const std::size_t step = D ? 4 : positions_.cols();
      for (std::size_t a = 0; a < step; a += 4) {
        Floats quad[4];
        gather_quads([=, base = positions_.data() + a](int l) { return base + step * id(l); },
                     quad);
        for (int q = 0; q < 4; ++q) out[a + q] = quad[q];
      }
    }
  }

  /// Calls visit(weight, s) on each register of edges. By then `differences` holds own - other, and
  /// s is its squared length. The weight lacks the lane's scale.
  template <int D, class Registers, class Visit>
  FASTEMBED_INLINE void walk(const std::int32_t* words, Index count, Index axes,
                             const Registers& own, Registers& differences,
                             const Visit& visit) const {
    for (const std::int32_t* last = words + count * kLanes; words < last; words += kLanes) {
      prefetch(words, 2048);
      gather<D>(words, edges_.id_mask, differences.data());
      Floats s(0);
      for (Index a = 0; a < axes; ++a) {
        differences[a] = own[a] - differences[a];
        s = fma(differences[a], differences[a], s);
      }
      visit(square(to_floats(words)), s);
    }
  }

  template <int D, class Kernel>
  void pull(Index first_slice, Index last_slice, Kernel kernel, float factor, bool every_edge,
            Layout& out) const {
    const Index axes = D ? D : out.rows();
    auto own = axis_registers<D>(axes), other = own, sum = own;
    const auto add_edges = [&](const std::int32_t* words, Index count) FASTEMBED_INLINE_LAMBDA {
      walk<D>(words, count, axes, own, other, [&](Floats weight, Floats s) FASTEMBED_INLINE_LAMBDA {
        weight = weight * kernel.slope(s);
        for (Index a = 0; a < axes; ++a) sum[a] = fma(weight, other[a], sum[a]);
      });
    };
    const Index first_turn = every_edge ? 0 : turn_, turns = every_edge ? edges_.turns : 1;
    const Floats scaled_up(float(edges_.turns / turns));
    for (Index number = first_slice; number < last_slice; ++number) {
      const PointId* points = &edges_.points[number * kLanes];
      const EdgeSlices::Slice slice = edges_.slices[number];
      gather<D>(points, -1, own.data());
      for (Index a = 0; a < axes; ++a) sum[a] = Floats(0);
      for (Index turn = first_turn; turn < first_turn + turns; ++turn)
        add_edges(slice.light + turn * slice.turn_step, slice.per_turn);
      for (Index a = 0; a < axes; ++a) sum[a] = sum[a] * scaled_up;
      add_edges(slice.heavy, slice.heavy_count);
      for (Index a = 0; a < axes; ++a) {
        float lanes[kLanes];
        (sum[a] * Floats::load(&edges_.scales[number * kLanes]) * Floats(factor)).store(lanes);
        for (int l = 0; l < kLanes; ++l) out(a, points[l]) = lanes[l];
      }
    }
  }

  template <int D, class Kernel>
  double log_similarity(Index rows, Index first_slice, Index last_slice, Kernel kernel) const {
    const Index axes = D ? D : rows;
    auto own = axis_registers<D>(axes), other = own;
    double total = 0;
    for (Index number = first_slice; number < last_slice; ++number) {
      const Index first = number * kLanes;
      gather<D>(&edges_.points[first], -1, own.data());
      const Floats scale = Floats::load(&edges_.scales[first]);
      Floats sum(0);
      edges_.for_each_run(edges_.slices[number], [&](const std::int32_t* words, Index count) {
        walk<D>(words, count, axes, own, other, [&](Floats weight, Floats s) {
          sum = fma(scale * weight, kernel.log_value(s), sum);
        });
      });
      float lanes[kLanes];
      sum.store(lanes);
      for (Index l = 0; l < std::min<Index>(kLanes, edges_.size - first); ++l)
        total += lanes[l] * (weights_ ? weights_[edges_.points[first + l]] : 1);
    }
    return total;
  }

  EdgeSlices edges_;
  const float* weights_;
  Index turn_ = 0;
  Matrix<float> positions_;
};

}  // namespace fastembed::detail
