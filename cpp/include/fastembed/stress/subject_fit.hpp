// The options, the result and the stages of a fit to several subjects.
#pragma once

#include "../linalg/signs.hpp"
#include "shared_space.hpp"
#include "starts.hpp"

namespace fastembed {

struct IndscalOptions : StressOptions {
  IndscalOptions() : StressOptions(detail::stress::patient_options()) {}
  SubjectModel model = SubjectModel::kIndscal;
};

/// Each subject's disparities have a weighted mean square of 1, which is the unit of the maps. The
/// history is of sqrt(Σ w (d - d̂)² / Σ w).
struct IndscalResult : StressReport {
  Matrix<double> map;  ///< The group's, centred, with its widest axis first.
  /// A subject's map is `map` times its matrix, which is diagonal for INDSCAL and symmetric for
  /// IDIOSCAL. The mean of their squares is the identity.
  std::vector<Matrix<double>> subject_weights;
  double stress1 = 0;  ///< Over the pairs of all subjects.
  Vector<double> subject_stress1;
  Vector<double> point_shares;  ///< Each point's share of the loss.
};

namespace detail::stress {

inline void check(const std::vector<KnownPairs>& subjects) {
  require(subjects.size() >= 2, "Individual differences need at least 2 subjects, but there are ",
          subjects.size(), ". Use MDS for one matrix.");
  for (std::size_t s = 0; s < subjects.size(); ++s) {
    require(subjects[s].points() == subjects[0].points(), "Subject ", s, kCountedFromZero, " has ",
            subjects[s].points(), " points, but the first has ", subjects[0].points(),
            ". Give all the same points, with NaN for the pairs that a subject did not judge.");
  }
}

/// It refers to its arguments. Several threads may run it at once.
class SubjectFitter {
 public:
  SubjectFitter(const Subjects& subjects, const IndscalOptions& options, const Context& context)
      : subjects_(subjects),
        options_(options),
        context_(context),
        rule_(subjects.pooled(), Loss::kStress, context),
        maps_(subjects, options.model, rule_) {}

  /// Classical MDS of the pooled pairs.
  Matrix<double> classical_start(Index axes) const {
    const Problem pooled(subjects_.pooled(), {}, context_);
    return Fitter(pooled, {}, context_).classical_start(axes);
  }

  /// Descends from a group map, on its axes as they are.
  Run run(const Axes& group) const { return finish(sized(maps_, group)); }

  /// Descends from a map that has no particular orientation, or no relation to δ. A descent turns
  /// INDSCAL's axes very slowly, while IDIOSCAL needs no turn and shows the right one.
  Run turn_and_run(const Axes& group) const {
    constexpr int kSteps = 15;
    const SubjectMaps free(subjects_, SubjectModel::kIdioscal, rule_);
    SharedSpace space = space_of(
        free, subjects_.pooled().has_far_points()
                  ? settled(free, group)
                  : descend(free, {}, {kSteps, options_.tolerance}, sized(free, group)).map);
    options_.model == SubjectModel::kIndscal ? space.turn_to_common_axes()
                                             : space.turn_to_principal_axes();
    return finish(space.parameters(maps_));
  }

  IndscalResult result(const BestRun& best) const {
    IndscalResult result;
    best.report(result, options_);
    for (const double loss : best.run.history) {
      result.history.push_back(std::sqrt(loss / best.run.sums.targets()));
    }
    present(best.run.map, result);
    score(best.run.map, result);
    return result;
  }

 private:
  Stopping stopping(Criterion criterion) const {
    return stopping_of(options_, subjects_.ordinary_loss(criterion));
  }

  /// The parameters for a group map of any size.
  Axes sized(const SubjectMaps& maps, Axes group) const {
    ConfiguredObjective objective(maps, subjects_.terms({}), context_);
    Axes gradient;
    group *= objective.evaluate(maps.parameters(group), gradient, nullptr).best_factor();
    return maps.parameters(group);
  }

