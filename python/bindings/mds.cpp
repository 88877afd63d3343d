// The stress models, and their scores.
#include <pybind11/native_enum.h>

#include <fastembed/indscal.hpp>
#include <fastembed/mds.hpp>
#include <fastembed/quality/stress.hpp>
#include <fastembed/unfolding.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

void register_stress_input(py::module_& m) {
  py::native_enum<Loss>(m, "Loss", "enum.Enum")
      .value("stress", Loss::kStress)
      .value("sstress", Loss::kSStress)
      .value("sammon", Loss::kSammon)
      .finalize();
  py::native_enum<Level>(m, "Level", "enum.Enum")
      .value("ratio", Level::kRatio)
      .value("interval", Level::kInterval)
      .value("ordinal", Level::kOrdinal)
      .value("spline", Level::kSpline)
      .finalize();
  py::native_enum<Ties>(m, "Ties", "enum.Enum")
      .value("primary", Ties::kPrimary)
      .value("secondary", Ties::kSecondary)
      .finalize();
  py::class_<Spline>(m, "Spline")
      .def(py::init<>())
      .def(py::init<int, int>(), "degree"_a, "knots"_a);
  py::class_<Criterion>(m, "Criterion")
      .def(py::init<Loss, Level, Ties, Spline>(), "loss"_a, "level"_a, "ties"_a, "spline"_a);

  py::class_<KnownPairs>(m, "KnownPairs")
      .def(py::init([](const PairwiseRef& D, std::optional<PairwiseRef> weights, bool keep,
                       const Context& context) {
             return released(
                 [&] { return KnownPairs(D, weights.value_or(PairwiseRef()), context, keep); });
           }),
           "D"_a, "weights"_a, "keep"_a, "context"_a)
      .def(py::init([](const Csr& D, std::optional<const Csr*> weights, bool single,
                       const Context& context) {
             const SparseView<double> view = D.view<double>();
             require(!weights || (*weights)->values.size() == D.values.size(),
                     "Expected one weight for each entry.");
             const double* each = weights ? (*weights)->view<double>().values : nullptr;
             return released([&] { return KnownPairs(view, each, context, single); });
           }),
           "D"_a, "weights"_a, "single"_a, "context"_a, py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>());
}

void register_stress_fit(py::module_& m) {
  py::class_<StressOptions>(m, "StressOptions")
      .def_readwrite("n_components", &StressOptions::n_components)
      .def_readwrite("criterion", &StressOptions::criterion)
      .def_readwrite("init", &StressOptions::init)
      .def_readwrite("classical_start", &StressOptions::classical_start)
      .def_readwrite("n_init", &StressOptions::n_init)
      .def_readwrite("max_iterations", &StressOptions::max_iterations)
      .def_readwrite("tolerance", &StressOptions::tolerance)
      .def_readwrite("seed", &StressOptions::seed);
  py::class_<MdsOptions, StressOptions>(m, "MdsOptions")
      .def(py::init<>())
      .def_readwrite("constraints", &MdsOptions::constraints)
      .def_readwrite("n_landmarks", &MdsOptions::n_landmarks);

  using Model = StressModel;
  py::class_<Model>(m, "StressModel")
      .def(py::init([](int loss, double scale, double intercept, double slope,
                       std::vector<double> knots, std::vector<double> heights,
                       Matrix<double> anchors, Points reference) {
             return Model{Loss(loss),
                          scale,
                          {intercept, slope, std::move(knots), std::move(heights)},
                          std::move(anchors),
                          std::move(reference)};
           }),
           "loss"_a, "scale"_a, "intercept"_a, "slope"_a, "knots"_a, "heights"_a, "anchors"_a,
           "reference"_a)
      .def_property_readonly("loss", [](const Model& self) { return int(self.loss); })
      .def_readonly("scale", &Model::scale)
      .def_property_readonly("intercept", [](const Model& self) { return self.curve.intercept; })
      .def_property_readonly("slope", [](const Model& self) { return self.curve.slope; })
      .def_property_readonly("knots", [](const Model& self) { return self.curve.knots; })
      .def_property_readonly("heights", [](const Model& self) { return self.curve.heights; })
      .def_readonly("anchors", &StressModel::anchors)
      .def(
          "transform",
          [](const StressModel& self, const Points& points, const Context& context) {
            return transform(self, points, context);
          },
          "points"_a, "context"_a, Released());

  py::native_enum<Degeneracy>(m, "Degeneracy", "enum.Enum")
      .value("none", Degeneracy::kNone)
      .value("too_few_pairs", Degeneracy::kTooFewPairs)
      .value("collapsed", Degeneracy::kCollapsed)
      .value("equal_disparities", Degeneracy::kEqualDisparities)
      .finalize();
  py::class_<StressReport>(m, "StressReport")
      .def_readonly("history", &StressReport::history)
      .def_readonly("convergence", &StressReport::convergence)
      .def_readonly("n_starts", &StressReport::n_starts)
      .def_readonly("n_best_starts", &StressReport::n_best_starts)
      .def_readonly("degeneracy", &StressReport::degeneracy);
  py::class_<MdsResult, StressReport>(m, "MdsResult")
      .def_readonly("map", &MdsResult::map)
      .def_readonly("score", &MdsResult::score)
      .def_readonly("coefficients", &MdsResult::coefficients)
      .def_readonly("constraint_means", &MdsResult::constraint_means)
      .def_readonly("model", &MdsResult::model)
      .def_readonly("landmarks", &MdsResult::landmarks);

  m.def("mds", py::overload_cast<const KnownPairs&, const MdsOptions&, const Context&>(&mds),
        "input"_a, "options"_a, "context"_a, Released());
  m.def("mds", py::overload_cast<const Points&, MdsOptions, const Context&>(&mds), "input"_a,
        "options"_a, "context"_a, Released());
}

