// The attraction Σⱼ pᵢⱼ slope(sᵢⱼ) (yᵢ - yⱼ), over the heaviest edges of P.
//
// Each lane of a register works on a point of its own, and points of like degree share a register,
// so there is little padding and no sum across lanes (Kreutzer et al. 2014, SELL-C-σ).
#pragma once

#include "affinities.hpp"
#include "layout.hpp"
#include "similarity.hpp"

namespace fastembed {

/// The value above which edges hold about `mass` of P, judged from a sample of rows.
inline float threshold_for_mass(const Affinities& P, double mass) {
  if (mass >= 1) return 0;
  // The top bits of a positive float are a logarithmic histogram bin.
  constexpr int kShift = 19;
  std::vector<double> histogram(1 << (31 - kShift), 0);
  double total = 0;
  for (Index i = 0; i < P.size(); i += 1 + P.size() / 2048) {
    for (const float* value = P.values_of(i); value < P.values_of(i) + P.lengths[i]; ++value) {
      std::uint32_t bits;
      std::memcpy(&bits, value, sizeof bits);
      histogram[bits >> kShift] += *value, total += *value;
    }
  }
  std::uint32_t bin = 0;
  for (double dropped = 0;
       bin + 1 < histogram.size() && (dropped += histogram[bin]) < (1 - mass) * total;)
    ++bin;
  const std::uint32_t bits = bin << kShift;
  float threshold;
  std::memcpy(&threshold, &bits, sizeof threshold);
  return total > 0 ? threshold : 0;
}

class Attraction {
 public:
  /// Keeps about `mass` of P, and rescales it to 1.
  void select_edges(const Affinities& P, double mass, const Context& context) {
    const Index n = P.size();
    const float threshold = threshold_for_mass(P, mass);
    std::vector<float> floors(n);
    std::vector<PointId> degrees(n);
    points_.resize(round_up(n, kLanes));
    const double kept = parallel_sum(context, n, kWindow, [&](Index begin, Index end) {
      double sum = 0;
      for (Index i = begin; i < end; ++i) {
        // However light a point's edges are, it keeps those near its heaviest.
        floors[i] =
            std::min(threshold, kOwnShare * largest_magnitude(P.values_of(i), P.lengths[i]));
        Floats heavy(0);
        for_each_pack<float>(P.lengths[i], [&](Index e, Index count) {
          const Floats value = Floats::load_first(P.values_of(i) + e, count);
          degrees[i] += count_lanes(lanes_less(Floats(floors[i]), value));
          heavy += (Floats(floors[i]) < value) & value;
        });
        sum += heavy.sum();
        points_[i] = PointId(i);
      }
      std::stable_sort(&points_[begin], &points_[begin] + (end - begin),
                       [&](PointId a, PointId b) { return degrees[a] > degrees[b]; });
      return sum;
    });
    scale_ = float(1 / kept);
    std::fill(points_.begin() + n, points_.end(), points_[n - 1]);
    offsets_.assign(1, 0);
    for (Index first = 0; first < n; first += kLanes)
      offsets_.push_back(offsets_.back() + degrees[points_[first]]);
    if (columns_.rows() < offsets_.back()) {
      columns_.resize(0, 0), values_.resize(0, 0);
      columns_ = large_matrix<PointId>(offsets_.back(), kLanes);
      values_ = large_matrix<float>(offsets_.back(), kLanes);
    }
    parallel_for(context, slices(), kWindow / kLanes, [&](Index begin, Index end) {
      Matrix<PointId> columns;
      Matrix<float> values;
      for (Index slice = begin; slice < end; ++slice) fill_slice(P, floors, slice, columns, values);
    });
  }

  /// Writes `exaggeration` times the attraction on each point.
  void compute(const Layout& y, Similarity similarity, float exaggeration, Layout& out,
               const Context& context) {
    with_dimensions(y.rows(), [&](auto dimensions) {
      constexpr int D = dimensions;
      interleave<D>(y, context);
      with_similarity<float>(similarity, [&](auto kernel) {
        parallel_for(context, slices(), kWindow / kLanes, [&](Index begin, Index end) {
          for (Index slice = begin; slice < end; ++slice)
            pull<D>(slice, kernel, exaggeration * scale_, out);
        });
      });
    });
  }

  /// Σ pᵢⱼ log K(sᵢⱼ) over every edge of P.
  double expected_log_similarity(const Affinities& P, const Layout& y, Similarity similarity,
                                 const Context& context) {
    double total = 0;
    with_dimensions(y.rows(), [&](auto dimensions) {
      constexpr int D = dimensions;
      interleave<D>(y, context);
      with_similarity<float>(similarity, [&](auto kernel) {
        total = parallel_sum(context, P.size(), kWindow, [&](Index begin, Index end) {
          double sum = 0;
          for (Index i = begin; i < end; ++i) sum += row_log_similarity<D>(P, y, i, kernel);
          return sum;
        });
      });
    });
    return total;
  }

