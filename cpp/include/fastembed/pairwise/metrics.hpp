// Distances between dense rows, with SciPy's definitions. They come from differences of
// coordinates, never from ‖a‖² + ‖b‖² - 2a·b, so an offset costs no accuracy.
#pragma once

#include "../core/held.hpp"
#include "bits.hpp"
#include "range.hpp"
#include "reduce_features.hpp"

namespace fastembed {

enum class MetricKind {
  kEuclidean,
  kSquaredEuclidean,
  kManhattan,
  kChebyshev,
  kMinkowski,
  kCosine,       ///< A zero row is at distance 1 from other rows, and 0 from zero rows.
  kCorrelation,  ///< Likewise for a constant row.
  kBrayCurtis,   ///< Two zero rows are at distance 0.
  kCanberra,
  kHamming,
  kJaccard,  ///< Any value but 0 counts as present.
  /// The quantitative Jaccard distance, 1 - Σmin(x, y) / Σmax(x, y). Two zero rows are at 0.
  kRuzicka,
};

struct Metric {
  MetricKind kind = MetricKind::kEuclidean;
  double p = 2;  ///< Minkowski's exponent.

  bool angular() const { return kind == MetricKind::kCosine || kind == MetricKind::kCorrelation; }
  bool squares_differences() const {
    return kind == MetricKind::kEuclidean || kind == MetricKind::kSquaredEuclidean;
  }
};

namespace detail {

/// The sum of term(x) over the values, in double. Separate sums let the compiler vectorise it.
template <class T, class Term>
double sum_in_double(const T* values, Index count, const Term& term) {
  constexpr Index kSums = 16;
  double sums[kSums] = {};
  Index j = 0;
  for (; j + kSums <= count; j += kSums) {
    for (Index l = 0; l < kSums; ++l) sums[l] += term(double(values[j + l]));
  }
  double sum = j ? std::accumulate(sums, sums + kSums, 0.0) : 0;
  for (; j < count; ++j) sum += term(double(values[j]));
  return sum;
}

/// Writes `count` + 1 values of length 1, between which the cosine distance (or, if `centered`, the
/// correlation distance) is half the squared Euclidean one. The last is the axis of zero rows.
template <class T>
void unit_row(const T* row, Index count, bool centered, T* out) {
  const Eigen::Map<const Vector<T>> x(row, count);
  Eigen::Map<Vector<T>> unit(out, count);
  unit = unit_scale<T>(largest_magnitude(row, count)) * x;
  if (centered) {
    unit.array() -= T(unit[0]);
    unit.array() -= T(sum_in_double(out, count, [](double v) { return v; }) / double(count));
  }
  const double squared = sum_in_double(out, count, [](double v) { return v * v; });
  out[count] = squared == 0;
  if (squared > 0) unit /= T(std::sqrt(squared));
}

/// Returns the largest magnitude in two finite tables with the same columns.
template <class T>
T require_comparable(Strided<T> X, Strided<T> Y, const Context& context,
                     const char* name_of_y = "Y") {
  require(X.cols == Y.cols && X.cols > 0 && Y.rows > 0, "X has ", X.cols, " columns and ",
          name_of_y, " has ", Y.cols, ". They need the same ones, and cannot be empty.");
  const T largest = require_finite<T>(X, "X", context);
  if (X.data == Y.data && X.rows == Y.rows && X.row_step == Y.row_step) return largest;
  return std::max(largest, require_finite<T>(Y, name_of_y, context));
}

/// a / b, and 0 where a is.
template <class T>
FASTEMBED_INLINE Pack<T> ratio_or_zero(Pack<T> a, Pack<T> b) {
  return select(a == Pack<T>(0), Pack<T>(0), a / b);
}

template <class T>
FASTEMBED_INLINE Pack<T> canberra_term(Pack<T> x, Pack<T> y) {
  return ratio_or_zero(abs(x - y), abs(x) + abs(y));
}

/// |x - y|ᵖ relative to the pair's largest difference, so that no power overflows.
template <class T>
FASTEMBED_INLINE Pack<T> minkowski_term(Pack<T> x, Pack<T> y, Pack<T> largest, Pack<T> p) {
  const Pack<T> share = ratio_or_zero(abs(x - y), largest), tiny(std::numeric_limits<T>::min());
  return (Pack<T>(0) < share) & exp_or_zero(p * log(max(share, tiny)));
}

/// The distances from the rows of X, to which it refers, to those of Y, which it copies.
template <class T>
class MetricDistances final : public Pairwise<T> {
 public:
  MetricDistances(const Held<T>& X, const View<T>& Y, Metric metric = {},
                  const Context& context = Context())
      : Pairwise<T>(X.rows, Y.rows()), X_(X.by_rows()), metric_(metric) {
    require(metric.p > 0, "Minkowski's p must be positive, but is ", metric.p, ".");
    const bool jaccard = metric.kind == MetricKind::kJaccard;
    if ((jaccard || metric.kind == MetricKind::kHamming) && X_.cols == Y.cols() && Y.size() > 0) {
      overlaps_ = std::make_shared<const Overlaps>(Strided<T>(X_), Strided<T>(Y), context);
      if (overlaps_->binary()) return;
    }
    const T largest = require_comparable<T>(X_, Y, context);
    if (jaccard) return;
    overlaps_.reset();
    // High in the range of T, so that squares neither overflow nor, next to a far point, vanish.
    constexpr int kExponent = std::numeric_limits<T>::max_exponent / 3;
    scale_ = unit_scale<T>(largest, kExponent);
    if (metric.squares_differences() && !squares_resolve<T, T>(Y, largest, kExponent)) {
      refuse_magnitude<T>(X_, largest);
      refuse_magnitude<T>(Y, largest);
    }
    Matrix<T> prepared(Y.rows(), Y.cols() + metric.angular());
    parallel_for(context, Y.rows(), chunk_for(Y.cols()), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) prepare(Y.row(i).data(), &prepared(i, 0));
    });
    columns_.assign(prepared.transpose());
  }

