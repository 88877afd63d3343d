// A Euclidean search over a cell index, which reaches as far as its recall needs.
#pragma once

#include "batch_search.hpp"

namespace fastembed::detail {

template <class T>
class CellSearch {
 public:
  using Batch = BatchSearch<T>;

  /// Indexes a copy of X, whose magnitudes are at most `largest`. The search starts out exact.
  CellSearch(const View<T>& X, T largest, bool with_bytes, std::uint64_t seed,
             const Context& context)
      : index(X, largest, with_bytes, seed, context) {}

  /// Allows approximate searches for up to k rows, by finding the true ones of a sample.
  void calibrate(Index k, std::uint64_t seed, const Context& context) {
    const std::vector<Index> slots =
        Random(seed + 1).sample(index.points.rows(), rows_to_sample(k));
    const Matrix<T> queries = take_rows<T>(index.points, slots);
    sample = {slots, k};
    for (Index& row : sample.rows) row = index.slots.items[row];
    search_exactly(
        queries, index.cells_of(slots), k, context, [&](Batch& batch, Index begin, Index end) {
          for (Index q = begin; q < end; ++q) {
            const Index home = index.cell_of_row[sample.rows[q]];
            sample.to_home[q] =
                float(squared_distance(&queries(q, 0), &index.centers(home, 0), index.dimensions));
            Index rank = 0;
            batch.finish(q - begin, [&](PointId slot, T squared) {
              const Index cell = index.cell_of_row[index.slots.items[slot]];
              if (cell != home) {
                sample.cells(q, rank) = index.remoteness(&queries(q, 0), cell);
                sample.leaves(q, rank) = index.leaf_remoteness(&queries(q, 0), cell, slot);
              }
              sample.distances(q, rank) = index.in_input_units(squared);
              sample.squared(q, rank++) = float(squared);
            });
          }
        });
  }

  /// The k nearest others of each indexed row.
  Neighbors<T> among(Index k, double recall, const Context& context) const {
    return collect_lists<T>(index.points.rows(), k, [&](const TakeLists<T>& take) {
      return stream(k, recall, context, take);
    });
  }

  /// Hands over those lists batch by batch.
  Searched stream(Index k, double recall, const Context& context, const TakeLists<T>& take) const {
    const Index n = index.points.rows();
    Vector<T> radii(n);  // By slot.
    SampleHits<T> hits(n, sample.rows, sample.radii(k + 1), k);
    const auto hand_over = [&](Batch& batch, const std::vector<Index>& slots) {
      Neighbors<T> lists(Index(slots.size()), k);
      for (Index q = 0; q < lists.indices.rows(); ++q) {
        write(batch, q, slots[q], lists, q);
        radii[slots[q]] = lists.distances(q, k - 1);
        lists.order.push_back(index.slots.items[slots[q]]);
      }
      hits.add(lists);
      take(slots, lists);
    };
    const auto outcome = sample.widen_until(recall, k, [&](Reach reach) {
      search(
          index.points, index.slots, true, k + 1, reach, context,
          [] { return std::vector<Index>(); },
          [&](Batch& batch, Index begin, Index end, std::vector<Index>& slots) {
            slots.resize(end - begin);
            std::iota(slots.begin(), slots.end(), begin);
            hand_over(batch, slots);
          });
      return hits.take_recall();
    });
    const std::vector<Index> doubted =
        those_with(n, [&](Index slot) { return !(radii[slot] <= outcome.usual); });
    search_exactly(take_rows<T>(index.points, doubted), index.cells_of(doubted), k + 1, context,
                   [&](Batch& batch, Index begin, Index end) {
                     hand_over(batch, {doubted.begin() + begin, doubted.begin() + end});
                   });
    return {index.slots.items, outcome.recall};
  }

