// The exact neighbours of sparse rows, from each column's list of rows.
//
// A query walks the lists of its own columns, and so meets only the rows that it shares one with.
// Their overlaps give the distances, except between rows so near that the sum would cancel.
#pragma once

#include "../core/ranking.hpp"
#include "exhaustive.hpp"
#include "searchable.hpp"

namespace fastembed::detail {

template <class T>
class SparseSearch final : public Search<T> {
 public:
  SparseSearch(const Points& points, const Context& context)
      : points_(points), kind_(points.measure().metric->kind), sizes_(points.size()) {
    const SparseView<T>& X = points.rows().entries<T>();
    scale_ = unit_scale<double>(require_finite(X, "X", context), kExponent);
    std::vector<T> values(X.offsets[X.rows]);
    for (Index i = 0; i < X.rows; ++i) sizes_[i] = read_row(X, i, values.data() + X.offsets[i]);
    columns_ = transpose<T>({X.rows, X.cols, X.offsets, X.columns, values.data()}, context);
    by_size_ = ascending_order<PointId>(sizes_);
  }

  Neighbors<T> among(Index k, const Context& context) const override {
    return search(points_, true, k, context);
  }

  Neighbors<T> nearest(const Points& queries, Index k, const Context& context,
                       Strays) const override {
    return search(Points(queries.rows().as(sizeof(T) == 4, true), points_.measure()), false, k,
                  context);
  }

 private:
  /// Values are scaled to this power of two, which leaves room on both sides for their squares.
  static constexpr int kExponent = 20;
  /// A sum below this share of the two sizes has lost too many digits.
  static constexpr T kCancelled = sizeof(T) == 4 ? T(0.1) : T(1e-3);
  /// The overlap of a row that has not been met. No sum is a negative zero once a zero is added.
  static constexpr T kUnmet = T(-0.0);

  struct Scratch {
    std::vector<T> overlaps;  // By row.
    std::vector<PointId> met;
    std::vector<T> shared;    // The overlaps of the rows met.
    std::vector<float> keys;  // Likewise. They rise with the distance.
    Nearest<T> nearest;
    std::vector<T> values = {}, distances = {};
    std::vector<PointId> shortlist = {};
    std::vector<float> least = {};
  };

  static FASTEMBED_INLINE bool is_unmet(const T& overlap) {
    std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t> bits;
    std::memcpy(&bits, &overlap, sizeof bits);
    return bits == std::numeric_limits<decltype(bits)>::min();
  }

  /// Whether rows that share nothing are all at distance 1, whatever their sizes.
  bool is_relative() const {
    return kind_ == MetricKind::kCosine || kind_ == MetricKind::kBrayCurtis ||
           kind_ == MetricKind::kJaccard || kind_ == MetricKind::kRuzicka;
  }

  /// Writes a row's values, scaled or for the cosine metric of length 1, and returns its size.
  T read_row(const SparseView<T>& X, Index i, T* out) const {
    const Eigen::Map<const Vector<T>> row(X.values + X.offsets[i], X.offsets[i + 1] - X.offsets[i]);
    double factor = scale_, size = 0;
    if (kind_ == MetricKind::kCosine) {
      factor = unit_scale<double>(largest_magnitude(row.data(), row.size()));
      for (const T x : row) size += square(factor * x);
      for (Index e = 0; e < row.size(); ++e)
        out[e] = size > 0 ? T(factor * row[e] / std::sqrt(size)) : 0;
      return size > 0;
    }
    with_terms(*column_sum_of(kind_), [&](auto terms) {
      for (Index e = 0; e < row.size(); ++e) size += terms.size(out[e] = T(factor * row[e]));
    });
    return T(size);
  }

