// A loss in one fused pass over the tiles of a matrix. At the interval level, a pass before that
// one fits the line.
#pragma once

#include "known_pairs.hpp"
#include "strip.hpp"

namespace fastembed::detail::stress {

/// Computes in T, and sums in double. It refers to its arguments.
template <class T>
class DenseObjective final : public Objective {
 public:
  DenseObjective(const KnownPairs& pairs, const PairTiles<T>& tiles, Criterion criterion,
                 const Context& context)
      : pairs_(pairs), tiles_(tiles), criterion_(criterion), context_(context) {}

  Sums evaluate(const Axes& map, Axes& gradient, Vector<double>* point_losses) override {
    const Matrix<T> y = padded(map);
    const Index axes = map.rows(), n = map.cols();
    const auto pull = criterion_.squared() || point_losses ? nullptr : pull_for<T>(axes);
    if (criterion_.level == Level::kInterval) fit_line(y);
    gradient.setZero(axes, n);
    Sums sums;
    sweep(
        axes + (point_losses != nullptr),
        [&](const Strip<T>& strip, Band& band) {
          if (pull) return band.sums += pull(strip, y, band.totals);
          alignas(64) T coefficients[kTileWidth], terms[kTileWidth];
          band.sums += measure_strip(strip, y, y, criterion_.squared(), coefficients,
                                     point_losses ? terms : nullptr);
          for (Index k = 0; k < axes; ++k) {
            band.totals(k, strip.point) +=
                pull_on_axis(y(k, strip.point), &y(k, strip.first), coefficients, strip.count,
                             &band.totals(k, strip.first));
          }
          if (!point_losses) return;
          const Eigen::Map<const Vector<T>> own(terms, strip.count);
          band.totals(axes, strip.point) += own.sum();
          Eigen::Map<Vector<T>>(&band.totals(axes, strip.first), strip.count) += own;
        },
        [&](const Band& band) {
          sums += band.sums;
          for (Index k = 0; k < axes; ++k) {
            for (Index i = band.row; i < n; ++i) gradient(k, i) += band.totals(k, i);
          }
          for (Index i = band.row; point_losses && i < n; ++i) {
            (*point_losses)[i] += band.totals(axes, i) / 2;
          }
        });
    return sums;
  }

  Quartic along(const Axes& map, const Axes& direction) override {
    const Matrix<T> y = padded(map), s = padded(direction);
    Quartic quartic{};
    sweep(
        0,
        [&](const Strip<T>& strip, Band& band) {
          add_strip_quartic(strip, y, s, y, &s, band.quartic);
        },
        [&](const Band& band) {
          for (int c = 0; c < 4; ++c) quartic[c] += band.quartic[c];
        });
    return quartic;
  }

  DisparityCurve curve() const override { return line_; }

 private:
  /// What one band of tiles adds up.
  struct Band {
    Index row = 0;
    Sums sums;
    Quartic quartic{};
    LineMoments<double> moments;
    Matrix<T> totals;
    typename PairTiles<T>::Buffers buffers;
  };

  void fit_line(const Matrix<T>& y) {
    const T center = T(criterion_.raised(pairs_.short_length()));
    LineMoments<double> moments;
    line_ = {};  // This pass has δ itself for its targets.
    sweep(
        0,
        [&](const Strip<T>& strip, Band& band) {
          add_strip_moments(strip, y, criterion_.squared(), center, band.moments);
        },
        [&](const Band& band) { moments += band.moments; });
    line_ = regress_on_line(moments, center);
  }

  /// Rows of this length start on a cache line, and a register may overhang their end.
  Index padded_size() const { return round_up(tiles_.size() + Pack<T>::size, 64 / sizeof(T)); }

  Matrix<T> padded(const Axes& map) const {
    Matrix<T> copy = Matrix<T>::Zero(map.rows(), padded_size());
    for (Index k = 0; k < map.rows(); ++k) std::copy_n(&map(k, 0), map.cols(), &copy(k, 0));
    return copy;
  }

  void sweep(Index totals_per_point, FunctionRef<void(const Strip<T>&, Band&)> visit,
             FunctionRef<void(const Band&)> merge) const {
    const bool plain = criterion_.loss == Loss::kStress && line_.is_identity() && pairs_.complete();
    parallel_reduce(
        context_, tiles_.size(), kTileHeight, [] { return Band(); },
        [&](Index row, Index, Band& band) {
          band.row = row, band.sums = {}, band.quartic = {}, band.moments = {};
          band.totals.setZero(totals_per_point, padded_size());
          alignas(64) T targets[kTileWidth], weights[kTileWidth];
          std::fill_n(weights, kTileWidth, T(1));
          tiles_.for_each_run(
              row, band.buffers,
              [&](Index i, Index first, Index count, const T* delta, const T* given) {
                if (plain) return visit({i, first, count, delta, given ? given : weights}, band);
                prepare(delta, given, count, targets, weights);
                visit({i, first, count, targets, weights}, band);
              });
        },
        merge);
  }

  void prepare(const T* delta, const T* given, Index count, T* targets, T* weights) const {
    using P = Pack<T>;
    const P floor = P(T(pairs_.sammon_floor())), missing = P(T(kMissing));
    const P intercept{T(line_.intercept)}, slope{T(line_.slope)};
    const Loss loss = criterion_.loss;
    for_each_pack<T>(count, [&](Index j, Index lanes) FASTEMBED_INLINE_LAMBDA {
      const P x = P::load_first(delta + j, lanes);
      P w = given ? P::load_first(given + j, lanes) : P(1);
      if (loss == Loss::kSammon) w = w / max(x, floor);
      ((missing < x) & w).store(weights + j);
      fma(slope, loss == Loss::kSStress ? x * x : x, intercept).store(targets + j);
    });
  }

  const KnownPairs& pairs_;
  const PairTiles<T>& tiles_;
  Criterion criterion_;
  const Context& context_;
  DisparityCurve line_;
};

}  // namespace fastembed::detail::stress
