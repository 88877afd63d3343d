// Nearest neighbours of dense rows, by Euclidean, cosine or correlation distance.
#pragma once

#include "../pairwise/metrics.hpp"
#include "batch_search.hpp"
#include "exhaustive.hpp"

namespace fastembed {

struct SearchOptions {
  Metric metric;
  /// The share of true neighbours to find, which is checked on a sample. 1 is an exact search, as
  /// is any search of few rows. Lowering it saves little time.
  double recall = 0.99;
  std::uint64_t seed = 0;
};

template <class T>
Matrix<T> unit_rows(const View<T>& X, bool centered, const Context& context) {
  Matrix<T> unit = large_matrix<T>(X.rows(), X.cols() + 1);
  parallel_for(context, X.rows(), chunk_for(X.cols()), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) unit_row(X.row(i).data(), X.cols(), centered, &unit(i, 0));
  });
  return unit;
}

inline bool can_index(Metric metric) {
  return metric.kind == MetricKind::kEuclidean || metric.angular();
}

template <class T>
class NeighborSearch {
 public:
  /// Indexes a copy of X, and finds out on a sample how far a search for k neighbours must reach.
  NeighborSearch(const View<T>& X, Index k, const SearchOptions& options, const Context& context)
      : k_(k), options_(options), index_(make_index(X, k, options, context)) {
    if (options.recall < 1 && X.rows() > kAlwaysExact) calibrate(context);
  }

  /// The neighbours of each indexed row, itself excluded.
  Neighbors<T> of_own_rows(const Context& context) {
    require_neighbor_count(k_, index_.points.rows() - 1);
    Neighbors<T> found(index_.points.rows(), k_);
    found.order = index_.slots.items;
    for (;; reach_ = reach_ < 2 ? 1.3f * reach_ + 0.02f : kEverywhere) {
      search(index_.points, index_.slots, true, reach_, found, context);
      found.recall = recall_on_sample(found);
      if (found.recall >= options_.recall || reach_ == kEverywhere)
        return convert(std::move(found), context);
    }
  }

  /// The indexed rows nearest to each query.
  Neighbors<T> of(const View<T>& queries, const Context& context) const {
    const T largest = require_finite<T>(queries, "X", context);
    const Matrix<T> unit =
        angular() ? unit_rows(queries, centered(options_), context) : Matrix<T>();
    const View<T> rows = angular() ? View<T>(unit) : queries;
    require(rows.cols() == index_.points.cols(),
            "The queries have another number of columns than the data.");
    require(angular() || largest * index_.scale < T(0x1p56),
            "X holds values over 30,000 times the largest that was fitted. Check its units.");
    const Groups groups(index_.cells.assign(rows, nullptr, context), index_.cells.count());
    Matrix<T> scaled(rows.rows(), rows.cols());
    for (Index i = 0; i < rows.rows(); ++i)
      scaled.row(i) = index_.scale * rows.row(groups.items[i]);
    Neighbors<T> found(rows.rows(), k_);
    search(scaled, groups, false, reach_, found, context);
    return convert(std::move(found), context);
  }

 private:
  // Up to here, comparing all pairs costs no more than measuring the recall.
  static constexpr Index kAlwaysExact = 4096;
  // The recall of this many rows has a standard error near 0.001.
  static constexpr Index kSampleRows = 384;
  static constexpr float kEverywhere = 0x1p60f;
  using Batch = BatchSearch<T>;

  bool angular() const { return options_.metric.angular(); }
  static bool centered(const SearchOptions& options) {
    return options.metric.kind == MetricKind::kCorrelation;
  }

  static CellIndex<T> make_index(const View<T>& X, Index k, const SearchOptions& options,
                                 const Context& context) {
    require(X.rows() > 0 && X.cols() > 0, "X is empty. It needs at least one row and one column.");
    require(can_index(options.metric),
            "Only Euclidean, cosine and correlation distances can be indexed.");
    require_neighbor_count(k, X.rows());
    require(options.recall > 0 && options.recall <= 1, "recall must be above 0 and at most 1.");
    const T largest = require_finite<T>(X, "X", context);
    if (options.metric.angular())
      return {unit_rows(X, centered(options), context), 1, options.seed, context};
    return {X, largest, options.seed, context};
  }