  /// Lists the rows that row i meets, with their overlaps, and returns the length of the list. It
  /// has gaps, whose overlap is kUnmet, since telling a row's first meeting apart would be slow.
  template <class Terms>
  Index meet(const SparseView<T>& X, Index i, Terms terms, Scratch& s) const {
    T *const overlaps = s.overlaps.data(), *const shared = s.shared.data();
    PointId* const met = s.met.data();
    const Index n = points_.size(), first = X.offsets[i], last = X.offsets[i + 1];
    if (first == last) return 0;
    const auto length = [&](PointId j) { return columns_.offsets[j + 1] - columns_.offsets[j]; };
    const auto shorter = [&](PointId a, PointId b) { return length(a) < length(b); };
    // Calls visit(place, row, term) on the list of entry e, and copies it to `met` if there is
    // room.
    const auto walk = [&](Index e, Index from, const auto& visit) {
      const T x = s.values[e - first];
      const Index count = length(X.columns[e]);
      const PointId* const rows = columns_.columns.data() + columns_.offsets[X.columns[e]];
      const T* const values = columns_.values.data() + columns_.offsets[X.columns[e]];
      for (Index r = 0; r < count; ++r) visit(r, rows[r], terms.overlap(x, values[r]) + T(0));
      if (from + count <= n) std::copy_n(rows, count, met + from);
      return count;
    };
    // The longest list comes last, when its rows' sums can be taken at once.
    const Index longest =
        std::max_element(X.columns + first, X.columns + last, shorter) - X.columns;
    const Index taken = length(X.columns[longest]);
    Index count = taken;
    for (Index e = first; e < last; ++e) {
      if (e != longest)
        count += walk(e, count, [=](Index, PointId j, T term) { overlaps[j] += term; });
    }
    walk(longest, 0, [=](Index r, PointId j, T term) {
      shared[r] = std::exchange(overlaps[j], kUnmet) + term;
    });
    if (count > n) std::iota(met + taken, met + (count = taken + n), 0);
    for (Index c = taken; c < count; ++c) shared[c] = std::exchange(overlaps[met[c]], kUnmet);
    return count;
  }

  /// Closes the gaps, and adds the nearest `wanted` rows that share nothing. Those that tie are
  /// drawn at random.
  Index meet_strangers(Index listed, Index wanted, std::optional<Index> own, T size,
                       Scratch& s) const {
    const Index n = points_.size();
    Index count = 0;
    for (Index c = 0; c < listed; ++c) {
      if (is_unmet(s.shared[c])) continue;
      s.overlaps[s.met[count] = s.met[c]] = 0;
      s.shared[count++] = s.shared[c];
    }
    wanted = std::min(n, count + wanted);
    const auto add = [&](PointId j) {
      if (!is_unmet(s.overlaps[j])) return;
      s.overlaps[j] = s.shared[count] = 0;
      s.met[count++] = j;
    };
    Random random(own.value_or(0));
    auto first = by_size_.begin();
    while (count < wanted) {
      // Smaller rows are nearer, and normalised ones differ only by rounding. Under a relative
      // metric all tie, except that an empty row is at 0 from the other empty rows.
      const T largest =
          is_relative() && size > 0 ? kInfinity<T> : sizes_[*first] * (1 + 8 * kEpsilon<T>);
      const auto last = std::partition_point(first, by_size_.end(),
                                             [&](PointId j) { return sizes_[j] <= largest; });
      for (Index draw = 0; count < wanted && draw < last - first; ++draw)
        add(first[random.below(last - first)]);
      while (count < wanted && first != last) add(*first++);
    }
    for (Index c = 0; c < count; ++c) s.overlaps[s.met[c]] = kUnmet;
    return count;
  }

  void make_keys(Index count, T a, Scratch& s) const {
    const auto each = [&](const auto& key) {
      for (Index c = 0; c < count; ++c)
        s.keys[c] =
            float(key(s.shared[c], s.met[c])) + (is_unmet(s.shared[c]) ? kInfinity<float> : 0);
      pad_with_infinity(s.keys.data(), count);
    };
    if (kind_ == MetricKind::kCosine && a > 0)
      return each([](T shared, PointId) { return 1 - shared; });
    if (!is_relative())
      return each([&](T shared, PointId j) { return a + sizes_[j] - 2 * shared; });
    // Jaccard's distance rises with Bray and Curtis's of the presences.
    each([&](T shared, PointId j) {
      return a + sizes_[j] > 0 ? 1 - 2 * shared / (a + sizes_[j]) : 0;
    });
  }

