// A search over a pivot index, which reaches as far as its recall needs.
#pragma once

#include "pivot_index.hpp"
#include "reach.hpp"
#include "searchable.hpp"

namespace fastembed::detail {

/// The search for some queries that share a home cell.
template <class T>
class PivotBatch {
 public:
  /// `distances` are from all queries to the index's table. A batch has up to `queries`, a multiple
  /// of kTileAlignment.
  PivotBatch(const PivotIndex<T>& index, const Pairwise<T>& distances, Index k, Index queries)
      : nearest(queries, Nearest<T>(k)),
        index_(index),
        distances_(distances),
        tile_(queries, kTileAlignment),
        squares_(Matrix<float>::Zero(queries, kTileAlignment)),
        by_cell_(round_up(index.cell_pivots.size(), kTileAlignment), queries),
        by_leaf_(kTileAlignment, queries),
        limits_(queries),
        chosen_limits_(queries),
        chosen_to_home_(queries) {}

  /// Scans the home cell and what is within reach. With `own`, the queries are indexed points.
  void run(const PointId* queries, Index count, Index home, bool own, Reach reach,
           const Context& context) {
    queries_ = queries;
    all_.count = count;
    std::iota(all_.places, all_.places + count, 0);
    for (Index q = 0; q < count; ++q)
      nearest[q].reset(own ? std::optional<Index>(queries[q]) : std::nullopt);
    for (Index leaf = 0; leaf < index_.cells[home].leaves(); ++leaf) scan_leaf(all_, home, leaf);
    for (Index q = 0; q < count; ++q) {
      nearest[q].tighten();
      limits_[q] = index_.squared(nearest[q].limit());
    }
    for (Index c = 0, cells = index_.cell_pivots.size(); c < cells; c += kTileAlignment)
      measure_pivots(all_, index_.first_cell_pivot + c, std::min(kTileAlignment, cells - c),
                     &by_cell_(c, 0));
    const float* const to_home = &by_cell_(home, 0);
    // The nearest cells tighten the limits. The order is the home cell's, whatever the batch.
    for (const PointId c : index_.cells_by_distance(home)) {
      if (c == home) continue;
      choose(all_, &by_cell_(c, 0), index_.first_cell_pivot + c, limits_.data(), to_home, reach,
             reach.cells, chosen_);
      if (chosen_.count == 0) continue;
      scan_near_leaves(c, to_home, reach);
      context.poll();
    }
  }

  std::vector<Nearest<T>> nearest;  ///< By query.

 private:
  /// Some of the queries, by their places in the batch.
  struct Chosen {
    Index count = 0;
    PointId places[kMostQueries + kLanes] = {};
  };

  void measure(const Chosen& chosen, Index col, Index width) {
    PointId rows[kMostQueries];
    for (Index j = 0; j < chosen.count; ++j) rows[j] = queries_[chosen.places[j]];
    distances_.fill_listed(rows, col, tile_.topLeftCorner(chosen.count, width));
  }

  /// Writes a row of squares for each of these pivots, in the scale of a remoteness.
  void measure_pivots(const Chosen& chosen, Index first, Index count, float* out) {
    measure(chosen, first, count);
    for (Index j = 0; j < chosen.count; ++j) {
      for (Index c = 0; c < count; ++c) squares_(j, c) = index_.squared(tile_(j, c));
    }
    const Index rows = round_up(chosen.count, kLanes), cols = round_up(count, kLanes);
    copy_rows<float>(squares_.topLeftCorner(rows, cols).transpose(), out, squares_.rows());
  }

