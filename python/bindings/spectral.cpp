// Kernel PCA and classical MDS, which share one model.
#include <pybind11/native_enum.h>

#include <fastembed/classical_mds.hpp>
#include <fastembed/kernel_pca.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

void register_spectral_types(py::module_& m) {
  py::class_<FeatureAxes>(m, "FeatureAxes")
      .def(py::init<Vector<double>, Matrix<double>>(), "mean"_a, "directions"_a)
      .def_readonly("mean", &FeatureAxes::mean)
      .def_readonly("directions", &FeatureAxes::directions)
      .def(
          "transform",
          [](const FeatureAxes& self, const Points& points, const Context& context) {
            return require_placed(project(self, points, context));
          },
          "points"_a, "context"_a, Released())
      .def("preimages", &linear_preimages, "eigenvalues"_a, "alpha"_a, "scores"_a, "context"_a,
           Released());

  using Model = SpectralModel;
  py::class_<Model>(m, "SpectralModel")
      .def(py::init([](bool from_distance, double scale, double cailliez, double lingoes,
                       Vector<double> means, Matrix<double> projection, Vector<double> offset,
                       double unit, Points reference) {
             return Model{{from_distance, scale, cailliez, lingoes},
                          std::move(means),
                          std::move(projection),
                          std::move(offset),
                          unit,
                          std::move(reference)};
           }),
           "from_distance"_a, "scale"_a, "cailliez"_a, "lingoes"_a, "means"_a, "projection"_a,
           "offset"_a, "unit"_a, "reference"_a)
      .def_property_readonly("from_distance",
                             [](const Model& self) { return self.rule.from_distance; })
      .def_property_readonly("scale", [](const Model& self) { return self.rule.scale; })
      .def_property_readonly("cailliez", [](const Model& self) { return self.rule.cailliez; })
      .def_property_readonly("lingoes", [](const Model& self) { return self.rule.lingoes; })
      .def_readonly("means", &SpectralModel::means)
      .def_readonly("projection", &SpectralModel::projection)
      .def_readonly("offset", &SpectralModel::offset)
      .def_readonly("unit", &SpectralModel::unit)
      .def_readonly("features", &SpectralModel::features)
      .def(
          "transform",
          [](const SpectralModel& self, const Points& points, const Context& context) {
            return transform(self, points, context);
          },
          "points"_a, "context"_a, Released());

  using Result = SpectralResult<double>;
  py::class_<Result>(m, "SpectralResult")
      .def_readonly("map", &Result::map)
      .def_readonly("eigenvalues", &Result::eigenvalues)
      .def_readonly("inertia_ratio", &Result::inertia_ratio)
      .def_readonly("weights", &Result::weights)
      .def_readonly("euclidean", &Result::euclidean)
      .def_readonly("model", &Result::model)
      .def_readonly("convergence", &Result::convergence)
      .def_readonly("additive_constant", &Result::additive_constant)
      .def_readonly("landmarks", &Result::landmarks);

  py::native_enum<Correction>(m, "Correction", "enum.Enum")
      .value("none", Correction::kNone)
      .value("lingoes", Correction::kLingoes)
      .value("cailliez", Correction::kCailliez)
      .finalize();
}

}  // namespace

void register_spectral(py::module_& m) {
  register_spectral_types(m);
  m.def("choose_landmarks", &choose_landmarks, "rows"_a, "count"_a, "seed"_a);
  m.def(
      "far_groups",
      [](const Points& points, bool of_kernel, Index most, std::uint64_t seed,
         const Context& context) {
        const LandmarkUse use{of_kernel ? Values::kOfKernel : Values::kOfMetric, {}, false};
        std::vector<std::vector<Index>> members;
        for (FarGroup& group : far_groups(points, use, most, seed, context))
          members.push_back(std::move(group.members));
        return members;
      },
      "points"_a, "of_kernel"_a, "most"_a, "seed"_a, "context"_a, Released());
  m.def("automatic_gamma", &automatic_gamma, "points"_a, "kind"_a, "context"_a, Released());
  m.def("median_gamma", &median_gamma, "points"_a, "context"_a, Released());
  m.def("shares_of_positive", &shares_of_positive, "inertia_ratio"_a, "points"_a, "weights"_a,
        "context"_a, Released());

  m.def(
      "classical_mds",
      [](const Points& points, Index count, Correction correction, const EigenOptions& solver,
         std::optional<Index> n_landmarks, const Vector<double>& weights, const Context& context) {
        return classical_mds(points, {count, correction, solver, {}, n_landmarks}, weights,
                             context);
      },
      "points"_a, "n_components"_a, "correction"_a, "solver"_a, "n_landmarks"_a, "weights"_a,
      "context"_a, Released());

  m.def(
      "kernel_pca",
      [](const Points& points, std::optional<Index> count, bool remove_zero_axes,
         const EigenOptions& solver, std::optional<Index> n_landmarks, const Context& context) {
        return kernel_pca(points, {count, remove_zero_axes, solver, {}, n_landmarks}, context);
      },
      "points"_a, "n_components"_a, "remove_zero_axes"_a, "solver"_a, "n_landmarks"_a, "context"_a,
      Released());

  m.def(
      "fit_preimages",
      [](const PairwiseRef& kernel, const Matrix<double>& X, double alpha, const Context& context) {
        return released([&] { return fit_preimages(kernel.as<double>(), X, alpha, context); });
      },
      "kernel"_a, "X"_a, "alpha"_a, "context"_a);

  m.def(
      "preimages",
      [](const PairwiseRef& kernel, const Matrix<double>& coefficients, const Context& context) {
        return released([&] { return preimages(kernel.as<double>(), coefficients, context); });
      },
      "kernel"_a, "coefficients"_a, "context"_a);
}

}  // namespace fastembed::bindings