  /// The k indexed rows nearest to each query.
  Neighbors<T> nearest(const View<T>& queries, Index k, double recall, const Context& context,
                       Strays strays) const {
    const Reach reach = sample.for_queries(k, recall).suited_to(strays);
    const std::vector<PointId> homes = index.cells.assign(queries, nullptr, context);
    const Groups groups(homes, index.cells.count());
    const Matrix<T> stored = index.store_points(queries, groups.items);
    Neighbors<T> found(queries.rows(), k);
    const T usual = largest_usual(sample.radii(k));
    std::vector<char> is_apart(queries.rows(), false);
    search(
        stored, groups, false, k, reach, context, [] { return 0; },
        [&](Batch& batch, Index begin, Index end, int) {
          for (Index q = begin; q < end; ++q) {
            write(batch, q - begin, -1, found, groups.items[q]);
            is_apart[q] =
                strays == Strays::kSearchedExactly && !reach.everywhere() &&
                (found.distances(groups.items[q], k - 1) > usual || batch.stands_apart(q - begin));
          }
        });
    // The reach was calibrated on rows that lie among their neighbours. It says nothing of other
    // queries, so those are searched exactly.
    const std::vector<Index> apart =
        those_with(queries.rows(), [&](Index q) { return is_apart[q]; });
    std::vector<PointId> their_homes;
    for (const Index q : apart) their_homes.push_back(homes[groups.items[q]]);
    search_exactly(take_rows<T>(stored, apart), their_homes, k, context,
                   [&](Batch& batch, Index begin, Index end) {
                     for (Index a = begin; a < end; ++a)
                       write(batch, a - begin, -1, found, groups.items[apart[a]]);
                   });
    return found;
  }

  /// Searches for stored queries that are listed by home cell, and calls visit(batch, begin, end,
  /// scratch) on each batch of them.
  template <class MakeScratch, class Visit>
  void search(const Matrix<T>& queries, const Groups& groups, bool own_rows, Index k, Reach reach,
              const Context& context, const MakeScratch& make_scratch, const Visit& visit) const {
    const std::vector<Groups::Part> tasks = groups.parts(queries_at_once(k));
    const Index largest = largest_part(tasks);
    std::atomic<Index> finished{0};
    parallel_for(
        context, Index(tasks.size()), 1,
        [&] { return std::pair(Batch(index, k, largest), make_scratch()); },
        [&](Index t, Index, auto& scratch) {
          const Groups::Part& task = tasks[t];
          Batch& batch = scratch.first;
          batch.run(
              queries.middleRows(task.begin, task.end - task.begin), task.group, reach,
              own_rows ? std::optional(task.begin - groups.offsets[task.group]) : std::nullopt,
              context);
          visit(batch, task.begin, task.end, scratch.second);
          context.report(double(++finished) / double(tasks.size()));
        });
  }

  /// For stored queries from anywhere. Calls visit(batch, begin, end) on each batch of them.
  template <class Visit>
  void search_exactly(const Matrix<T>& queries, const std::vector<PointId>& homes, Index k,
                      const Context& context, const Visit& visit) const {
    const Index size = std::clamp<Index>(round_up(queries.rows() / 8, kLanes), 48, 384);
    parallel_for(
        context, queries.rows(), size,
        [&] { return Batch(index, k, std::min(size, queries.rows())); },
        [&](Index begin, Index end, Batch& batch) {
          batch.run_from(&homes[begin], queries.middleRows(begin, end - begin), context);
          visit(batch, begin, end);
        });
  }

  const CellIndex<T> index;
  ReachSample<T> sample;

 private:
  /// Writes the neighbours of the batch's query q, except the slot `own`, to a row of `found`.
  void write(Batch& batch, Index q, Index own, Neighbors<T>& found, Index row) const {
    Index rank = 0;
    batch.finish(q, [&](PointId slot, T squared) {
      if (slot == own || rank == found.indices.cols()) return;
      found.indices(row, rank) = index.slots.items[slot];
      found.distances(row, rank++) = index.in_input_units(squared);
    });
  }
};

}  // namespace fastembed::detail