  void fill(Index row, Index col, Span<T> tile) const override { fill({row, nullptr}, col, tile); }
  void fill_listed(const PointId* listed, Index col, Span<T> tile) const override {
    fill({0, listed}, col, tile);
  }

 private:
  /// Up to this power, multiplying costs less than a logarithm and an exponential.
  static constexpr double kLargestWholePower = 16;

  struct TileRows {
    Index first;
    const PointId* listed;

    Index operator[](Index i) const { return listed ? listed[i] : first + i; }
  };

  void fill_by_overlaps(TileRows tile_rows, Index col, Span<T> tile) const {
    using P = Pack<T>;
    const P cols{T(X_.cols)};
    const bool jaccard = metric_.kind == MetricKind::kJaccard;
    for (Index i = 0; i < tile.rows(); ++i) {
      overlaps_->compare(tile_rows[i], col, tile.cols(), &tile(i, 0), [=](P shared, P either) {
        return (either - shared) / (jaccard ? max(either, P(1)) : cols);
      });
    }
  }

  void fill(TileRows tile_rows, Index col, Span<T> tile) const {
    if (overlaps_) return fill_by_overlaps(tile_rows, col, tile);
    using P = Pack<T>;
    using Sums = PairSums<T>;
    const auto features = [&](Index i, T* out) { prepare(&X_(tile_rows[i], 0), out); };
    const auto reduce = [&](const auto& step, const auto& finish) {
      reduce_features<T>(features, columns_, col, tile, step, finish);
    };
    const auto reduce_two = [&](const auto& step, const auto& finish, bool keep_tile = false) {
      reduce_features<T, 2>(features, columns_, col, tile, step, finish, keep_tile);
    };
    const P zero(0), one(1), unit(1 / scale_);
    // The compiler would turn a multiply-add by a plain 1 back into an addition.
    const P unknown_one(scale_ / scale_);
    const auto total = [](const Sums& s) { return s.first; };
    const auto quotient = [=](const Sums& s) { return ratio_or_zero(s.first, s.second); };
    const auto in_units = [=](P x) { return x * unit; };
    switch (metric_.kind) {
      case MetricKind::kEuclidean:
      case MetricKind::kSquaredEuclidean:
      case MetricKind::kCosine:
      case MetricKind::kCorrelation:
        return reduce([](Sums& s, P x, P y) { s.first = fma(x - y, x - y, s.first); },
                      [=, metric = metric_](const Sums& s) {
                        if (metric.angular()) return s.first * P(T(0.5));
                        return in_units(metric.kind == MetricKind::kEuclidean ? sqrt(s.first)
                                                                              : in_units(s.first));
                      });
      case MetricKind::kManhattan:
        // Adding by a multiply-add leaves the adders to the subtraction.
        return reduce([=](Sums& s, P x, P y) { s.first = fma(abs(x - y), unknown_one, s.first); },
                      [=](const Sums& s) { return in_units(s.first); });
      case MetricKind::kChebyshev:
      case MetricKind::kMinkowski:
        reduce([](Sums& s, P x, P y) { s.first = max(s.first, abs(x - y)); }, total);
        if (metric_.kind == MetricKind::kMinkowski && std::isfinite(metric_.p)) {
          // The second sum now holds each pair's largest difference.
          const P p(T(metric_.p)), tiny(std::numeric_limits<T>::min());
          const auto root = [=](const Sums& s) {
            return s.second * exp(log(max(s.first, one)) / p);
          };
          if (metric_.p == std::floor(metric_.p) && metric_.p <= kLargestWholePower) {
            // A smaller share adds nothing, and its power could be subnormal, which is slow.
            const P least(T(std::pow(kEpsilon<T>, 2 / metric_.p)));
            reduce_two(
                [=, times = int(metric_.p)](Sums& s, P x, P y) {
                  const P share = max(abs(x - y) / max(s.second, tiny), least);
                  P power = share;
                  for (int k = 2; k < times; ++k) power = power * share;
                  s.first = times > 1 ? fma(power, share, s.first) : s.first + share;
                },
                root, true);
          } else {
            reduce_two([=](Sums& s, P x, P y) { s.first += minkowski_term(x, y, s.second, p); },
                       root, true);
          }
        }
        return map_tile(tile, in_units);
      case MetricKind::kBrayCurtis:
        return reduce_two(
            [=](Sums& s, P x, P y) {
              s.first = fma(abs(x - y), unknown_one, s.first);
              s.second = fma(abs(x + y), unknown_one, s.second);
            },
            quotient);
      case MetricKind::kRuzicka:
        // For amounts, max(x, y) = (|x| + |y| + |x - y|) / 2. This form is a metric for any signs.
        return reduce_two(
            [](Sums& s, P x, P y) {
              s.first += abs(x - y);
              s.second += abs(x) + abs(y);
            },
            [=](const Sums& s) {
              return min(ratio_or_zero(s.first + s.first, s.second + s.first), one);
            });
      case MetricKind::kCanberra:
        return reduce([=](Sums& s, P x, P y) { s.first += canberra_term(x, y); }, total);
      case MetricKind::kJaccard:  // It always has overlaps.
      case MetricKind::kHamming:
        return reduce([=](Sums& s, P x, P y) { s.first += select(x == y, zero, one); },
                      [&](const Sums& s) { return s.first / P(T(X_.cols)); });
    }
  }

  void prepare(const T* row, T* out) const {
    if (metric_.angular())
      return unit_row(row, X_.cols, metric_.kind == MetricKind::kCorrelation, out);
    for (Index j = 0; j < X_.cols; ++j) out[j] = scale_ * row[j];
  }

  Held<T> X_;
  Metric metric_;
  T scale_ = 1;
  Panels<T> columns_;
  std::shared_ptr<const Overlaps> overlaps_;  // In place of the columns.
};

}  // namespace detail

using detail::MetricDistances;

}  // namespace fastembed
