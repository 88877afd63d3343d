// How far apart points are, whether their values are distances or inner products.
#pragma once

#include "../core/medians.hpp"
#include "../core/random.hpp"
#include "../pairwise/blocks.hpp"

namespace fastembed::detail {

enum class Values { kOfMetric, kOfKernel };

inline double unit_of(const PairwiseRef& values) {
  return values.visit([](const auto& each) { return each.unit(); });
}

/// k(x, x) for each point.
inline Vector<double> own_products(const Points& points, const Context& context) {
  Vector<double> own(points.size());
  // A measure that is not lazy computes all pairs of a block.
  const Index step = points.measure().lazy ? 4096 : 32;
  for (Index first = 0; first < points.size(); first += step) {
    std::vector<Index> rows(std::min(step, points.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    const Points block = points.subset(std::move(rows));
    naming_originals(block, [&] {
      block.among(context).visit([&](const auto& kernel) {
        parallel_for(context, block.size(), 256, [&](Index begin, Index end) {
          for (Index i = begin; i < end; ++i)
            own[first + i] = square(kernel.unit()) * kernel.at(i, i);
        });
      });
    });
  }
  return own;
}

/// Points that give distances. Under a kernel, d² = k(x, x) + k(y, y) - 2 k(x, y).
class Separation {
 public:
  Separation(Points points, Values values, const Context& context)
      : points_(std::move(points)),
        own_(values == Values::kOfKernel ? own_products(points_, context) : Vector<double>()) {}

  Separation subset(const std::vector<Index>& chosen) const {
    Vector<double> own;
    if (own_.size()) own = take_rows<double>(own_, chosen);
    return {points_.subset(chosen), std::move(own)};
  }

  /// From each point to the nearest of at most kTileWidth others, once `rank` nearer ones are
  /// skipped. It is infinite where too few values are known.
  Vector<double> to_nearest(const Separation& others, Index rank, const Context& context) const {
    const auto least = [&](const PairwiseRef& values) {
      const double factor = -2 * square(unit_of(values));
      Matrix<double> found(values.rows(), 1);
      parallel_for(context, values.rows(), kTileHeight, [&](Index begin, Index end) {
        values.for_each_row(begin, 0, end - begin, values.cols(), [&](Index i, const auto* row) {
          double low[kTileWidth];  // The least so far, in ascending order.
          std::fill_n(low, rank + 1, kInfinity<double>);
          for (Index j = 0; j < values.cols(); ++j) {
            const double x = own_.size() ? others.own_[j] + factor * row[j] : row[j];
            if (!(x < low[rank])) continue;
            Index at = rank;
            for (; at > 0 && x < low[at - 1]; --at) low[at] = low[at - 1];
            low[at] = x;
          }
          found(begin + i, 0) = low[rank];
        });
      });
      return found;
    };
    Vector<double> lengths = place_in_blocks(points_, others.points_, 1, context, least);
    for (Index i = 0; i < own_.size(); ++i) lengths[i] = std::sqrt(std::abs(lengths[i] + own_[i]));
    return lengths;
  }

 private:
  Separation(Points points, Vector<double> own)
      : points_(std::move(points)), own_(std::move(own)) {}

  Points points_;
  Vector<double> own_;  // Empty under a metric.
};

/// The median distance between different points of a sample, or 0 if they all coincide.
inline double typical_distance(const Points& points, Values values, Index sample_size,
                               const Context& context) {
  const Points sample = points.subset(Random(0).sample(points.size(), sample_size)).in_double();
  const PairwiseRef among = naming_originals(sample, [&] { return sample.among(context); });
  const Matrix<double> M = to_matrix(among.as<double>(), true, context);
  const double unit = unit_of(among);
  const double rounding =
      16 * (points.single() && !points.follows_type() ? kEpsilon<float> : kEpsilon<double>);
  std::vector<double> lengths;
  for (Index i = 0; i < M.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      double length = std::abs(M(i, j));
      if (values == Values::kOfKernel) {
        const double squared = std::abs(M(i, i) + M(j, j) - 2 * M(i, j));
        length = squared > rounding * length ? unit * std::sqrt(squared) : 0;
      }
      if (length > 0) lengths.push_back(length);
    }
  }
  if (lengths.empty()) return 0;
  // The lower median, since one far row among four has half of the pairs.
  return decile(lengths, 5);
}

}  // namespace fastembed::detail
