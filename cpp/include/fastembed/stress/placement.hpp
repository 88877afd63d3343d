// Places new points against a fixed map, each by its own descent on the loss of the fit.
#pragma once

#include "../core/medians.hpp"
#include "../pairwise/blocks.hpp"
#include "descent.hpp"
#include "disparity_curve.hpp"
#include "principal_axes.hpp"
#include "strip.hpp"
#include "weight_graph.hpp"

namespace fastembed {

/// All that is needed to place new points.
struct StressModel {
  Loss loss = Loss::kStress;
  double scale = 1;  ///< The curve is for lengths times this.
  detail::stress::DisparityCurve curve;
  Matrix<double> anchors = {};  ///< The map of the reference.
  Points reference = {};        ///< The fitted points, or the landmarks.
};

namespace detail::stress {

/// Fitted points that a new one is measured against.
struct Anchors {
  Axes map;

  Anchors(Axes points, const Context& context) : map(std::move(points)) {
    Axes turned = map;
    mean_ = center(turned);
    const Matrix<double> turn = turn_to_principal_axes(turned, context);
    const Index filled = axes_wider_than(turned, 1e-6);
    squares_.setZero(map.cols());
    for (Index k = 0; k < map.rows(); ++k) {
      for (Index j = 0; j < map.cols(); ++j) squares_[j] += square(turned(k, j));
      turned.row(k) *= k < filled ? -0.5 / turned.row(k).squaredNorm() : 0;
    }
    projection_ = multiply<double>(turn, turned, context);
  }

  /// Writes the least-squares solution of ‖y - yⱼ‖² = squared[j], once ‖y‖² is eliminated.
  /// `squared` is overwritten.
  void trilaterate(Vector<double>& squared, Axes& point) const {
    squared -= squares_;
    for (Index k = 0; k < map.rows(); ++k) point(k) = mean_[k] + projection_.row(k).dot(squared);
  }

 private:
  Vector<double> mean_, squares_;
  Matrix<double> projection_;
};

/// One thread's state. It refers to its arguments.
class Placer final : Objective {
 public:
  Placer(const StressModel& model, const Anchors& all, const Context& context)
      : model_(model), criterion_{model.loss}, all_(all), context_(context) {}

  /// Places a row from its δ to the fitted points in `columns`, or to all if that is null.
  void place(Index row, const double* deltas, const PointId* columns, Index count, double* out) {
    read(row, deltas, columns, count);
    const Index nearest = std::min_element(deltas_.begin(), deltas_.end()) - deltas_.begin();
    point_ = anchors_->map.col(nearest);
    const bool identical =
        deltas_[nearest] == 0 &&
        (model_.loss == Loss::kSammon || std::count(deltas_.begin(), deltas_.end(), 0.0) == 1);
    if (!identical) descend();
    for (Index k = 0; k < point_.rows(); ++k) out[k] = point_(k) / model_.scale;
    require(std::isfinite(largest_magnitude(out, point_.rows())) && (identical || finite_), "Row ",
            Row{row}, " is too far from the fitted points. Check its units.");
  }

 private:
  static constexpr int kMostSteps = 200;
  static constexpr double kTolerance = 1e-8;

  void read(Index row, const double* deltas, const PointId* columns, Index count) {
    deltas_.resize(count), known_.resize(count);
    Index used = 0;
    for (Index e = 0; e < count; ++e) {
      if (std::isnan(deltas[e])) continue;
      known_[used] = columns ? columns[e] : e;
      deltas_[used++] = model_.scale * std::max(deltas[e], 0.0);
    }
    require(used > 0, "Row ", Row{row},
            " has no known dissimilarity to any fitted point or landmark. ",
            "Give it some, or remove it.");
    deltas_.resize(used);
    anchors_ = &all_;
    if (used == all_.map.cols()) return;
    Axes points(all_.map.rows(), used);
    for (Index k = 0; k < points.rows(); ++k) {
      for (Index j = 0; j < used; ++j) points(k, j) = all_.map(k, known_[j]);
    }
    anchors_ = &some_.emplace(std::move(points), context_);
  }

  /// From the nearest anchor or from trilateration, whichever fits better.
  void descend() {
    const Index count = Index(deltas_.size());
    targets_.resize(count), coefficients_.resize(count), weights_.setOnes(count);
    for (Index j = 0; j < count; ++j) targets_[j] = criterion_.raised(deltas_[j]);
    if (!model_.curve.is_identity()) {
      for (double& target : targets_) target = model_.curve(target);
    }
    for (Index j = 0; model_.loss == Loss::kSammon && j < count; ++j) weights_[j] = 1 / deltas_[j];
    coefficients_ = targets_;
    if (!criterion_.squared()) coefficients_.array() *= targets_.array();
    other_.resize(point_.rows(), 1);
    anchors_->trilaterate(coefficients_, other_);
    if (measure(other_).loss < measure(point_).loss) point_.swap(other_);
    descent_.reset(), history_.clear();
    const double weight = weights_.sum();
    Stopping stopping{kMostSteps, kTolerance};
    if (!criterion_.squared()) stopping.ordinary_loss = weight * square(usual_target());
    finite_ = std::isfinite(
        descent_.run(*this, StepRule(weight), criterion_.squared(), stopping, point_, history_)
            .loss);
  }