 private:
  // Points are sorted by degree within windows that are short enough to keep neighbours close.
  static constexpr Index kWindow = 512;
  static constexpr float kOwnShare = 0.5f;

  Index slices() const { return Index(offsets_.size()) - 1; }

  void fill_slice(const Affinities& P, const std::vector<float>& floors, Index slice,
                  Matrix<PointId>& columns, Matrix<float>& values) {
    const Index degree = offsets_[slice + 1] - offsets_[slice];
    if (degree == 0) return;
    columns.resize(kLanes, degree + kLanes), values.resize(kLanes, degree + kLanes);
    for (int l = 0; l < kLanes; ++l) {
      const PointId i = points_[slice * kLanes + l];
      Index kept = 0;
      for_each_pack<float>(P.lengths[i], [&](Index e, Index count) {
        const unsigned mask =
            lanes_less(Floats(floors[i]), Floats::load_first(P.values_of(i) + e, count));
        copy_lanes(mask, P.columns_of(i) + e, &columns(l, kept));
        copy_lanes(mask, P.values_of(i) + e, &values(l, kept));
        kept += count_lanes(mask);
      });
      for (; kept < degree; ++kept) columns(l, kept) = i, values(l, kept) = 0;
    }
    for (Index e = 0; e < degree; ++e) {
      for (int l = 0; l < kLanes; ++l) columns_(offsets_[slice] + e, l) = columns(l, e);
    }
    copy_rows<float>(values.leftCols(degree).transpose(), &values_(offsets_[slice], 0), kLanes);
  }

  /// One point's coordinates side by side, so that one load fetches them.
  template <int D>
  void interleave(const Layout& y, const Context& context) {
    constexpr int kStep = D == 3 ? 4 : 2;
    if (positions_.size() != kStep * y.cols()) positions_.setZero(kStep * y.cols());
    parallel_for(context, y.cols(), kPointChunk, [&](Index begin, Index end) {
      const float *first = &y(0, 0), *second = &y(std::min(1, D - 1), 0), *third = &y(D - 1, 0);
      float* to = positions_.data();
      for (Index i = begin; i < end; ++i) {
        to[kStep * i] = first[i], to[kStep * i + 1] = second[i];
        if (D == 3) to[kStep * i + 2] = third[i];
      }
    });
  }

  template <int D>
  FASTEMBED_INLINE void gather(const PointId* ids, Floats (&out)[4]) const {
    if constexpr (D < 3) {
      gather_pairs(positions_.data(), ids, out[0], out[1]);
    } else {
      gather_quads<4>(positions_.data(), ids, out);
    }
  }

  template <int D, class Kernel>
  void pull(Index slice, Kernel kernel, float factor, Layout& out) const {
    const PointId* points = &points_[slice * kLanes];
    Floats own[4], other[4], sum[D];
    gather<D>(points, own);
    for (Floats& axis : sum) axis = Floats(0);
    for (Index e = offsets_[slice] * kLanes; e < offsets_[slice + 1] * kLanes; e += kLanes) {
      gather<D>(columns_.data() + e, other);
      Floats s(0);
      for (int a = 0; a < D; ++a) other[a] = own[a] - other[a], s = fma(other[a], other[a], s);
      const Floats weight = Floats::load(values_.data() + e) * kernel.slope(s);
      for (int a = 0; a < D; ++a) sum[a] = fma(weight, other[a], sum[a]);
    }
    for (int a = 0; a < D; ++a) {
      float lanes[kLanes];
      (sum[a] * Floats(factor)).store(lanes);
      for (int l = 0; l < kLanes; ++l) out(a, points[l]) = lanes[l];
    }
  }

  template <int D, class Kernel>
  double row_log_similarity(const Affinities& P, const Layout& y, Index i, Kernel kernel) const {
    Floats sum(0), other[4];
    for_each_pack<float>(P.lengths[i], [&](Index e, Index count) {
      PointId ids[kLanes];
      std::memcpy(ids, P.columns_of(i) + e, sizeof ids);
      for (int l = 0; l < kLanes; ++l) ids[l] = l < count ? ids[l] : PointId(i);
      gather<D>(ids, other);
      Floats s(0);
      for (int a = 0; a < D; ++a)
        other[a] = Floats(y(a, i)) - other[a], s = fma(other[a], other[a], s);
      sum = fma(Floats::load_first(P.values_of(i) + e, count), kernel.log_value(s), sum);
    });
    return sum.sum();
  }

  std::vector<PointId> points_;  // By lane. The last slice repeats its last point.
  std::vector<Index> offsets_;   // Of each slice's rows in columns_ and values_.
  Matrix<PointId> columns_;
  Matrix<float> values_;
  float scale_ = 1;
  Vector<float> positions_;
};

}  // namespace fastembed
