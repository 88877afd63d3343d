// The exact neighbours of sparse rows, from each column's list of rows.
//
// A query walks the lists of its own columns, and so meets only the rows that it shares one with.
// Their overlaps give the distances, except between rows so near that the sum would cancel.
// Queries that have the same longest list are taken together, and walk it once between them.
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
    has_leaders_ = kind_ == MetricKind::kCosine && !has_negative(X);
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

  struct Tally {
    T overlap = kUnmet;  // With the query, but for the spread column.
    T spread = 0;        // The row's value in that column.
  };

  struct Scratch {
    std::vector<Tally> by_row, by_meeting;
    std::vector<PointId> met;
    std::vector<T> shared;    // The overlaps of the rows met.
    std::vector<float> keys;  // Likewise. They rise with the distance.
    Nearest<T> nearest;
    std::vector<T> values = {}, distances = {};
    std::vector<PointId> shortlist = {};
    std::vector<float> least = {};
    PointId spread_column = -1;
    std::vector<PointId> leaders = {};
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

  Index length(PointId column) const {
    return columns_.offsets[column + 1] - columns_.offsets[column];
  }
  const PointId* rows_in(PointId column) const {
    return columns_.columns.data() + columns_.offsets[column];
  }
  const T* values_in(PointId column) const {
    return columns_.values.data() + columns_.offsets[column];
  }

  /// The processor fetches the rest of a list by itself, once it has seen the start.
  void fetch_ahead(PointId column) const {
    const Index count = std::min<Index>(64, length(column));
    prefetch_row(rows_in(column), count), prefetch_row(values_in(column), count);
  }

  /// The entry of row i whose column has the longest list. The row must have one.
  Index longest_entry(const SparseView<T>& X, Index i) const {
    const auto shorter = [&](PointId a, PointId b) { return length(a) < length(b); };
    return std::max_element(X.columns + X.offsets[i], X.columns + X.offsets[i + 1], shorter) -
           X.columns;
  }

  /// Writes a column's values beside their rows' overlaps, and lists its leaders: the rows with its
  /// k largest values. Under the cosine metric and without negative values, those are nearer than
  /// any other row that shares only this column with a query.
  void spread(PointId column, Index k, Scratch& s) const {
    const PointId last = std::exchange(s.spread_column, column);
    if (last == column) return;
    for (Index r = 0; last >= 0 && r < length(last); ++r) s.by_row[rows_in(last)[r]].spread = 0;
    const Index count = length(column);
    const T* const values = values_in(column);
    T least = -kInfinity<T>;
    if (has_leaders_ && count > k) {
      const auto sorted = s.shared.begin();
      std::nth_element(sorted, sorted + k - 1, std::copy_n(values, count, sorted), std::greater());
      least = sorted[k - 1] * (1 - 8 * kEpsilon<T>);
    }
    s.leaders.clear();
    for (Index r = 0; r < count; ++r) {
      s.by_row[rows_in(column)[r]].spread = values[r];
      if (values[r] >= least) s.leaders.push_back(rows_in(column)[r]);
    }
  }

  /// Lists the rows that row i meets, with their overlaps, and returns the length of the list. It
  /// has gaps, whose overlap is kUnmet, since telling a row's first meeting apart would be slow.
  template <class Terms>
  Index meet(const SparseView<T>& X, Index i, Index k, Terms terms, Scratch& s) const {
    Tally *const by_row = s.by_row.data(), *const by_meeting = s.by_meeting.data();
    PointId* const met = s.met.data();
    const Index n = points_.size(), first = X.offsets[i], last = X.offsets[i + 1];
    if (first == last) return 0;
    const Index longest = longest_entry(X, i);
    const PointId column = X.columns[longest];
    spread(column, k, s);
    const Index taken = *std::min_element(s.values.begin(), s.values.end()) > 0
                            ? std::copy(s.leaders.begin(), s.leaders.end(), met) - met
                            : std::copy_n(rows_in(column), length(column), met) - met;
    Index count = taken;
    for (Index e = first; e < last; ++e) {
      if (e == longest) continue;
      if (const Index next = e + 1 + (e + 1 == longest); next < last) fetch_ahead(X.columns[next]);
      const T x = s.values[e - first], *const values = values_in(X.columns[e]);
      const PointId* const rows = rows_in(X.columns[e]);
      const Index size = length(X.columns[e]);
      for (Index r = 0; r < size; ++r)
        by_row[rows[r]].overlap += terms.overlap(x, values[r]) + T(0);
      if (count + size <= n) std::copy_n(rows, size, met + count);
      count += size;
    }
    if (count > n) std::iota(met + taken, met + (count = taken + n), 0);
    for (Index c = 0; c < count; ++c) {
      Tally& tally = by_row[met[c]];
      by_meeting[c] = tally;
      tally.overlap = kUnmet;
    }
    for (Index c = 0; c < taken; ++c) by_meeting[c].overlap += T(0);
    const T x = s.values[longest - first];
    T* const shared = s.shared.data();
    for (Index c = 0; c < count; ++c) {
      const T rest = by_meeting[c].overlap, sum = rest + terms.overlap(x, by_meeting[c].spread);
      shared[c] = is_unmet(rest) ? rest : sum;
    }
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
      s.by_row[s.met[count] = s.met[c]].overlap = 0;
      s.shared[count++] = s.shared[c];
    }
    wanted = std::min(n, count + wanted);
    const auto add = [&](PointId j) {
      if (!is_unmet(s.by_row[j].overlap)) return;
      s.by_row[j].overlap = s.shared[count] = 0;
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
    for (Index c = 0; c < count; ++c) s.by_row[s.met[c]].overlap = kUnmet;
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
    const Index stored = X.offsets[i + 1] - X.offsets[i];
    s.values.resize(stored);
    s.shortlist.clear();
    s.distances.clear();
    const T a = read_row(X, i, s.values.data());
    if (!(a < 0x1p100f) || (a < 0x1p-60f && stored > 0)) {
      // Its keys would leave float's range, so every row is measured.
      s.shortlist = by_size_;
      for (const PointId j : by_size_) s.distances.push_back(exact.at(i, j));
      return;
    }
    Index count =
        with_terms(*column_sum_of(kind_), [&](auto terms) { return meet(X, i, k, terms, s); });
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
        float(2 * T(8 + stored) * kEpsilon<T> * (is_relative() ? 1 : 3 * a + 2 * std::abs(limit)));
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
    const SparseView<T>& X = queries.rows().entries<T>();
    std::vector<PointId> longest(X.rows, 0);
    for (Index i = 0; i < X.rows; ++i) {
      if (X.offsets[i] < X.offsets[i + 1]) longest[i] = X.columns[longest_entry(X, i)];
    }
    const std::vector<PointId> order = Groups(longest, X.cols).items;
    std::atomic<Index> finished{0};
    parallel_for(
        context, queries.size(), 32,
        [&] {
          return Scratch{std::vector<Tally>(n),
                         std::vector<Tally>(2 * n),
                         std::vector<PointId>(2 * n),
                         std::vector<T>(2 * n),
                         std::vector<float>(2 * n + kLanes),
                         Nearest<T>(k)};
        },
        [&](Index begin, Index end, Scratch& s) {
          for (Index place = begin; place < end; ++place) {
            const Index i = order[place];
            // In this order, the queries and their results lie scattered.
            if (place + 2 < X.rows) {
              const Index next = X.offsets[order[place + 1]];
              prefetch(X.offsets + order[place + 2]);
              prefetch(X.columns + next), prefetch(X.values + next);
            }
            prefetch_row(&found.indices(i, 0), k), prefetch_row(&found.distances(i, 0), k);
            const std::optional<Index> own = own_rows ? std::optional(i) : std::nullopt;
            shortlist(X, i, own, k + own_rows, exact.as<T>(), s);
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
  bool has_leaders_;
  double scale_;
  SparseMatrix<T> columns_;
  std::vector<T> sizes_;
  std::vector<PointId> by_size_;
};

}  // namespace fastembed::detail