  /// Lists the rows that may be among the k nearest to row i, with their distances.
  void shortlist(const SparseView<T>& X, Index i, std::optional<Index> own, Index k,
                 const Pairwise<T>& exact, Scratch& s) const {
    const Index length = X.offsets[i + 1] - X.offsets[i];
    s.values.resize(length);
    s.shortlist.clear();
    s.distances.clear();
    const T a = read_row(X, i, s.values.data());
    if (!(a < 0x1p100f) || (a < 0x1p-60f && length > 0)) {
      // Its keys would leave float's range, so every row is measured.
      s.shortlist = by_size_;
      for (const PointId j : by_size_) s.distances.push_back(exact.at(i, j));
      return;
    }
    Index count =
        with_terms(*column_sum_of(kind_), [&](auto terms) { return meet(X, i, terms, s); });
    make_keys(count, a, s);
    const float nearest_stranger = float(is_relative() ? a > 0 : a + sizes_[by_size_[0]]);
    float limit = count >= k ? loose_limit_for(s.keys.data(), count, k, s.least) : kInfinity<float>;
    if (!(limit <= nearest_stranger) || count_below(s.keys.data(), count, limit) < k) {
      count = meet_strangers(count, k, own, a, s);
      make_keys(count, a, s);
      limit = limit_for(s.keys.data(), count, k);
    }
    // Room for the rounding of the overlaps.
    limit +=
        float(2 * T(8 + length) * kEpsilon<T> * (is_relative() ? 1 : 3 * a + 2 * std::abs(limit)));
    for (Index c = 0; c < count; c += kLanes) {
      for (unsigned mask = lanes_less(Floats::load(&s.keys[c]), Floats(limit)); mask;
           mask &= mask - 1)
        s.shortlist.push_back(PointId(c + lowest_bit(mask)));
    }
    for (PointId& j : s.shortlist) {
      const T shared = s.shared[j];
      j = s.met[j];
      const T sizes = a + sizes_[j], sum = sizes - 2 * shared;
      const bool sound = sum > kCancelled * sizes && a > 0 && sizes_[j] > 0;
      s.distances.push_back(sound ? T(distance_from_sum(kind_, sum, sizes, scale_, X.cols))
                                  : exact.at(i, j));
    }
  }

  Neighbors<T> search(const Points& queries, bool own_rows, Index k, const Context& context) const {
    const PairwiseRef exact = queries.against(points_, context);
    const Index n = points_.size();
    Neighbors<T> found(queries.size(), k);
    std::atomic<Index> finished{0};
    parallel_for(
        context, queries.size(), 32,
        [&] {
          return Scratch{std::vector<T>(n, kUnmet), std::vector<PointId>(2 * n),
                         std::vector<T>(2 * n), std::vector<float>(2 * n + kLanes), Nearest<T>(k)};
        },
        [&](Index begin, Index end, Scratch& s) {
          for (Index i = begin; i < end; ++i) {
            const std::optional<Index> own = own_rows ? std::optional(i) : std::nullopt;
            shortlist(queries.rows().entries<T>(), i, own, k + own_rows, exact.as<T>(), s);
            s.nearest.reset(own);
            s.nearest.offer(s.distances.data(), Index(s.distances.size()),
                            [&](Index c) { return s.shortlist[c]; });
            s.nearest.write(found, i);
          }
          context.report(double(finished += end - begin) / double(queries.size()));
        });
    return found;
  }

  Points points_;
  MetricKind kind_;
  double scale_;
  SparseMatrix<T> columns_;
  std::vector<T> sizes_;
  std::vector<PointId> by_size_;
};

}  // namespace fastembed::detail