  /// Those that have a pivot within a multiple of their limits, or at an unknown distance. If its
  /// ball is guarded, also those that touch it.
  void choose(const Chosen& from, const float* squares, Index pivot, const float* limits,
              const float* to_home, Reach reach, float multiple, Chosen& to) const {
    const Floats allowance(index_.allowances[pivot - index_.first_pivot]);
    const Ball ball = index_.balls[pivot - index_.first_pivot];
    Index count = 0;
    for_each_pack<float>(from.count, [&](Index j, Index lanes) {
      const Floats limit = Floats::load(limits + j), to_pivot = Floats::load(squares + j);
      unsigned mask = ~lanes_less(reach.within(multiple, limit, Floats::load(to_home + j)),
                                  to_pivot - allowance);
      if (ball.guarded) mask |= ball.lanes_touching(to_pivot, limit);
      mask &= (1u << lanes) - 1;
      copy_lanes(mask, from.places + j, to.places + count);
      count += count_lanes(mask);
    });
    to.count = count;
  }

  void scan_near_leaves(Index c, const float* to_home, Reach reach) {
    for (Index j = 0; j < chosen_.count; ++j) chosen_to_home_[j] = to_home[chosen_.places[j]];
    const auto& cell = index_.cells[c];
    for (Index first = 0; first < cell.leaves(); first += kTileAlignment) {
      const Index count = std::min(kTileAlignment, cell.leaves() - first);
      measure_pivots(chosen_, cell.first_leaf + first, count, by_leaf_.data());
      for (Index j = 0; j < chosen_.count; ++j) chosen_limits_[j] = limits_[chosen_.places[j]];
      for (Index l = 0; l < count; ++l) {
        choose(chosen_, &by_leaf_(l, 0), cell.first_leaf + first + l, chosen_limits_.data(),
               chosen_to_home_.data(), reach, reach.leaves, in_reach_);
        if (in_reach_.count > 0) scan_leaf(in_reach_, c, first + l);
      }
    }
  }

  void scan_leaf(const Chosen& chosen, Index c, Index leaf) {
    const Index first = leaf * index_.kLeafSize, slot = index_.cells[c].first_slot + first;
    const Index width = std::min(index_.kLeafSize, index_.cells[c].size - first);
    measure(chosen, slot, width);
    for (Index j = 0; j < chosen.count; ++j) {
      Nearest<T>& list = nearest[chosen.places[j]];
      list.offer(&tile_(j, 0), width,
                 [ids = &index_.point_of_slot[slot]](Index e) { return ids[e]; });
      limits_[chosen.places[j]] = index_.squared(list.limit());
    }
  }

  const PivotIndex<T>& index_;
  const Pairwise<T>& distances_;
  const PointId* queries_ = nullptr;
  Matrix<T> tile_;
  Matrix<float> squares_, by_cell_, by_leaf_;
  // Squared, in the scale of a remoteness.
  std::vector<float> limits_, chosen_limits_, chosen_to_home_;
  Chosen all_, chosen_, in_reach_;
};

template <class T>
class PivotSearch final : public Search<T> {
 public:
  PivotSearch(const Points& points, Index k, double recall, std::uint64_t seed,
              const Context& context)
      : points_(points.rows().as(sizeof(T) == 4, false), points.measure()),
        recall_(recall),
        index_(points_, seed, context) {
    calibrate(std::min(k + 1, points.size()), seed, context);
  }

  const Points& points() const { return points_; }

  Neighbors<T> among(Index k, const Context& context) const override {
    return collect_lists<T>(points_.size(), k,
                            [&](const TakeLists<T>& take) { return *stream(k, take, context); });
  }

  std::optional<Searched> stream(Index k, const TakeLists<T>& take,
                                 const Context& context) const override {
    const PairwiseRef distances = points_.against(index_.table, context);
    SampleHits<T> hits(points_.size(), sample_.rows, sample_.radii(k + 1), k);
    const auto outcome = sample_.widen_until(recall_, k, [&](Reach reach) {
      const T usual = sample_.usual_radius(k, reach);
      const auto hand_over = [&](const std::vector<Index>& places, Neighbors<T>& lists) {
        hits.add(lists);
        doubt_beyond(usual, lists);
        take(places, lists);
      };
      search(distances.as<T>(), index_.members, true, k, reach, hand_over, context);
      return hits.take_recall();
    });
    return Searched{index_.members.items, outcome.recall};
  }

