// Kruskal's monotone regression: the rising sequence that is nearest in weighted least squares.
#pragma once

#include "transformation.hpp"

namespace fastembed::detail::stress {

/// Pools adjacent violators, for a sequence that changes little between calls.
///
/// The fit is the slope of the lower convex hull of the cumulative sums. A point above a chord is
/// no corner of that hull, so the chords of the previous fit rule out most points, with no
/// unpredictable branch and no approximation.
class Isotonic {
 public:
  /// Writes the fit, scaled so that Σ w fit² is `norm`. `fit` may be `values`.
  void regress(const double* values, const double* weights, Index count, double norm, double* fit,
               const Context& context) {
    chunks_.resize(ceil_div(count, kPairChunk));
    parallel_for(context, count, kPairChunk, [&](Index begin, Index end) {
      refit(chunks_[begin / kPairChunk], values, weights, begin, end);
    });
    std::vector<Block>& blocks = blocks_;
    blocks.clear();
    for (const auto& chunk : chunks_) {
      for (const Block& block : chunk) pool(blocks, block);
      context.poll();
    }
    double found = 0;
    for (const Block& block : blocks) found += block.sum * (block.sum / block.weight);
    const double factor = factor_ = found > 0 ? std::sqrt(norm / found) : 0;
    parallel_for(context, count, kPairChunk, [&](Index begin, Index end) {
      auto block = std::partition_point(blocks.begin(), blocks.end(),
                                        [&](const Block& b) { return b.end <= begin; });
      for (; begin < end; begin = block++->end) {
        std::fill(fit + begin, fit + std::min(end, block->end),
                  factor * block->sum / block->weight);
      }
    });
  }

  struct Block {
    double sum, weight;
    Index end;
  };

  /// Those of the last fit, in ascending order, and what their means were multiplied by.
  const std::vector<Block>& blocks() const { return blocks_; }
  double factor() const { return factor_; }

 private:
  static void pool(std::vector<Block>& blocks, Block next) {
    while (!blocks.empty() && blocks.back().sum * next.weight >= next.sum * blocks.back().weight) {
      next.sum += blocks.back().sum, next.weight += blocks.back().weight;
      blocks.pop_back();
    }
    blocks.push_back(next);
  }

  static double mean(const double* values, const double* weights, Index count) {
    using P = Pack<double>;
    P sum(0), weight(0);
    for_each_pack<double>(count, [&](Index e, Index lanes) {
      const P w = P::load_first(weights + e, lanes);
      sum = fma(w, P::load_first(values + e, lanes), sum), weight += w;
    });
    return sum.sum() / weight.sum();
  }

  static void refit(std::vector<Block>& blocks, const double* values, const double* weights,
                    Index begin, Index end) {
    const std::vector<Block> chords = blocks.empty() ? std::vector<Block>{{0, 0, end}} : blocks;
    blocks.clear();
    for (const Block& chord : chords) {
      const double slope = mean(values + begin, weights + begin, chord.end - begin);
      double height = 0, sum = 0, weight = 0;
      for (; begin < chord.end; ++begin) {
        sum += weights[begin] * values[begin], weight += weights[begin];
        const double above_chord = height + (sum - slope * weight);
        if (above_chord >= 0 && begin + 1 < chord.end) continue;
        pool(blocks, {sum, weight, begin + 1});
        height = above_chord, sum = weight = 0;
      }
    }
  }

  std::vector<std::vector<Block>> chunks_;
  std::vector<Block> blocks_;
  double factor_ = 0;
};

/// Monotone regression on the order of a sorted list, with a rule for its ties.
class OrdinalRegression final : public RisingTransformation {
 public:
  OrdinalRegression(const PairRun& pairs, const Context& context)
      : pairs_(pairs), context_(context), ties_(pairs.criterion.ties) {
    for (Index begin = 0, end = 1; begin < pairs.count; begin = end++) {
      while (end < pairs.count && pairs.deltas[end] == pairs.deltas[begin]) ++end;
      if (end - begin > 1) (end - begin > kLongTie ? long_ : short_).push_back({begin, end});
      if (begin / kPairChunk != end / kPairChunk) context.poll();
    }
    if (ties_ == Ties::kPrimary && tied()) {
      ranked_ = ranking_space(pairs.count, context);
      ranked_weights_.resize(pairs.count);
    }
  }

