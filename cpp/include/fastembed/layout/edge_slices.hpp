// The edges of a graph, laid out for the attraction, which is bound by memory traffic.
//
// Each lane of a register works on a point of its own, and points of like degree share a register,
// so there is little padding and no sum across lanes (Kreutzer et al. 2014, SELL-C-σ). An edge is
// one word. Its low bits are the other point, and the word as a whole is the square root of the
// edge's weight, relative to the row's heaviest.
//
// Most edges are light, yet cost as much as heavy ones. They cannot be dropped, since they hold a
// continuous sheet together. So they take turns: each step visits a share of them, scaled up.
#pragma once

#include "../graph/graph.hpp"

namespace fastembed::detail {

/// Which edges a step visits, unless it takes them all.
struct EdgeTurns {
  double heavy_mass = 1;  ///< The share of the graph's weight that every step visits.
  Index turns = 1;        ///< The steps that it takes to visit the rest.
};

/// The value above which edges hold about `mass` of P or more, per unit of their point's weight. It
/// is judged from a sample of rows.
inline float threshold_for_mass(const Graph& P, const float* weights, double mass) {
  // Short rows are cheap, and visiting only some of their edges would be noisy.
  constexpr double kLongRow = 100;
  const double degree = std::accumulate(P.lengths.begin(), P.lengths.end(), 0.0) / double(P.size());
  const double spare = (1 - mass) * square(std::min(1.0, degree / kLongRow));
  if (!(spare > 0)) return 0;
  // The top bits of a positive float are a logarithmic histogram bin.
  constexpr int kShift = 19;
  std::vector<double> histogram(1 << (31 - kShift), 0);
  double total = 0;
  for (Index i = 0; i < P.size(); i += 1 + P.size() / 2048) {
    for (const float* value = P.values_of(i); value < P.values_of(i) + P.lengths[i]; ++value) {
      std::uint32_t bits;
      const float relative = *value / (weights ? weights[i] : 1);
      std::memcpy(&bits, &relative, sizeof bits);
      histogram[bits >> kShift] += *value, total += *value;
    }
  }
  std::uint32_t bin = 0;
  double dropped = 0;
  while (bin + 1 < histogram.size() && (dropped += histogram[bin]) < spare * total) ++bin;
  const std::uint32_t bits = bin << kShift;
  float threshold;
  std::memcpy(&threshold, &bits, sizeof threshold);
  return total > 0 ? threshold : 0;
}

class EdgeSlices {
 public:
  /// This leaves 4 bits for the root of a weight.
  static constexpr Index kMostPoints = 1 << 27;
  /// Points are sorted by degree within windows that are short enough to keep neighbours close.
  static constexpr Index kWindow = 512;

  /// A slice's edges, a register of them at a time. In a band, all heavy edges come first and then
  /// each turn's, so that a step reads two streams. Padding points back at the lane's own point.
  struct Slice {
    std::int32_t *heavy, *light;
    Index heavy_count, per_turn;
    Index turn_step;  ///< From one turn's light edges to the next.
  };

  EdgeSlices() = default;
  /// For n points, whose rows are then added in order.
  EdgeSlices(Index n, EdgeTurns plan)
      : id_mask(id_mask_for(n)), turns(plan.turns), heavy_mass_(plan.heavy_mass) {}
  EdgeSlices(const Graph& P, const float* weights, EdgeTurns plan, const Context& context)
      : EdgeSlices(P.size(), plan) {
    add(P, weights, context);
  }

  /// Adds a band of rows, which must be whole windows unless it is the last. `weights` are those of
  /// its points, or null for ones.
  void add(const Graph& P, const float* weights, const Context& context) {
    const Index n = P.size();
    const float threshold = threshold_for_mass(P, weights, heavy_mass_);
    const auto weight = [=](Index i) { return weights ? weights[i] : 1; };
    std::vector<Survey> rows(n);
    std::vector<PointId> lanes(round_up(n, kLanes));  // Their rows of the band.
    total += parallel_sum(context, n, kWindow, [&](Index begin, Index end) {
      double sum = 0;
      std::int64_t keys[kWindow];
      for (Index i = begin; i < end; ++i) {
        rows[i] = survey(P, i, threshold * weight(i));
        sum += rows[i].total;
        keys[i - begin] = i - rows[i].heavy * kMostPoints;
      }
      std::sort(keys, keys + (end - begin));
      for (Index i = begin; i < end; ++i) lanes[i] = PointId(keys[i - begin] & (kMostPoints - 1));
      return sum;
    });
    std::fill(lanes.begin() + n, lanes.end(), lanes[n - 1]);
    for (const PointId i : lanes) {
      points.push_back(PointId(size + i));
      scales.push_back(float(rows[i].heaviest / weight(i) / square(double(kHeaviestWord))));
    }
    const Index first_slice = count();
    Index heavy_length = 0, turn_length = 0;
    for (Index first = 0; first < n; first += kLanes) {
      Index light = 0;
      for (int l = 0; l < kLanes; ++l)
        light = std::max<Index>(light, P.lengths[lanes[first + l]] - rows[lanes[first + l]].heavy);
      slices.push_back({nullptr, nullptr, rows[lanes[first]].heavy, ceil_div(light, turns), 0});
      heavy_length += slices.back().heavy_count;
      turn_length += slices.back().per_turn;
    }
    bands_.push_back(std::make_shared<Matrix<std::int32_t>>(
        large_matrix<std::int32_t>(heavy_length + turns * turn_length, kLanes)));
    std::int32_t *heavy = bands_.back()->data(), *light = heavy + heavy_length * kLanes;
    for (Index s = first_slice; s < count(); ++s) {
      Slice& slice = slices[s];
      slice.heavy = std::exchange(heavy, heavy + slice.heavy_count * kLanes);
      slice.light = std::exchange(light, light + slice.per_turn * kLanes);
      slice.turn_step = turn_length * kLanes;
    }
    parallel_for(context, count() - first_slice, kWindow / kLanes, [&](Index begin, Index end) {
      Matrix<std::int32_t> by_lane;
      for (Index s = begin; s < end; ++s)
        fill(P, rows, &lanes[s * kLanes], slices[first_slice + s], by_lane);
    });
    size += n;
  }

