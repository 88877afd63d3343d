// How far a cell search must look, as measured on a sample's true neighbours.
#pragma once

#include "../core/medians.hpp"
#include "../core/simd.hpp"
#include "sample_hits.hpp"

namespace fastembed::detail {

constexpr Index kMostQueries = 1152;

/// How many queries of one cell to search together. They share each leaf that is fetched from
/// memory, but their candidates should stay in the cache.
inline Index queries_at_once(Index k) { return k <= 128 ? kMostQueries : kMostQueries / 3; }

/// A search scans the cells and leaves whose remoteness is within these multiples of a query's
/// squared k-th distance so far.
struct Reach {
  float cells = kInfinity<float>, leaves = kInfinity<float>;
  float usual = 0;  ///< The median squared k-th distance, where a multiple is below 1.
  /// Few rows' squared k-th distances are below this share of that to their own cell's centre.
  float tight = 0;
  /// Few rows lie beyond this squared distance from their own cell's centre.
  float outlying = kInfinity<float>;

  /// The remoteness within a multiple of a limit. Seen from far away, every cell is about as remote
  /// as the k-th neighbour, so a multiple below 1 takes no more off a large limit than off the
  /// usual one.
  FASTEMBED_INLINE Floats within(float multiple, Floats limit) const {
    return max(Floats(multiple) * limit, limit - Floats(std::max(1 - multiple, 0.0f) * usual));
  }

  /// The same for queries at these squared distances from their own cells' centres. A rare group
  /// has no centre of its own, so it is tight for its cell or lies far out in it. A multiple of its
  /// radius would not reach its members across a border, and the group would be cut in two. So
  /// those look into whatever is about as near as their own cell.
  FASTEMBED_INLINE Floats within(float multiple, Floats limit, Floats to_home) const {
    constexpr float kAboutAsNear = 1.3f;
    const Floats ordinary = within(multiple, limit);
    const Floats rare = (limit < Floats(tight) * to_home) | (Floats(outlying) < to_home);
    return select((Floats(0) < limit) & rare, max(ordinary, Floats(kAboutAsNear) * to_home),
                  ordinary);
  }

  /// The visitors to a shard lie far out in its cells because they belong to another.
  Reach suited_to(Strays strays) const {
    Reach suited = *this;
    if (strays == Strays::kUnchecked) suited.outlying = kInfinity<float>;
    return suited;
  }

  bool everywhere() const { return cells == kInfinity<float>; }

  /// For another attempt after too low a recall. The third looks everywhere.
  Reach widened(int attempts) const {
    constexpr float kFactor = 1.2f;
    return attempts < 3 ? Reach{kFactor * cells, kFactor * leaves, usual, tight, outlying}
                        : Reach();
  }
};

/// Calls search(reach), which returns its recall, with wider reaches until that is `enough`.
/// Returns the last reach and its recall.
template <class Search>
std::pair<Reach, double> widen(Reach reach, double enough, const Search& search) {
  for (int attempts = 1;; reach = reach.widened(attempts++)) {
    const double reached = search(reach);
    if (reach.everywhere() || reached >= enough) return {reach, reached};
  }
}

/// The length that all but a hundredth of a sample stay within, times `slack`, unless outliers set
/// it.
template <class T>
T largest_usual(const Vector<T>& sample, T slack = 1) {
  if (sample.size() == 0) return kInfinity<T>;
  std::vector<T> lengths(sample.begin(), sample.end());
  const T high = slack * quantile(lengths, 99, 100);
  return std::min(high, 2 * decile(lengths, 9));
}

/// For the indexed rows themselves, of which a hundredth would cost too much to search
/// exhaustively.
template <class T>
constexpr T kOwnSlack = T(1.2);

/// A reach is calibrated on rows that lie among their neighbours, and says nothing of others: seen
/// from far away, the cell that holds a row's own rare group is as remote as any. So the rows whose
/// k-th distance is beyond `usual` are left to the exhaustive search.
template <class T>
void doubt_beyond(T usual, Neighbors<T>& found) {
  for (Index i = 0; i < found.distances.rows(); ++i) {
    if (!(found.distances(i, found.distances.cols() - 1) <= usual)) found.distances(i, 0) = NAN;
  }
}

/// Enough rows to set a reach. With 32 neighbours each, their recall has a standard error near
/// 0.001, and fewer neighbours need more rows for that.
inline Index rows_to_sample(Index k) { return k <= 32 ? 1152 : 384; }

/// Some indexed rows with their true neighbours, nearest first and themselves included. The first
/// columns serve any smaller k. An empty one stands for an exact search.
template <class T>
struct ReachSample {
  std::vector<Index> rows;
  Matrix<T> distances;
  Matrix<float> squared;        ///< In the scale of a remoteness.
  Matrix<float> cells, leaves;  ///< The remoteness of those that hold each, or 0 in the home cell.
  Vector<float> to_home;        ///< The squared distance to the home cell's centre.

