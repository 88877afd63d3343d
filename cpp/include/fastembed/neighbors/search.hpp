// Nearest neighbours under any metric.
#pragma once

#include "../core/lazy.hpp"
#include "doubts.hpp"
#include "euclidean_search.hpp"
#include "rough_search.hpp"
#include "sparse_search.hpp"

namespace fastembed {

struct SearchOptions {
  Metric metric;  ///< For a plain matrix. Points bring their own.
  /// The share of true neighbours to find, which is checked on a sample. 1 is an exact search, as
  /// is any search of few rows, of sparse rows or of given values.
  double recall = 0.99;
  std::uint64_t seed = 0;
};

namespace detail {

/// The one place where a search is chosen. Null stands for the exhaustive one.
template <class T>
std::shared_ptr<const Search<T>> choose_search(const Points& points, Index k,
                                               const SearchOptions& options,
                                               const Context& context) {
  if (!points.has_features() || !points.measure().lazy) return nullptr;
  require(points.rows().cols() > 0, "X needs at least one column.");
  if (points.sparse())
    return points.measure().metric
               ? std::make_shared<const SparseSearch<T>>(
                     Points(points.rows().as(sizeof(T) == 4, true), points.measure()), context)
               : nullptr;
  if (is_euclidean(points)) {
    const Metric metric = *points.measure().metric;
    const Rows rows = points.rows().as(sizeof(T) == 4, false);
    const T largest = require_finite<T>(rows.dense<T>(), "X", context);
    // Cells work in float, so they cannot hold rows whose sizes differ beyond float's range.
    if (metric.angular() ||
        squares_resolve<float, T>(rows.dense<T>(), largest, SketchSearch<T>::kExponent)) {
      return std::make_shared<const EuclideanSearch<T>>(euclidean_rows(rows, metric, context),
                                                        metric.angular() ? 1 : largest, metric, k,
                                                        options.recall, options.seed, context);
    }
    return nullptr;
  }
  if (options.recall == 1 || points.size() <= kAlwaysExact) return nullptr;
  const std::optional<Metric>& metric = points.measure().metric;
  const Points typed(points.rows().as(sizeof(T) == 4, false), points.measure());
  if (metric && RoughFrame<T>::suits(*metric, typed.rows().dense<T>())) {
    auto rough =
        std::make_shared<const RoughSearch<T>>(typed, k, options.recall, options.seed, context);
    if (rough->reaches_recall()) return rough;
  }
  return std::make_shared<const PivotSearch<T>>(typed, k, options.recall, options.seed, context);
}

}  // namespace detail

/// Points made ready to be searched for up to k neighbours. It never changes, its copies are cheap,
/// and it refers to whatever the points refer to.
class NeighborIndex {
 public:
  NeighborIndex() = default;

  /// Its settings come from the points and k alone.
  NeighborIndex(Points points, Index k, const SearchOptions& options = {},
                const Context& context = Context())
      : points_(std::move(points)), k_(k), options_(options) {
    using namespace detail;
    require(options.recall > 0 && options.recall <= 1, Option{"recall"},
            " must be above 0 and at most 1.");
    require_neighbor_count(k, points_.size());
    searches(context);
  }

  /// Of rows under the options' metric.
  template <class M, class = typename std::decay_t<M>::Scalar>
  NeighborIndex(M&& X, Index k, const SearchOptions& options = {},
                const Context& context = Context())
      : NeighborIndex(Points(std::forward<M>(X), options.metric), k, options, context) {}

  const Points& points() const { return points_; }
  Index most_neighbors() const { return k_; }

  /// The same index, which takes no memory beyond its points until it is next searched.
  NeighborIndex unbuilt() const {
    NeighborIndex light = *this;
    light.searches_ = {};
    return light;
  }

  /// The k nearest other points of each point.
  template <class T = double>
  Neighbors<T> among(Index k, const Context& context = Context()) const {
    using namespace detail;
    require_neighbor_count(k, std::min(k_, points_.size() - 1));
    const auto& [floats, doubles] = searches(context);
    if (!floats && !doubles) return search_exhaustively<T>(points_, points_, k, context);
    Neighbors<T> found = floats ? with_distances_in<T>(floats->among(k, context))
                                : with_distances_in<T>(doubles->among(k, context));
    settle_doubts(points_, points_, true, found, context);
    return found;
  }

  /// Hands over the same lists as they are found, or does nothing if it must hold them all first.
  template <class T>
  std::optional<detail::Searched> stream(Index k, const detail::TakeLists<T>& take,
                                         const Context& context) const {
    const auto& [floats, doubles] = searches(context);
    const auto search = std::get<sizeof(T) == 8>(std::tie(floats, doubles));
    return search ? detail::stream_settled(*search, points_, k, take, context) : std::nullopt;
  }

  /// The points nearest to each query, of which it takes only the rows. A query's result does not
  /// depend on the others.
  template <class T = double>
  Neighbors<T> nearest(Points queries, Index k, const Context& context = Context(),
                       detail::Strays strays = detail::Strays::kSearchedExactly) const {
    using namespace detail;
    require_neighbor_count(k, k_);
    const Searches& built = searches(context);
    if (!queries.has_features() || !(built.floats || built.doubles))
      return search_exhaustively<T>(queries, points_, k, context);
    require(queries.rows().cols() == points_.rows().cols(), "X has ", queries.rows().cols(),
            " columns and the data to search has ", points_.rows().cols(),
            ". They need the same ones.");
    Neighbors<T> found = search_in_blocks<T>(queries, points_, k, [&](Index, const Points& block) {
      return built.floats ? with_distances_in<T>(built.floats->nearest(block, k, context, strays))
                          : with_distances_in<T>(built.doubles->nearest(block, k, context, strays));
    });
    settle_doubts(queries, points_, false, found, context);
    return found;
  }

 private:
  /// With neither, the search is exhaustive.
  struct Searches {
    std::shared_ptr<const detail::Search<float>> floats;
    std::shared_ptr<const detail::Search<double>> doubles;
  };

  const Searches& searches(const Context& context) const {
    using detail::choose_search;
    return searches_.get([&] {
      return points_.single() ? Searches{choose_search<float>(points_, k_, options_, context), {}}
                              : Searches{{}, choose_search<double>(points_, k_, options_, context)};
    });
  }

  Points points_;
  Index k_ = 0;
  SearchOptions options_;
  detail::Lazy<Searches> searches_;
};

/// The k nearest other rows of each row.
template <class T>
Neighbors<T> nearest_neighbors(const View<T>& X, Index k, const SearchOptions& options = {},
                               const Context& context = Context()) {
  detail::require_neighbor_count(k, X.rows() - 1);
  return NeighborIndex(Points(X, options.metric), k, options, context).among<T>(k, context);
}

/// The k rows of X nearest to each query.
template <class T>
Neighbors<T> nearest_neighbors(const View<T>& X, const View<T>& queries, Index k,
                               const SearchOptions& options = {},
                               const Context& context = Context()) {
  return NeighborIndex(Points(X, options.metric), k, options, context)
      .nearest<T>(queries, k, context);
}

}  // namespace fastembed
