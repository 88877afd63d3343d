// Cheap stand-ins for the Manhattan, Bray-Curtis, Minkowski and Canberra distances.
#pragma once

#include "../core/medians.hpp"
#include "../core/rough_power.hpp"
#include "../pairwise/points.hpp"
#include "rounded_distances.hpp"

namespace fastembed::detail {

/// Minkowski's distances by rough powers.
class RoughMinkowski final : public Pairwise<float> {
 public:
  RoughMinkowski(const Held<float>& X, const View<float>& Y, Metric metric)
      : Pairwise<float>(X.rows, Y.rows()), X_(X), columns_(Y.transpose()), metric_(metric) {}

  void fill(Index row, Index col, Span<float> tile) const override {
    PointId listed[kTileHeight];
    for (Index i = 0; i < tile.rows(); i += kTileHeight) {
      std::iota(listed, listed + kTileHeight, PointId(row + i));
      fill_listed(listed, col, tile.middleRows(i, std::min(kTileHeight, tile.rows() - i)));
    }
  }

  void fill_listed(const PointId* listed, Index col, Span<float> tile) const override {
    using Sums = PairSums<float>;
    const auto features = [&](Index i, float* out) {
      std::copy_n(&X_(listed[i], 0), X_.cols, out);
    };
    const float p = float(metric_.p);
    const auto add_up = [&](const auto& add) {
      reduce_features<float>(
          features, columns_, col, tile,
          [=](Sums& s, Floats x, Floats y) { s.first = add(x - y, s.first); },
          [](const Sums& s) { return s.first; });
    };
    if (p == 3) {
      add_up([](Floats x, Floats sum) { return fma(square(x), abs(x), sum); });
    } else {
      constexpr float kRange = 100;  // So that no power is subnormal.
      const RoughPower power(1, p, kRange);
      add_up([=](Floats x, Floats sum) { return sum + power(abs(x)); });
    }
    map_tile(tile, [=](Floats sum) { return exp(log(sum) * Floats(1 / p)); });
  }

 private:
  Held<float> X_;
  Panels<float> columns_;
  Metric metric_;
};

/// Brings rows into the range in which their metric's stand-in works.
template <class T>
class RoughFrame {
 public:
  /// Whether there is a stand-in, and it saves more than measuring its neighbours again costs.
  static bool suits(Metric metric, const View<T>& X) {
    constexpr Index kLeastColumns = 8;
    if (metric.kind == MetricKind::kMinkowski)  // Other powers leave a float's range.
      return metric.p >= 0.25 && metric.p < 16;
    return Bytes::kNative && X.cols() >= kLeastColumns &&
           (metric.kind == MetricKind::kCanberra || metric.kind == MetricKind::kManhattan ||
            (metric.kind == MetricKind::kBrayCurtis && X.minCoeff() >= 0));
  }

  RoughFrame(const View<T>& X, Metric metric)
      : metric_(metric), center_(sample_medians(X).transpose()) {
    // Each leaves new rows at least twice the range. A power of two keeps whole numbers whole.
    if (metric.kind == MetricKind::kCanberra) {
      // The unit of a column does not show in these distances, so each has its own.
      center_.setZero();
      scales_ = center_;
      for (Index i = 0; i < X.rows(); ++i) scales_ = scales_.cwiseMax(X.row(i).cwiseAbs());
      for (T& scale : scales_) scale = unit_scale<T>(scale, -2);
      limit_ = CanberraCodes::kLargest;
      return;
    }
    if (metric.kind == MetricKind::kBrayCurtis) center_.setZero();
    double largest = 0;
    for (Index i = 0; i < X.rows(); ++i)
      largest = std::max<double>(largest, (X.row(i) - center_).cwiseAbs().maxCoeff());
    if (metric.kind != MetricKind::kMinkowski) {
      std::vector<double> extents(X.rows());
      for (Index i = 0; i < X.rows(); ++i) extents[i] = ManhattanCodes::extent(X.row(i) - center_);
      // A few huge rows must not make the rest coarse. Their own distances then show as far off.
      scale_ =
          std::min(unit_scale<T>(largest, 12), unit_scale<T>(quantile(extents, 999, 1000), 14));
      limit_ = ManhattanCodes::kLargest;
    } else {
      const int exponent = int(90 / std::max(metric.p, 2.0)) - 3;
      scale_ = unit_scale<T>(largest, exponent);
      limit_ = std::ldexp(T(1), exponent + 2);
    }
    scales_.setConstant(X.cols(), scale_);
  }