  /// The median of a few, which some far anchors do not move.
  double usual_target() const {
    constexpr Index kFew = 9;
    return sample_median<double>(targets_.size(), [&](Index s) { return targets_[s]; }, kFew);
  }

  Strip<double> strip() const { return {0, 0, targets_.size(), targets_.data(), weights_.data()}; }

  Sums measure(const Axes& point) {
    return measure_strip<double>(strip(), point, anchors_->map, criterion_.squared(),
                                 coefficients_.data(), nullptr);
  }

  Sums evaluate(const Axes& point, Axes& gradient, Vector<double>*) override {
    const Sums sums = measure(point);
    gradient.resize(point.rows(), 1);
    for (Index k = 0; k < point.rows(); ++k) {
      gradient(k) = pull_on_axis<double>(point(k), &anchors_->map(k, 0), coefficients_.data(),
                                         targets_.size(), nullptr);
    }
    return sums;
  }

  Quartic along(const Axes& point, const Axes& direction) override {
    Quartic quartic{};
    add_strip_quartic<double>(strip(), point, direction, anchors_->map, nullptr, quartic);
    return quartic;
  }

  const StressModel& model_;
  Criterion criterion_;
  const Anchors& all_;
  const Context& context_;
  std::optional<Anchors> some_;
  const Anchors* anchors_ = nullptr;
  std::vector<Index> known_;
  std::vector<double> deltas_, history_;
  Vector<double> targets_, weights_, coefficients_;
  Axes point_, other_;
  Descent descent_;
  bool finite_ = true;
};

/// Calls place_rows(begin, end, placer, result) on small chunks of the new rows.
inline Matrix<double> place_all(
    const StressModel& model, const Matrix<double>& map, Index rows, Index cols,
    const Context& context, FunctionRef<void(Index, Index, Placer&, Matrix<double>&)> place_rows) {
  require_fitted_columns(cols, map.rows());
  require(map.size() > 0 && model.curve.knots.size() == model.curve.heights.size(),
          "The model is damaged.");
  require_finite<double>(map, "The map", context);
  Axes scaled = map.transpose();
  const Anchors anchors(scaled *= model.scale, context);
  Matrix<double> result(rows, map.cols());
  std::atomic<Index> finished{0};
  parallel_for(
      context, rows, 16, [&] { return Placer(model, anchors, context); },
      [&](Index begin, Index end, Placer& placer) {
        place_rows(begin, end, placer, result);
        context.report(double(finished += end - begin) / double(rows));
      });
  return result;
}

}  // namespace detail::stress

/// Places points, given their dissimilarities to the points of `map`. NaN marks a missing one. A
/// point at 0 from exactly one fitted point is that point.
inline Matrix<double> transform(const StressModel& model, const Matrix<double>& map,
                                PairwiseRef distances, const Context& context = Context()) {
  using namespace detail;
  const Index cols = distances.cols();
  return stress::place_all(
      model, map, distances.rows(), cols, context,
      [&](Index begin, Index end, stress::Placer& placer, Matrix<double>& result) {
        const Matrix<double> deltas = read_rows(distances, begin, end);
        for (Index i = begin; i < end; ++i) {
          placer.place(i, &deltas(i - begin, 0), nullptr, cols, &result(i, 0));
        }
      });
}

/// Likewise, where only the stored entries are known. Rows list their columns in ascending order.
inline Matrix<double> transform(const StressModel& model, const Matrix<double>& map,
                                const SparseView<double>& distances,
                                const Context& context = Context()) {
  using namespace detail;
  require_valid_indices(distances);
  return stress::place_all(
      model, map, distances.rows, distances.cols, context,
      [&](Index begin, Index end, stress::Placer& placer, Matrix<double>& result) {
        for (Index i = begin; i < end; ++i) {
          const Index first = distances.offsets[i], last = distances.offsets[i + 1];
          for (Index e = first; e < last; ++e) {
            const double delta = distances.values[e];
            check_cell(delta, delta, i, distances.columns[e], 0.0, kDistancesWithGaps);
          }
          placer.place(i, distances.values + first, distances.columns + first, last - first,
                       &result(i, 0));
        }
      });
}

/// Places new points on the map of a fit.
inline Matrix<double> transform(const StressModel& model, const Points& points,
                                const Context& context = Context()) {
  if (points.lists_pairs())
    return transform(model, model.anchors, points.entries_to(model.reference).entries<double>(),
                     context);
  return detail::place_in_blocks(points, model.reference, model.anchors.cols(), context,
                                 [&](const PairwiseRef& distances) {
                                   return transform(model, model.anchors, distances, context);
                                 });
}

}  // namespace fastembed