  /// Searches for queries that are listed by home cell. Leaves squared, scaled distances.
  void search(const Matrix<T>& queries, const Groups& groups, bool own_rows, float reach,
              Neighbors<T>& found, const Context& context) const {
    struct Task {
      Index cell, begin, end;
    };
    std::vector<Task> tasks;
    for (Index c = 0; c + 1 < Index(groups.offsets.size()); ++c) {
      const Index first = groups.offsets[c], size = groups.offsets[c + 1] - first;
      const Index parts = ceil_div(size, Batch::kMostQueries);
      for (Index p = 0; p < parts; ++p)
        tasks.push_back({c, first + size * p / parts, first + size * (p + 1) / parts});
    }
    std::atomic<Index> finished{0};
    parallel_for(
        context, Index(tasks.size()), 1, [&] { return Batch(index_, k_ + own_rows); },
        [&](Index t, Index, Batch& batch) {
          const auto [cell, begin, end] = tasks[t];
          batch.reset(queries.middleRows(begin, end - begin), cell);
          batch.run(reach, own_rows ? begin - groups.offsets[cell] : 0, context);
          for (Index q = begin; q < end; ++q) {
            const PointId row = groups.items[q];
            Index rank = 0;
            batch.finish(q - begin, [&](PointId slot, T squared) {
              if ((own_rows && slot == q) || rank == k_) return;
              found.indices(row, rank) = index_.slots.items[slot];
              found.distances(row, rank++) = squared;
            });
          }
          context.report(double(++finished) / double(tasks.size()));
        });
  }

  /// Finds the true neighbours of a sample, and the reach that covers enough of their cells.
  void calibrate(const Context& context) {
    const Index k = std::min(k_ + 1, index_.points.rows());
    // Fewer neighbours per row tell less, so there are more rows.
    sample_ =
        Random(options_.seed + 1).sample(index_.points.rows(), kSampleRows * (k < 32 ? 3 : 1));
    const Matrix<T> queries = take_rows<T>(index_.points, sample_);
    const Matrix<float>& centroids = index_.cells.centroids();
    const Index d = queries.cols();
    true_radii_.resize(queries.rows());
    Matrix<float> needed(queries.rows(), k);
    parallel_for(
        context, queries.rows(), 96, [&] { return Batch(index_, k); },
        [&](Index begin, Index end, Batch& batch) {
          batch.reset(queries.middleRows(begin, end - begin), cell_of_slot(sample_[begin]));
          batch.run(kEverywhere, 0, context);
          Vector<float> point(d);
          for (Index q = begin; q < end; ++q) {
            const float* home = &centroids(cell_of_slot(sample_[q]), 0);
            point = (queries.row(q).transpose() - index_.cells.origin()).template cast<float>();
            const float at_home = squared_distance(point.data(), home, d);
            Index rank = 0;
            batch.finish(q - begin, [&](PointId slot, T squared) {
              const float* other = &centroids(cell_of_slot(slot), 0);
              const float gap = std::sqrt(squared_distance(other, home, d));
              needed(q, rank++) =
                  gap > 0 ? (squared_distance(point.data(), other, d) - at_home) / (2 * gap) : 0;
              true_radii_[q] = squared;
            });
            needed.row(q) *= true_radii_[q] > 0 ? float(1 / std::sqrt(true_radii_[q])) : 0;
          }
        });
    float* quantile = needed.data() + Index(target_recall() * double(needed.size() - 1));
    std::nth_element(needed.data(), quantile, needed.data() + needed.size());
    reach_ = std::clamp(*quantile, 0.02f, kEverywhere);
  }

  /// Aims above the promise, so that the sample's own error does not break it.
  double target_recall() const { return 1 - 0.7 * (1 - options_.recall); }

  Index cell_of_slot(Index slot) const { return index_.cell_of_row[index_.slots.items[slot]]; }

  /// Counted by distance, so that ties do not lower it.
  double recall_on_sample(const Neighbors<T>& found) const {
    if (sample_.empty()) return 1;
    Index hits = 0;
    for (std::size_t s = 0; s < sample_.size(); ++s) {
      hits +=
          (found.distances.row(index_.slots.items[sample_[s]]).array() <= true_radii_[s]).count();
    }
    return double(hits) / double(Index(sample_.size()) * k_);
  }

  Neighbors<T> convert(Neighbors<T> found, const Context& context) const {
    const Pack<T> unit(1 / index_.scale);
    parallel_for(context, found.distances.size(), chunk_for(1), [&](Index begin, Index end) {
      T* values = found.distances.data() + begin;
      for_each_pack<T>(end - begin, [&](Index j, Index count) {
        const Pack<T> squared = Pack<T>::load_first(values + j, count);
        (angular() ? squared * unit * unit * Pack<T>(T(0.5)) : sqrt(squared) * unit)
            .store_first(values + j, count);
      });
    });
    return found;
  }

  Index k_;
  SearchOptions options_;
  CellIndex<T> index_;
  float reach_ = kEverywhere;
  std::vector<Index> sample_;  // Slots.
  Vector<T> true_radii_;       // Their squared k-th distances.
};

/// The k nearest other rows of each row.
template <class T>
Neighbors<T> nearest_neighbors(const View<T>& X, Index k, const SearchOptions& options = {},
                               const Context& context = Context()) {
  require_neighbor_count(k, X.rows() - 1);
  if (!can_index(options.metric))
    return nearest_columns(MetricDistances<T>(X, X, options.metric, context), k, true, context);
  return NeighborSearch<T>(X, k, options, context).of_own_rows(context);
}

}  // namespace fastembed