  Index count() const { return Index(slices.size()); }

  /// Calls visit(words, count) on each run of a slice's edges, which has `count` registers of them.
  template <class Visit>
  FASTEMBED_INLINE void for_each_run(const Slice& slice, const Visit& visit) const {
    for (Index turn = 0; turn < turns; ++turn)
      visit(slice.light + turn * slice.turn_step, slice.per_turn);
    visit(slice.heavy, slice.heavy_count);
  }

  /// Calls visit(j, weight) on each edge of point i, per unit of the point's own weight.
  template <class Visit>
  void for_each_edge(Index i, const Visit& visit) const {
    const Index lane =
        std::find(points.begin() + i / kWindow * kWindow, points.end(), i) - points.begin();
    for_each_run(slices[lane / kLanes], [&](const std::int32_t* words, Index registers) {
      for (Index e = 0; e < registers; ++e) {
        const std::int32_t word = words[e * kLanes + lane % kLanes];
        if ((word & id_mask) != i) visit(word & id_mask, scales[lane] * square(float(word)));
      }
    });
  }

  Index size = 0;               ///< The points so far.
  std::vector<PointId> points;  ///< By lane. The last slice repeats its last point.
  /// By lane: an edge's weight, per unit of its point's, is this times its word squared.
  std::vector<float> scales;
  std::vector<Slice> slices;
  double total = 0;  ///< Of the edges' weights.
  std::int32_t id_mask = 0;
  Index turns = 1;

 private:
  static constexpr float kHeaviestWord = 0x1p31f - 0x1p26f;

  struct Survey {
    float heaviest, floor, total;
    PointId heavy;  // The edges above the floor.
  };

  static Survey survey(const Graph& P, Index i, float threshold) {
    const float heaviest = largest_magnitude(P.values_of(i), P.lengths[i]);
    // However light a point's edges are, those near its heaviest count as heavy.
    const float floor = std::min(threshold, heaviest / 2);
    Floats total(0);
    PointId heavy = 0;
    for_each_pack<float>(P.lengths[i], [&](Index e, Index lanes) {
      const Floats value = Floats::load_first(P.values_of(i) + e, lanes);
      heavy += count_lanes(lanes_less(Floats(floor), value));
      total += value;
    });
    return {heaviest, floor, total.sum(), heavy};
  }

  void fill(const Graph& P, const std::vector<Survey>& rows, const PointId* lanes_rows,
            const Slice& slice, Matrix<std::int32_t>& by_lane) const {
    const Index light = turns * slice.per_turn, longest = std::max(slice.heavy_count, light);
    const std::int32_t mask = id_mask;
    if (by_lane.cols() < longest + kLanes) by_lane.resize(2 * kLanes, longest + kLanes);
    for (int l = 0; l < kLanes; ++l) {
      const PointId i = lanes_rows[l];
      const Floats heaviest(rows[i].heaviest), floor(rows[i].floor);
      std::int32_t *heavy_out = &by_lane(l, 0), *light_out = &by_lane(kLanes + l, 0);
      for_each_pack<float>(P.lengths[i], [&](Index e, Index lanes) {
        const Floats value = Floats::load_first(P.values_of(i) + e, lanes);
        const PointId* ids = P.columns_of(i) + e;
        std::int32_t word[kLanes];
        truncate(sqrt(value / heaviest) * Floats(kHeaviestWord), word);
        // The nearest word that ends in the id.
        for (int k = 0; k < kLanes; ++k)
          word[k] = (std::max(0, word[k] + mask / 2 - (ids[k] & mask)) & ~mask) | ids[k];
        const unsigned is_heavy = lanes_less(floor, value),
                       is_light = ((1u << lanes) - 1) & ~is_heavy;
        copy_lanes(is_heavy, word, heavy_out);
        heavy_out += count_lanes(is_heavy);
        copy_lanes(is_light, word, light_out);
        light_out += count_lanes(is_light);
      });
      std::fill(heavy_out, &by_lane(l, slice.heavy_count), PointId(size + i));
      std::fill(light_out, &by_lane(kLanes + l, light), PointId(size + i));
    }
    std::int32_t* out = slice.heavy;
    for (Index e = 0; e < slice.heavy_count; ++e) {
      for (int l = 0; l < kLanes; ++l) *out++ = by_lane(l, e);
    }
    // Dealt round, so that each turn gets edges of every kind.
    for (Index turn = 0; turn < turns; ++turn) {
      out = slice.light + turn * slice.turn_step;
      for (Index e = turn; e < light; e += turns) {
        for (int l = 0; l < kLanes; ++l) *out++ = by_lane(kLanes + l, e);
      }
    }
  }

  double heavy_mass_ = 1;
  std::vector<std::shared_ptr<Matrix<std::int32_t>>> bands_;  // Copies share them.
};

}  // namespace fastembed::detail