  void regress(const double* values, double norm, double* fit) override {
    const double* weights = pairs_.weights;
    const Index count = pairs_.count;
    const Context& context = context_;
    if (!tied()) return isotonic_.regress(values, weights, count, norm, fit, context);
    const bool primary = ties_ == Ties::kPrimary;
    parallel_for(context, count, kPairChunk, [&](Index begin, Index end) {
      std::copy(values + begin, values + end, fit + begin);
      if (primary) std::copy(weights + begin, weights + end, ranked_weights_.data() + begin);
    });
    if (!primary) {
      // Equal neighbours get equal fits, so each tie enters as its mean.
      for_each_tie(context, [&](Index begin, Index end) {
        double sum = 0, weight = 0;
        for (Index e = begin; e < end; ++e) sum += weights[e] * values[e], weight += weights[e];
        std::fill(fit + begin, fit + end, sum / weight);
      });
      return isotonic_.regress(fit, weights, count, norm, fit, context);
    }
    // Any order within a tie is allowed, and that of the values fits best.
    for_each_tie(context, [&](Index begin, Index end) {
      rank_values(values + begin, end - begin, &ranked_[begin], context);
      for_each_in(begin, end, context, [&](Index e) {
        fit[e] = ranked_[e].first, ranked_weights_[e] = weights[begin + ranked_[e].second];
      });
    });
    isotonic_.regress(fit, ranked_weights_.data(), count, norm, fit, context);
    for_each_tie(context, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) ranked_[e].first = fit[e];
      for_each_in(begin, end, context,
                  [&](Index e) { fit[begin + ranked_[e].second] = ranked_[e].first; });
    });
  }

  /// Its knots are the means of runs of pairs, which never split a tie.
  DisparityCurve curve(const double* targets) const override {
    constexpr Index kMostKnots = 1024;
    const Index count = pairs_.count;
    DisparityCurve curve;
    for (Index begin = 0, end = 0; begin < count; begin = end) {
      end = std::min(count, begin + ceil_div(count, kMostKnots));
      while (end < count && pairs_.deltas[end] == pairs_.deltas[end - 1]) ++end;
      double weight = 0, x = 0, y = 0;
      for (Index e = begin; e < end; ++e) {
        const double w = pairs_.weights[e];
        weight += w, x += w * pairs_.given(e), y += w * targets[e];
      }
      curve.knots.push_back(std::clamp(x / weight, pairs_.given(begin), pairs_.given(end - 1)));
      curve.heights.push_back(y / weight);
      context_.poll();
    }
    return curve;
  }

  double greatest_shift() const override {
    return isotonic_.blocks().back().sum / isotonic_.blocks().back().weight;
  }

  /// A shift lowers the whole fit, and what falls below 0 stays there.
  Moments moments(double shift) override {
    Moments found;
    for (auto block = isotonic_.blocks().rbegin(); block != isotonic_.blocks().rend(); ++block) {
      const double sum = block->sum - shift * block->weight;
      if (sum <= 0) break;
      found.sum += sum, found.squares += sum * (sum / block->weight);
    }
    return found;
  }

  void lower(double shift, double factor, double* targets) override {
    const double undo = 1 / isotonic_.factor();
    for (Index e = 0; e < pairs_.count; ++e) {
      targets[e] = factor * std::max(0.0, undo * targets[e] - shift);
    }
  }

 private:
  /// Longer ties take turns and share the threads, so that a cancellation is noticed.
  static constexpr Index kLongTie = 1 << 16;
  static constexpr Index kFewPairs = 1 << 10;
  using Range = std::pair<Index, Index>;

  bool tied() const { return !short_.empty() || !long_.empty(); }

  template <class Visit>
  static void for_each_in(Index begin, Index end, const Context& context, const Visit& visit) {
    for (Index e = begin; e < end; ++e) {
      visit(e);
      if (e % kLongTie == 0) context.poll();
    }
  }

  void for_each_tie(const Context& context, FunctionRef<void(Index, Index)> visit) const {
    const Index count = Index(short_.size());
    // The ties of a few pairs, as in one row of a table, are not worth sharing out.
    const Index chunk = pairs_.count < kFewPairs ? kFewPairs : std::clamp<Index>(count / 16, 1, 64);
    parallel_for(context, count, chunk, [&](Index begin, Index end) {
      for (Index g = begin; g < end; ++g) visit(short_[g].first, short_[g].second);
    });
    for (const auto& [begin, end] : long_) visit(begin, end);
  }

  PairRun pairs_;
  const Context& context_;
  Ties ties_;
  std::vector<Range> short_, long_;
  std::vector<Ranked> ranked_;
  Vector<double> ranked_weights_;
  Isotonic isotonic_;
};

}  // namespace fastembed::detail::stress
