// The neighbours of wide rows: a shortlist from their sketches, then their true distances.
//
// What two sketches leave out adds r² + r′² - 2 r r′ cos θ to their squared distance, where r and
// r′ are their remainders. A query whose remainder is multiplied by cos θ ranks the sketches by
// that.
#pragma once

#include "../pairwise/metrics.hpp"
#include "cell_search.hpp"
#include "exhaustive.hpp"
#include "sketch.hpp"

namespace fastembed::detail {

template <class T>
class SketchSearch {
 public:
  static constexpr Index kWidth = Sketcher<T>::kWidth;
  /// Rows are scaled to this power of two, so that products of their squares still fit a float.
  static constexpr int kExponent = 20;

  /// Whether a sketch would save more than it costs.
  static bool suits(Index rows, Index cols, Index k) {
    return cols >= 3 * kWidth && rows >= std::max<Index>(16'000, 40 * k);
  }

  /// Refers to X, and serves up to k neighbours.
  SketchSearch(Rows::Dense<T> X, T largest, Index k, double recall, std::uint64_t seed,
               const Context& context)
      : X_(X),
        scale_(unit_scale<T>(largest, kExponent)),
        recall_(recall),
        sketcher_(X, scale_, seed, context),
        cells_(index_sketches(sketcher_(X, context), seed, context)) {
    const std::vector<Index> slots = Random(seed + 2).sample(X.rows(), k < 32 ? 768 : 192);
    for (const Index slot : slots) sample_.push_back(row_of(slot));
    find_true_distances(k, context);
    usual_remainder_ = largest_usual<float>(cells_.index.points.col(kWidth - 1));
    // The shortlist may lose under half of what can be missed, and the cells the rest.
    length_ = shortlist_length(slots, k, 1 - 0.45 * (1 - recall), context);
    if (reaches_recall()) cells_.calibrate(length_, seed, context);
  }

  /// If not, the sketches say too little about these rows, and it must not be used.
  bool reaches_recall() const { return length_ > 0; }

  /// The k nearest others of each row.
  Neighbors<T> among(Index k, const Context& context) const {
    SampleHits<T> hits(X_.rows(), sample_, true_distances_.col(k), k);
    Neighbors<T> found;
    const auto [_, recall] =
        widen(cells_.sample.reach(length_, recall_), recall_, [&](Reach reach) {
          found = {};
          found = search({X_, cells_.index.points, cells_.index.slots, true}, k, reach,
                         Strays::kSearchedExactly, context);
          hits.add(found);
          return hits.take_recall();
        });
    found.order = cells_.index.slots.items;
    found.recall = recall;
    doubt_beyond(largest_usual<T>(true_distances_.col(k), kOwnSlack<T>), found);
    return found;
  }

  /// The k rows nearest to each query. One that is unlike the rows gets NaN for its distances.
  Neighbors<T> nearest(const View<T>& queries, Index k, const Context& context,
                       Strays strays) const {
    const CellIndex<float>& index = cells_.index;
    const Matrix<float> sketches = sketcher_(queries, context);
    const Groups groups(index.cells.assign(sketches, nullptr, context), index.cells.count());
    Neighbors<T> found =
        search({queries, index.store_points(sketches, groups.items), groups, false}, k,
               cells_.sample.reach(length_, recall_).suited_to(strays), strays, context);
    if (strays == Strays::kSearchedExactly)
      doubt_beyond(largest_usual<T>(true_distances_.col(k)), found);
    return found;
  }

 private:
  using Batch = BatchSearch<float>;
  /// Between ordinary neighbours, θ is a little under a right angle.
  static constexpr float kUsualCosine = 1.0f / 3;

  struct Queries {
    const View<T>& rows;
    Matrix<float> sketches;  ///< As the index stores them, in the order of `groups`.
    const Groups& groups;    ///< The rows by home cell.
    bool own;                ///< Whether they are the indexed rows, which skip themselves.
  };
  struct Pair {
    PointId query, slot;
    int next;  // The previous pair with this slot.
  };
  struct Scratch {
    std::vector<int> last_pair;  // By slot.
    std::vector<Pair> pairs;
    std::vector<T> squared;
    std::vector<float> rough;
    std::vector<int> positions;
    Matrix<T> rows;
  };

  static CellSearch<float> index_sketches(const Matrix<float>& sketches, std::uint64_t seed,
                                          const Context& context) {
    return {sketches, require_finite<float>(sketches, "X", context), BytePanels::pay_off(kWidth),
            seed, context};
  }

  Index row_of(Index slot) const { return cells_.index.slots.items[slot]; }
  const T* point(Index slot) const { return X_.row(row_of(slot)).data(); }

  void copy_scaled(const T* row, const T* upcoming, T* out) const {
    for_each_pack<T>(X_.cols(), [=, scale = Pack<T>(scale_)](Index j, Index count) {
      prefetch(upcoming + j);
      (scale * Pack<T>::load_first(row + j, count)).store(out + j);
    });
  }

  void find_true_distances(Index k, const Context& context) {
    const Matrix<T> rows = take_rows<T>(X_, sample_);
    const MetricDistances<T> distances(X_, rows, {}, context);
    std::vector<Nearest<T>> nearest(sample_.size(), Nearest<T>(k + 1));
    parallel_reduce(
        context, X_.rows(), 8 * kTileHeight, [] { return std::pair(Index(0), Matrix<T>()); },
        [&](Index begin, Index end, auto& block) {
          Matrix<T> part(end - begin, rows.rows());
          for (Index i = 0; i < part.rows(); i += kTileHeight / 2)
            fill_rows<T>(distances, begin + i,
                         part.middleRows(i, std::min(kTileHeight / 2, part.rows() - i)), context);
          block = {begin, part.transpose()};
        },
        [&](const auto& block) {
          for (Index s = 0; s < rows.rows(); ++s)
            nearest[s].offer(&block.second(s, 0), block.second.cols(),
                             [&](Index i) { return block.first + i; });
        });
    Neighbors<T> truth(rows.rows(), k + 1);
    for (Index s = 0; s < rows.rows(); ++s) nearest[s].write(truth, s);
    // The two ways of summing round differently.
    true_distances_ = truth.distances * (1 + 32 * kEpsilon<T>);
  }

  /// How many of the nearest sketches hold `share` of the sample's true neighbours, or 0 if that is
  /// too many.
  Index shortlist_length(const std::vector<Index>& slots, Index k, double share,
                         const Context& context) const {
    const Index longest = 4 * k + 64;
    Matrix<int> hits = Matrix<int>::Zero(Index(sample_.size()), longest);
    Matrix<float> queries = take_rows<float>(cells_.index.points, slots);
    queries.col(kWidth - 1) *= kUsualCosine;
    cells_.search_exactly(
        queries, cells_.index.cells_of(slots), longest, context,
        [&](Batch& batch, Index begin, Index end) {
          Matrix<T> pair(2, round_up(X_.cols(), Pack<T>::size));
          for (Index s = begin; s < end; ++s) {
            Index rank = 0, found = 0;
            copy_scaled(point(slots[s]), point(slots[s]), &pair(0, 0));
            batch.finish(s - begin, [&](PointId slot, float) {
              copy_scaled(point(slot), point(slot), &pair(1, 0));
              const T distance =
                  std::sqrt(squared_distance(&pair(0, 0), &pair(1, 0), pair.cols())) / scale_;
              const bool within = slot != slots[s] && distance <= true_distances_(s, k);
              hits(s, rank++) = within && found++ < k;
            });
          }
        });
    Index found = 0;
    for (Index rank = 0; rank < longest; ++rank) {
      found += hits.col(rank).sum();
      if (rank >= k && double(found) >= share * double(hits.rows() * k)) return rank + 1;
    }
    return 0;
  }

  /// Rows that share a rare trait have long remainders that point the same way. The usual cosine
  /// would hide them from each other, so where a remainder is long beside the k-th distance, a
  /// second shortlist supposes that θ is 0. The reach says nothing of the longest remainders of
  /// all, so their second shortlists are exact.
  Neighbors<T> search(Queries queries, Index k, Reach reach, Strays strays,
                      const Context& context) const {
    constexpr T kLongShare = T(0.6);
    const Vector<float> remainders = queries.sketches.col(kWidth - 1);
    Neighbors<T> found(queries.rows.rows(), k);
    queries.sketches.col(kWidth - 1) *= kUsualCosine;
    measure_shortlists(queries, reach, false, found, context);

    queries.sketches.col(kWidth - 1) = remainders;
    const float usual = strays == Strays::kUnchecked ? kInfinity<float> : usual_remainder_;
    const auto is_rare = [&](Index q) { return remainders[q] > usual; };
    const auto is_long = [&](Index q) {
      return remainders[q] / cells_.index.scale >
             kLongShare * scale_ * found.distances(queries.groups.items[q], k - 1);
    };
    search_again(
        queries, [&](Index q) { return is_long(q) && !is_rare(q); }, reach, found, context);
    search_again(queries, is_rare, Reach(), found, context);
    // Where a sketch leaves out this much, no θ ranks both the group and the other rows.
    for (Index q = 0; q < remainders.size(); ++q) {
      if (remainders[q] > kOwnSlack<float> * usual && is_long(q))
        found.distances(queries.groups.items[q], 0) = NAN;
    }
    return found;
  }

  /// Improves the lists of the queries at the chosen places.
  template <class Chosen>
  void search_again(const Queries& queries, const Chosen& chosen, Reach reach, Neighbors<T>& found,
                    const Context& context) const {
    Groups groups;
    std::vector<Index> places;
    for (Index c = 0; c < cells_.index.cells.count(); ++c) {
      groups.offsets.push_back(Index(places.size()));
      for (Index q = queries.groups.offsets[c]; q < queries.groups.offsets[c + 1]; ++q) {
        if (!chosen(q)) continue;
        places.push_back(q);
        groups.items.push_back(queries.groups.items[q]);
      }
    }
    groups.offsets.push_back(Index(places.size()));
    measure_shortlists(
        {queries.rows, take_rows<float>(queries.sketches, places), groups, queries.own}, reach,
        true, found, context);
  }

  /// With `again`, the neighbours found so far stay candidates.
  void measure_shortlists(const Queries& queries, Reach reach, bool again, Neighbors<T>& found,
                          const Context& context) const {
    cells_.search(
        queries.sketches, queries.groups, queries.own && !again, length_, reach, context,
        [&] { return Scratch{std::vector<int>(X_.rows(), -1), {}, {}, {}, {}, {}}; },
        [&](Batch& batch, Index begin, Index end, Scratch& s) {
          const std::vector<Index> starts = measure(queries, batch, begin, end, s);
          for (Index q = begin; q < end; ++q)
            keep_nearest(starts[q - begin], starts[q - begin + 1], again, s, found,
                         queries.groups.items[q]);
        });
  }

  /// Takes the batch's shortlists candidate by candidate, so that each wide row is fetched once.
  /// Returns where each query's pairs start.
  std::vector<Index> measure(const Queries& queries, Batch& batch, Index begin, Index end,
                             Scratch& s) const {
    // Aligned copies, since a load that straddles two cache lines costs double.
    const Index spare = end - begin, width = round_up(X_.cols(), Pack<T>::size);
    if (s.rows.rows() <= spare) s.rows.resize(spare + 1, width);
    s.pairs.clear();
    std::vector<Index> starts;
    std::vector<PointId> slots;
    for (Index q = 0; q < end - begin; ++q) {
      const Index row = queries.groups.items[begin + q];
      copy_scaled(queries.rows.row(row).data(), queries.rows.row(row).data(), &s.rows(q, 0));
      starts.push_back(Index(s.pairs.size()));
      batch.for_each_candidate(q, [&](PointId slot) {
        if (queries.own && row_of(slot) == row) return;
        if (s.last_pair[slot] < 0) slots.push_back(slot);
        s.pairs.push_back(
            {PointId(q), slot, std::exchange(s.last_pair[slot], int(s.pairs.size()))});
      });
    }
    starts.push_back(Index(s.pairs.size()));
    s.squared.resize(s.pairs.size());
    for (std::size_t c = 0; c < slots.size(); ++c) {
      copy_scaled(point(slots[c]), point(slots[std::min(c + 1, slots.size() - 1)]),
                  &s.rows(spare, 0));
      for (int p = std::exchange(s.last_pair[slots[c]], -1); p >= 0; p = s.pairs[p].next)
        s.squared[p] = squared_distance(&s.rows(s.pairs[p].query, 0), &s.rows(spare, 0), width);
    }
    return starts;
  }

  void keep_nearest(Index first, Index last, bool again, Scratch& s, Neighbors<T>& found,
                    Index row) const {
    const Index count = last - first, k = found.indices.cols();
    s.rough.resize(count + kLanes);
    for (Index j = 0; j < count; ++j) s.rough[j] = float(s.squared[first + j]);
    pad_with_infinity(s.rough.data(), count);
    sort_positions(&s.squared[first], s.rough.data(), count, s.positions);
    std::vector<std::pair<T, PointId>> nearest;
    for (Index r = 0; r < k; ++r) {
      const Index p = first + s.positions[r];
      nearest.emplace_back(std::sqrt(s.squared[p]) / scale_, PointId(row_of(s.pairs[p].slot)));
      if (again) nearest.emplace_back(found.distances(row, r), found.indices(row, r));
    }
    if (again) {
      std::sort(nearest.begin(), nearest.end());
      nearest.erase(std::unique(nearest.begin(), nearest.end()), nearest.end());
    }
    for (Index r = 0; r < k; ++r)
      std::tie(found.distances(row, r), found.indices(row, r)) = nearest[r];
  }

  Rows::Dense<T> X_;
  T scale_;
  double recall_;
  Sketcher<T> sketcher_;
  CellSearch<float> cells_;
  std::vector<Index> sample_;
  Matrix<T> true_distances_;  // Of the sample, from the row itself on.
  Index length_ = 0;          // Of a shortlist.
  float usual_remainder_;     // As the index stores it.
};

}  // namespace fastembed::detail