void register_indscal(py::module_& m) {
  py::native_enum<SubjectModel>(m, "SubjectModel", "enum.Enum")
      .value("indscal", SubjectModel::kIndscal)
      .value("idioscal", SubjectModel::kIdioscal)
      .finalize();
  py::class_<IndscalOptions, StressOptions>(m, "IndscalOptions")
      .def(py::init<>())
      .def_readwrite("model", &IndscalOptions::model);
  py::class_<IndscalResult, StressReport>(m, "IndscalResult")
      .def_readonly("map", &IndscalResult::map)
      .def_readonly("subject_weights", &IndscalResult::subject_weights)
      .def_readonly("stress1", &IndscalResult::stress1)
      .def_readonly("subject_stress1", &IndscalResult::subject_stress1)
      .def_readonly("point_shares", &IndscalResult::point_shares);
  m.def("indscal", &indscal, "subjects"_a, "options"_a, "context"_a, Released());
}

void register_unfolding(py::module_& m) {
  py::class_<Penalty>(m, "Penalty").def(py::init<double, double>(), "weight"_a, "stress_power"_a);
  py::class_<UnfoldingOptions, StressOptions>(m, "UnfoldingOptions")
      .def(py::init<>())
      .def_readwrite("conditional", &UnfoldingOptions::conditional)
      .def_readwrite("penalty", &UnfoldingOptions::penalty);
  py::class_<UnfoldingResult, StressReport>(m, "UnfoldingResult")
      .def_readonly("rows", &UnfoldingResult::rows)
      .def_readonly("columns", &UnfoldingResult::columns)
      .def_readonly("disparities", &UnfoldingResult::disparities)
      .def_readonly("stress1", &UnfoldingResult::stress1)
      .def_readonly("penalized_stress", &UnfoldingResult::penalized_stress)
      .def_readonly("row_shares", &UnfoldingResult::row_shares)
      .def_readonly("column_shares", &UnfoldingResult::column_shares);
  m.def("unfolding", &unfolding, "table"_a, "options"_a, "weights"_a, "context"_a, Released());
}

void register_stress_scores(py::module_& m) {
  py::class_<StressScore>(m, "StressScore")
      .def_readonly("loss", &StressScore::loss)
      .def_readonly("normalized_loss", &StressScore::normalized_loss)
      .def_readonly("stress1", &StressScore::stress1)
      .def_readonly("point_losses", &StressScore::point_losses);
  m.def("score_stress", &score_stress, "pairs"_a, "map"_a, "criterion"_a, "context"_a, Released());
  m.def(
      "disparities",
      [](const KnownPairs& pairs, const Matrix<double>& map, Criterion criterion,
         const Context& context) {
        auto found = released([&] { return disparities(pairs, map, criterion, context); });
        return std::pair(std::move(found.ends), std::move(found.values));
      },
      "pairs"_a, "map"_a, "criterion"_a, "context"_a);
}

}  // namespace

void register_mds(py::module_& m) {
  register_stress_input(m);
  register_stress_scores(m);
  register_stress_fit(m);
  register_indscal(m);
  register_unfolding(m);
}

}  // namespace fastembed::bindings