  ReachSample() = default;
  ReachSample(std::vector<Index> chosen, Index k)
      : rows(std::move(chosen)),
        distances(Index(rows.size()), k),
        squared(Matrix<float>::Zero(distances.rows(), k)),
        cells(squared),
        leaves(squared),
        to_home(Vector<float>::Zero(distances.rows())) {}

  /// The k-th distances.
  Vector<T> radii(Index k) const {
    return rows.empty() ? Vector<T>() : Vector<T>(distances.col(k - 1));
  }

  float usual_squared(Index k) const {
    return sample_median<float>(squared.rows(), [&](Index s) { return squared(s, k - 1); });
  }

  /// Rows among copies of themselves do not count, since they need look no further.
  float tight_share(Index k) const {
    std::vector<float> shares;
    for (Index s = 0; s < squared.rows(); ++s) {
      const float share = to_home[s] > 0 ? squared(s, k - 1) / to_home[s] : 0;
      if (share > 0) shares.push_back(share);
    }
    return shares.empty() ? 0 : quantile(shares, 1, 50) / kOwnSlack<float>;
  }

  /// For new rows, whose recall cannot be checked afterwards.
  Reach for_queries(Index k, double recall) const { return reach(k, 1 - 0.7 * (1 - recall)); }

  struct Outcome {
    double recall;
    T usual;  ///< The k-th distance beyond which a row is in doubt.
  };

  /// search(reach) finds the k nearest others of the indexed rows, and returns the sample's recall.
  /// It is repeated with a wider reach until that is enough.
  template <class Search>
  Outcome widen_until(double recall, Index k, const Search& search) const {
    // A search misses about a third of the share that its reach leaves out.
    Reach present = reach(k + 1, 1 - 1.5 * (1 - recall));
    if (present.leaves == 1) {
      // With many columns, distances are so alike that a multiple of 1 takes in most cells. The
      // first limits are then nearly the last, so a search misses most of what is left out.
      const float widest = present.cells;
      present = reach(k + 1, 1 - 0.8 * (1 - recall), usual_squared(k + 1));
      present.cells = std::min(present.cells, widest);
      present.leaves = std::min(present.leaves, 1.0f);
    }
    // A margin keeps the sample's own error from breaking the promise.
    const auto [last, reached] = widen(present, 1 - 0.8 * (1 - recall), search);
    return {reached, usual_radius(k, last)};
  }

  /// The distance of an indexed row's k-th other beyond which this reach leaves it in doubt.
  T usual_radius(Index k, Reach reach) const {
    return reach.everywhere() ? kInfinity<T> : largest_usual(radii(k + 1), kOwnSlack<T>);
  }

  /// The reach that covers `share` of the k nearest. The real recall is higher, since a search
  /// starts with a radius that is too large. Only with a `usual` can its multiples be below 1.
  Reach reach(Index k, double share, float usual = 0) const {
    if (rows.empty()) return {};
    std::vector<Reach> needed;
    for (Index s = 0; s < squared.rows(); ++s) {
      const float radius = squared(s, k - 1);
      const float factor = radius > 0 ? 1 / std::max(radius, std::numeric_limits<float>::min()) : 0;
      const auto multiple = [&](float remoteness) {
        return usual > 0 && remoteness < radius
                   ? std::min(factor * remoteness, 1 - (radius - remoteness) / usual)
                   : factor * remoteness;
      };
      for (Index r = 0; r < k; ++r)
        needed.push_back({multiple(cells(s, r)), multiple(leaves(s, r))});
    }
    // A sample whose neighbours are all in their home cells says nothing of the rows between cells.
    const float least = usual > 0 ? 0.5f : 1;
    Reach found;
    found.usual = usual;
    found.tight = tight_share(k);
    std::vector<float> spokes(to_home.begin(), to_home.end());
    found.outlying = quantile(spokes, 19, 20);
    const double last = double(needed.size() - 1), missed = 1 - std::max(share, 0.0);
    auto end = needed.end();
    const auto cut = [&](float Reach::* level, double left_out) {
      const auto place = needed.begin() + Index((1 - left_out) * last);
      std::nth_element(needed.begin(), place, end,
                       [=](Reach a, Reach b) { return a.*level < b.*level; });
      end = place + 1;
      found.*level = std::max((*place).*level, least);
    };
    // Cells leave out a third of what may be missed, and their leaves the rest.
    cut(&Reach::cells, missed / 3);
    cut(&Reach::leaves, missed);
    return found;
  }
};

}  // namespace fastembed::detail