  /// A rough distance is the true one times this.
  T scale() const { return metric_.kind == MetricKind::kBrayCurtis ? 1 : scale_; }
  /// The error that the stand-in's own formula stays within, at this distance.
  T tolerance(T distance) const {
    // A row of small amounts can round to zeros, and is then at 1 from all others. Its true
    // distance from most is nearly 1 too, so the error counts against the gap to 1.
    if (metric_.kind == MetricKind::kBrayCurtis) distance = std::min(distance, 1 - distance);
    return distance * (metric_.kind == MetricKind::kCanberra ? T(0.07) : T(0.02));
  }
  /// How many rows beyond the k nearest it may rank before one of them.
  Index spare(Index k) const {
    return metric_.kind == MetricKind::kCanberra ? 3 + k / 5 : 1 + k / 16;
  }

  /// Finite rows under the stand-in. Values beyond its range are clipped.
  Points operator()(const View<T>& X, const Context& context) const {
    Matrix<float> rows = large_matrix<float>(X.rows(), X.cols());
    parallel_for(context, X.rows(), chunk_for(X.cols()), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i)
        rows.row(i) = (X.row(i) - center_)
                          .cwiseProduct(scales_)
                          .cwiseMax(-limit_)
                          .cwiseMin(limit_)
                          .template cast<float>();
    });
    Measure measure;
    measure.metric = metric_;
    measure.between = [metric = metric_](const Rows& from, const Rows& to, const Context&) {
      const auto A = from.dense<float>(), B = to.dense<float>();
      if (metric.kind == MetricKind::kManhattan)
        return make_pairwise<RoundedDistances<ManhattanCodes>>(0, A, B);
      if (metric.kind == MetricKind::kBrayCurtis)
        return make_pairwise<RoundedDistances<BrayCurtisCodes>>(0, A, B);
      if (metric.kind == MetricKind::kCanberra)
        return make_pairwise<RoundedDistances<CanberraCodes>>(0, A, B);
      return make_pairwise<RoughMinkowski>(from, A, B, metric);
    };
    return {Rows(std::move(rows)), std::move(measure)};
  }

  /// The true distance between two rows. A tile would fill a whole register of pairs for it.
  T distance(const T* a, const T* b) const {
    using P = Pack<T>;
    const auto fold = [&](const auto& step) {
      P total(0);
      for_each_pack<T>(center_.size(), [&](Index j, Index lanes) {
        total = step(total, P::load_first(a + j, lanes), P::load_first(b + j, lanes));
      });
      return total;
    };
    if (metric_.kind == MetricKind::kManhattan)
      return fold([](P sum, P x, P y) { return sum + abs(x - y); }).sum();
    if (metric_.kind == MetricKind::kBrayCurtis) {
      // In the frame's units, so that neither sum overflows.
      const P unit(scale_);
      const T apart = fold([=](P sum, P x, P y) { return sum + abs(unit * x - unit * y); }).sum();
      const T total = fold([=](P sum, P x, P y) { return sum + abs(unit * x + unit * y); }).sum();
      return apart == 0 ? 0 : apart / total;
    }
    if (metric_.kind == MetricKind::kCanberra) {
      return fold([](P sum, P x, P y) {
               // Large values are halved, so that their sum cannot overflow.
               const P factor = select(max(abs(x), abs(y)) < P(1), P(1), P(T(0.5)));
               return sum + canberra_term(x * factor, y * factor);
             })
          .sum();
    }
    const T largest = fold([](P most, P x, P y) { return max(most, abs(x - y)); }).max_lane();
    if (largest == 0) return 0;
    const T sum = fold([&](P total, P x, P y) {
                    return total + minkowski_term(x, y, P(largest), P(T(metric_.p)));
                  }).sum();
    return largest * std::pow(sum, T(1 / metric_.p));
  }

 private:
  Metric metric_;
  Eigen::Matrix<T, 1, Eigen::Dynamic> center_, scales_;
  T scale_ = 1, limit_;
};

}  // namespace fastembed::detail
