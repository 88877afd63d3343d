// A pivot search under a cheap stand-in for the metric. It lists a few rows more than are wanted,
// and their true distances decide among them.
#pragma once

#include "doubts.hpp"
#include "pivot_search.hpp"
#include "rough_distances.hpp"

namespace fastembed::detail {

template <class T>
class RoughSearch final : public Search<T> {
 public:
  /// The points must have dense rows, and a metric that suits a RoughFrame.
  RoughSearch(const Points& points, Index k, double recall, std::uint64_t seed,
              const Context& context)
      : rows_(finite_rows(points, context)), frame_(rows_.dense<T>(), *points.measure().metric) {
    const Points rough = frame_(rows_.dense<T>(), context);
    if (ranks_well(rough, k, recall, seed, context))
      search_.emplace(rough, listed(k), recall, seed, context);
  }

  /// If not, the stand-in is too coarse for these rows, as beside far outliers, and the search must
  /// not be used.
  bool reaches_recall() const { return search_.has_value(); }

  Neighbors<T> among(Index k, const Context& context) const override {
    return collect_lists<T>(rows_.rows(), k,
                            [&](const TakeLists<T>& take) { return *stream(k, take, context); });
  }

  std::optional<Searched> stream(Index k, const TakeLists<T>& take,
                                 const Context& context) const override {
    const auto measure = [&](const std::vector<Index>& places, Neighbors<float>& lists) {
      Neighbors<T> found = measured(rows_, true, lists, k, context);
      take(places, found);
    };
    return stream_settled<float>(*search_, search_->points(), listed(k), measure, context);
  }

  Neighbors<T> nearest(const Points& queries, Index k, const Context& context,
                       Strays strays) const override {
    const Rows rows = finite_rows(queries, context);
    return measured(rows, false,
                    search_->nearest(frame_(rows.dense<T>(), context), listed(k), context, strays),
                    k, context);
  }

 private:
  static Rows finite_rows(const Points& points, const Context& context) {
    const Rows rows = points.rows().as(sizeof(T) == 4, false);
    require_finite<T>(rows.dense<T>(), "X", context);
    return rows;
  }

  Index listed(Index k) const {
    return std::max(k, std::min(k + frame_.spare(k), rows_.rows() - 1));
  }

  /// Whether the lists of a sample hold its nearest, as far as lists of twice the length show, and
  /// leave few rows in doubt.
  bool ranks_well(const Points& rough, Index k, double recall, std::uint64_t seed,
                  const Context& context) const {
    constexpr Index kSample = 128, kMostInDoubt = 2;
    const std::vector<Index> sample = Random(seed + 2).sample(rough.size(), kSample);
    const Rows rows = rows_.take(sample);
    // Each finds itself too.
    const Index length = std::min(listed(k) + 1, rough.size());
    Neighbors<float> lists = search_exhaustively<float>(
        rough.subset(sample), rough, std::min(2 * length, rough.size()), context);
    k = std::min(k + 1, length);
    const Matrix<T> best = measured(rows, false, lists, k, context).distances;
    lists.indices.conservativeResize(Eigen::NoChange, length);
    lists.distances.conservativeResize(Eigen::NoChange, length);
    const Matrix<T> found = measured(rows, false, lists, k, context).distances;
    const Index missed = (found.array() > best.col(k - 1).replicate(1, k).array()).count();
    // The cells are left most of what may be missed.
    return double(missed) <= (1 - recall) / 5 * double(found.size()) &&
           found.col(0).array().isNaN().count() <= kMostInDoubt;
  }

  /// The k nearest in each list. A row stays in doubt if it was, or if its rough distances were far
  /// off, as when it was clipped or its neighbours are nearer than a step of the rounding. With
  /// `own`, the lists are some that were handed over.
  Neighbors<T> measured(const Rows& queries, bool own, const Neighbors<float>& lists, Index k,
                        const Context& context) const {
    const auto X = rows_.dense<T>(), Q = queries.dense<T>();
    const Index count = lists.indices.rows(), length = lists.indices.cols();
    Neighbors<T> found(count, k);
    found.order = lists.order;
    parallel_for(context, count, chunk_for(length * X.cols()), [&](Index begin, Index end) {
      Nearest<T> nearest(k);
      Vector<T> distances(length);
      for (Index i = begin; i < end; ++i) {
        const Index query = own ? lists.order[i] : i;
        for (Index r = 0; r < length; ++r)
          prefetch_row(X.row(lists.indices(i, r)).data(), X.cols());
        T error = 0;
        for (Index r = 0; r < length; ++r) {
          distances[r] = frame_.distance(Q.row(query).data(), X.row(lists.indices(i, r)).data());
          error += std::abs(distances[r] - T(lists.distances(i, r)) / frame_.scale());
        }
        nearest.reset(own ? std::optional(query) : std::nullopt);
        nearest.offer(distances.data(), length, [&](Index r) { return lists.indices(i, r); });
        nearest.write(found, i);
        const T radius = found.distances(i, k - 1);
        if (radius > 0 && !(error / T(length) < frame_.tolerance(radius) && std::isfinite(radius)))
          found.distances(i, 0) = NAN;
      }
    });
    return found;
  }

  Rows rows_;
  RoughFrame<T> frame_;
  std::optional<PivotSearch<float>> search_;
};

}  // namespace fastembed::detail
