// The search among dense rows whose metric is Euclidean in some frame.
#pragma once

#include "../pairwise/euclidean.hpp"
#include "searchable.hpp"
#include "sketch_search.hpp"

namespace fastembed::detail {

template <class T>
class EuclideanSearch final : public Search<T> {
 public:
  /// `rows` are in the metric's Euclidean frame, and their magnitudes are at most `largest`.
  EuclideanSearch(const Rows& rows, T largest, Metric metric, Index k, double recall,
                  std::uint64_t seed, const Context& context)
      : metric_(metric), largest_(largest), recall_(recall) {
    const auto X = rows.dense<T>();
    const bool approximate = recall < 1 && X.rows() > kAlwaysExact;
    if (approximate && SketchSearch<T>::suits(X.rows(), X.cols(), k)) {
      sketched_rows_ = rows;
      if (sketches_.emplace(X, largest, k, recall, seed, context).reaches_recall()) return;
      sketches_.reset();
      sketched_rows_ = {};
    }
    cells_.emplace(X, largest, approximate && BytePanels::pay_off(X.cols()), seed, context);
    if (approximate) cells_->calibrate(std::min(k + 1, X.rows()), seed, context);
  }

  Neighbors<T> among(Index k, const Context& context) const override {
    return in_metric(cells_ ? cells_->among(k, recall_, context) : sketches_->among(k, context));
  }

  std::optional<Searched> stream(Index k, const TakeLists<T>& take,
                                 const Context& context) const override {
    if (!cells_) return std::nullopt;
    return cells_->stream(k, recall_, context, [&](const auto& places, Neighbors<T>& lists) {
      take(places, lists = in_metric(std::move(lists)));
    });
  }

  Neighbors<T> nearest(const Points& given, Index k, const Context& context,
                       Strays strays) const override {
    // The index's scale leaves this much room before squares overflow a float.
    constexpr T kRoom = 1024;
    const Rows own_form = given.rows().as(sizeof(T) == 4, false),
               framed = euclidean_rows(own_form, metric_, context);
    const auto queries = own_form.dense<T>();
    const std::vector<Index> served = those_with(queries.rows(), [&](Index i) {
      const T magnitude = largest_magnitude(queries.row(i).data(), queries.cols());
      return metric_.angular() ? magnitude >= std::numeric_limits<T>::min()
                               : magnitude / kRoom <= largest_;
    });
    const auto search = [&](const Rows& rows) {
      return in_metric(cells_ ? cells_->nearest(rows.dense<T>(), k, recall_, context, strays)
                              : sketches_->nearest(rows.dense<T>(), k, context, strays));
    };
    if (Index(served.size()) == queries.rows()) return search(framed);
    Neighbors<T> found(queries.rows(), k);
    found.distances.col(0).setConstant(NAN);
    put_rows(found, served, search(framed.take(served)));
    return found;
  }

 private:
  Neighbors<T> in_metric(Neighbors<T> found) const {
    if (metric_.kind != MetricKind::kEuclidean)
      found.distances = found.distances.cwiseAbs2() * T(metric_.angular() ? 0.5 : 1);
    return found;
  }

  Metric metric_;
  T largest_;
  double recall_;
  std::optional<CellSearch<T>> cells_;
  Rows sketched_rows_;
  std::optional<SketchSearch<T>> sketches_;
};

}  // namespace fastembed::detail