  Run descend(const SubjectMaps& maps, Criterion criterion, Stopping until, Axes parameters) const {
    ConfiguredObjective objective(maps, subjects_.terms(criterion), context_);
    return run_descent(objective, objective, until, std::move(parameters), context_);
  }

  SharedSpace space_of(const SubjectMaps& maps, const Axes& parameters) const {
    SharedSpace space(maps, parameters, subjects_.count(), context_);
    space.standardize();
    return space;
  }

  /// IDIOSCAL beside far points. A rough fit would place only those, and so the pooled pairs and
  /// then the subjects' are fitted to the end. Each weight gets a step of the right size only while
  /// the far points lie along the first axes, so the map is turned between descents.
  Axes settled(const SubjectMaps& free, const Axes& start) const {
    constexpr int kDescents = 3;
    const Problem pooled(subjects_.pooled(), {}, context_);
    const Fitter fitter(pooled, {options_.max_iterations, options_.tolerance}, context_);
    Axes parameters = sized(free, fitter.run(start, true).map);
    for (int descent = 0; descent < kDescents; ++descent) {
      SharedSpace space = space_of(free, parameters);
      space.turn_to_principal_axes();
      parameters = descend(free, {}, stopping({}), space.parameters(free)).map;
    }
    return parameters;
  }

  /// Beside far points, only the ratio level can find the other points' structure.
  Run finish(Axes parameters) const {
    const Criterion criterion = options_.criterion;
    if (criterion.level != Level::kRatio && subjects_.pooled().has_far_points()) {
      parameters = descend(maps_, {}, stopping({}), std::move(parameters)).map;
    }
    return descend(maps_, criterion, stopping(criterion), std::move(parameters));
  }

  void present(const Axes& parameters, IndscalResult& result) const {
    SharedSpace space = space_of(maps_, parameters);
    const Index axes = parameters.rows(), wanted = options_.n_components;
    if (options_.model == SubjectModel::kIdioscal) space.turn_to_principal_axes();
    const std::vector<Index> order = ascending_order(-space.group.rowwise().norm());
    const Vector<double> signs = axis_signs<double>(space.group.transpose(), kEpsilon<float>);
    Matrix<double> choice = Matrix<double>::Zero(axes, axes);
    for (Index k = 0; k < axes; ++k) choice(order[k], k) = signs[order[k]];
    space.turn(choice);
    result.map.setZero(subjects_.points(), wanted);
    result.map.leftCols(axes) = space.group.transpose();
    for (const Matrix<double>& metric : space.metrics) {
      result.subject_weights.push_back(Matrix<double>::Identity(wanted, wanted));
      result.subject_weights.back().topLeftCorner(axes, axes) = space.power(metric, 0.5);
    }
  }

  /// The fit is degenerate if that of most subjects is.
  void score(const Axes& parameters, IndscalResult& result) const {
    ConfiguredObjective all(maps_, subjects_.terms(options_.criterion), context_);
    Sums total;
    Index degenerate = 0;
    result.subject_stress1.resize(subjects_.count());
    result.point_shares.setZero(subjects_.points());
    for (Index s = 0; s < subjects_.count(); ++s) {
      const Term& term = all.term(s);
      const Axes map = all.map(parameters, s);
      Axes gradient;
      Vector<double> losses = Vector<double>::Zero(map.cols());
      const Sums sums = term.objective->evaluate(map, gradient, &losses);
      total += sums.times(term.weight), result.point_shares += term.weight * losses;
      const Degeneracy found = degeneracy_of(subjects_.problem(s).pairs, options_.criterion, map,
                                             result.subject_stress1[s] = sums.stress1(),
                                             term.objective->curve(), context_);
      if (found != Degeneracy::kNone && 2 * ++degenerate > subjects_.count()) {
        result.degeneracy = found;
      }
    }
    result.stress1 = total.stress1();
    if (total.loss > 0) result.point_shares /= total.loss;
  }

  const Subjects& subjects_;
  const IndscalOptions& options_;
  const Context& context_;
  StepRule rule_;
  SubjectMaps maps_;
};

}  // namespace detail::stress

}  // namespace fastembed