  Neighbors<T> nearest(const Points& given, Index k, const Context& context,
                       Strays strays) const override {
    const Rows rows = given.rows().as(sizeof(T) == 4, false);
    const Points queries(rows, points_.measure());
    const Groups homes(index_.nearest_pivots(queries, index_.cell_pivots, context),
                       index_.cell_pivots.size());
    Neighbors<T> found(queries.size(), k);
    search(
        queries.against(index_.table, context).template as<T>(), homes, false, k,
        sample_.for_queries(k, recall_).suited_to(strays),
        [&](const std::vector<Index>&, Neighbors<T>& lists) {
          put_rows(found, lists.order, lists);
        },
        context);
    if (strays == Strays::kSearchedExactly) doubt_beyond(largest_usual(sample_.radii(k)), found);
    return found;
  }

 private:
  void search(const Pairwise<T>& distances, const Groups& homes, bool own, Index k, Reach reach,
              const TakeLists<T>& take, const Context& context) const {
    const std::vector<Groups::Part> tasks = homes.parts(queries_at_once(k));
    const Index room = round_up(largest_part(tasks), kTileAlignment);
    std::atomic<Index> finished{0};
    parallel_for(
        context, Index(tasks.size()), 1, [&] { return PivotBatch<T>(index_, distances, k, room); },
        [&](Index t, Index, PivotBatch<T>& batch) {
          const auto [home, begin, end] = tasks[t];
          batch.run(&homes.items[begin], end - begin, home, own, reach, context);
          Neighbors<T> lists(end - begin, k);
          lists.order.assign(homes.items.begin() + begin, homes.items.begin() + end);
          std::vector<Index> places(end - begin);
          std::iota(places.begin(), places.end(), begin);
          for (Index q = 0; q < end - begin; ++q) batch.nearest[q].write(lists, q);
          take(places, lists);
          context.report(double(++finished) / double(tasks.size()));
        });
  }

  void calibrate(Index k, std::uint64_t seed, const Context& context) {
    sample_ = {Random(seed + 1).sample(points_.size(), rows_to_sample(k)), k};
    const Points sampled = points_.subset(sample_.rows);
    const Neighbors<T> truth = renumbering(
        MessagePart::Kind::kRow, [&](Index s) { return sample_.rows[s]; },
        [&] { return search_exhaustively<T>(sampled, points_, k, context); });
    sample_.distances = truth.distances;
    std::vector<std::pair<PointId, PointId>> places(
        points_.size());  // Each point's cell, and its leaf's pivot.
    for (Index c = 0; c < Index(index_.cells.size()); ++c) {
      for (Index i = 0; i < index_.cells[c].size; ++i)
        places[index_.members.items[index_.members.offsets[c] + i]] = {
            PointId(c), PointId(index_.cells[c].first_leaf + i / index_.kLeafSize)};
    }
    const PairwiseRef values = sampled.against(index_.pivots, context);
    parallel_for(context, sampled.size(), 16, [&](Index begin, Index end) {
      for (Index s = begin; s < end; ++s) {
        const auto distance = [&](Index pivot) {
          return values.as<T>().at(s, pivot - index_.first_pivot);
        };
        const auto remoteness = [&](Index pivot) {
          return index_.remoteness(distance(pivot), pivot);
        };
        const PointId home = places[sample_.rows[s]].first;
        sample_.to_home[s] = index_.squared(distance(index_.first_cell_pivot + home));
        for (Index r = 0; r < k; ++r) {
          const auto [cell, leaf] = places[truth.indices(s, r)];
          sample_.squared(s, r) = index_.squared(truth.distances(s, r));
          if (cell == home) continue;
          sample_.cells(s, r) = remoteness(index_.first_cell_pivot + cell);
          sample_.leaves(s, r) = remoteness(leaf);
        }
      }
    });
  }

  Points points_;
  double recall_;
  PivotIndex<T> index_;
  ReachSample<T> sample_;
};

}  // namespace fastembed::detail
