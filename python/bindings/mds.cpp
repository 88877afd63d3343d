// Stress MDS, and the scores that go with it.
#include <pybind11/native_enum.h>

#include <fastembed/mds.hpp>
#include <fastembed/quality/stress.hpp>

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
      .finalize();
  py::native_enum<Ties>(m, "Ties", "enum.Enum")
      .value("primary", Ties::kPrimary)
      .value("secondary", Ties::kSecondary)
      .finalize();
  py::class_<Criterion>(m, "Criterion")
      .def(py::init<Loss, Level, Ties>(), "loss"_a, "level"_a, "ties"_a);

  py::class_<KnownPairs>(m, "KnownPairs")
      .def(py::init([](const AnyPairwise& D, std::optional<const AnyPairwise*> weights, bool keep,
                       const Context& context) {
             return released([&] {
               return KnownPairs(D, weights && *weights ? PairwiseRef(**weights) : PairwiseRef(),
                                 context, keep);
             });
           }),
           "D"_a, "weights"_a, "keep"_a, "context"_a, py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>())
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
  using State = std::tuple<int, double, double, double, std::vector<double>, std::vector<double>>;
  py::class_<MdsResult>(m, "MdsResult")
      .def_readonly("map", &MdsResult::map)
      .def_readonly("score", &MdsResult::score)
      .def_readonly("history", &MdsResult::history)
      .def_readonly("convergence", &MdsResult::convergence)
      .def("model_state", [](const MdsResult& self) {
        const auto& [loss, scale, curve] = self.model;
        return State{int(loss), scale, curve.intercept, curve.slope, curve.knots, curve.heights};
      });

  m.def(
      "mds",
      [](const KnownPairs& pairs, Index count, Criterion criterion, const Matrix<double>& init,
         bool classical_start, Index n_init, int max_iterations, double tolerance,
         std::uint64_t seed, const Context& context) {
        const MdsOptions options{count,  criterion,      init,      classical_start,
                                 n_init, max_iterations, tolerance, seed};
        return released([&] { return mds(pairs, options, context); });
      },
      "pairs"_a, py::kw_only(), "n_components"_a, "criterion"_a, "init"_a, "classical_start"_a,
      "n_init"_a, "max_iterations"_a, "tolerance"_a, "seed"_a, "context"_a);

  m.def(
      "place_by_stress",
      [](const State& state, const Matrix<double>& map,
         const std::variant<const AnyPairwise*, const Csr*>& D, const Context& context) {
        const auto& [loss, scale, intercept, slope, knots, heights] = state;
        const StressModel model{Loss(loss), scale, {intercept, slope, knots, heights}};
        if (D.index() == 0) {
          const AnyPairwise* values = std::get<0>(D);
          require(values, "Expected dissimilarities.");
          return released([&] { return transform(model, map, *values, context); });
        }
        const SparseView<double> view = std::get<1>(D)->view<double>();
        return released([&] { return transform(model, map, view, context); });
      },
      "state"_a, "map"_a, "D"_a, "context"_a);
}

void register_stress_scores(py::module_& m) {
  py::class_<StressScore>(m, "StressScore")
      .def_readonly("loss", &StressScore::loss)
      .def_readonly("normalized_loss", &StressScore::normalized_loss)
      .def_readonly("stress1", &StressScore::stress1)
      .def_readonly("point_losses", &StressScore::point_losses);
  m.def("score_stress", &score_stress, "pairs"_a, "map"_a, "criterion"_a, "context"_a,
        py::call_guard<py::gil_scoped_release>());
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
}

}  // namespace fastembed::bindings
