// Distances, kernels and per-feature dissimilarities.
#include <pybind11/native_enum.h>

#include <fastembed/pairwise/features.hpp>
#include <fastembed/pairwise/precomputed.hpp>
#include <fastembed/pairwise/sparse_rows.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

template <class Values, class... Arguments>
AnyPairwise make(py::object owner, const Arguments&... arguments) {
  return {released([&] { return std::make_shared<Values>(arguments...); }), std::move(owner)};
}

/// Dense rows become a Dense<T>, and sparse ones SparseRowPairs.
template <template <class> class Dense, class Rule>
AnyPairwise between(const Rows& X, const Rows& Y, Rule rule, const Context& context) {
  require(X.index() == Y.index(), "X and Y must both be dense or both be sparse.");
  if (const Csr* sparse = std::get_if<Csr>(&X)) {
    return with_precision(sparse->values, [&](auto zero) {
      using T = decltype(zero);
      return make<SparseRowPairs<T>>(py::cast(*sparse), sparse->view<T>(),
                                     std::get<Csr>(Y).view<T>(), rule, context);
    });
  }
  const py::array& dense = std::get<py::array>(X);
  return with_precision(dense, [&](auto zero) {
    using T = decltype(zero);
    return make<Dense<T>>(dense, rows_of<T>(dense), rows_of<T>(std::get<py::array>(Y)), rule,
                          context);
  });
}

AnyPairwise precomputed(const py::array& values, bool distances, bool symmetric,
                        bool missing_allowed, const Context& context) {
  const Expect expect{distances, symmetric, missing_allowed};
  return with_precision(values, [&](auto zero) {
    using T = decltype(zero);
    if (values.ndim() != 1)
      return make<Precomputed<T>>(values, strided<T>(values), expect, context);
    require(py::isinstance<Contiguous<T>>(values),
            "Expected a contiguous array of one floating type.");
    return make<Condensed<T>>(values, static_cast<const T*>(values.data()), Index(values.size()),
                              expect, context);
  });
}

void register_rules(py::module_& m) {
  py::native_enum<MetricKind>(m, "MetricKind", "enum.Enum")
      .value("euclidean", MetricKind::kEuclidean)
      .value("sqeuclidean", MetricKind::kSquaredEuclidean)
      .value("manhattan", MetricKind::kManhattan)
      .value("chebyshev", MetricKind::kChebyshev)
      .value("minkowski", MetricKind::kMinkowski)
      .value("cosine", MetricKind::kCosine)
      .value("correlation", MetricKind::kCorrelation)
      .value("braycurtis", MetricKind::kBrayCurtis)
      .value("canberra", MetricKind::kCanberra)
      .value("hamming", MetricKind::kHamming)
      .value("jaccard", MetricKind::kJaccard)
      .finalize();
  py::class_<Metric>(m, "Metric")
      .def(py::init<MetricKind, double>(), "kind"_a, "p"_a = 2.0)
      .def_property_readonly("takes_sparse", &SparseRowPairs<double>::supports);

  py::native_enum<KernelKind>(m, "KernelKind", "enum.Enum")
      .value("linear", KernelKind::kLinear)
      .value("poly", KernelKind::kPolynomial)
      .value("rbf", KernelKind::kRbf)
      .value("laplacian", KernelKind::kLaplacian)
      .value("sigmoid", KernelKind::kSigmoid)
      .value("cosine", KernelKind::kCosine)
      .finalize();
  py::class_<Kernel>(m, "Kernel")
      .def(py::init<KernelKind, double, double, double>(), "kind"_a, "gamma"_a, "degree"_a,
           "coef0"_a);

  py::native_enum<FeatureKind>(m, "FeatureKind", "enum.Enum")
      .value("absolute", FeatureKind::kAbsolute)
      .value("squared", FeatureKind::kSquared)
      .value("mismatch", FeatureKind::kMismatch)
      .value("asymmetric", FeatureKind::kAsymmetric)
      .value("circular", FeatureKind::kCircular)
      .value("table", FeatureKind::kTable)
      .finalize();
  py::class_<Feature>(m, "Feature")
      .def(py::init<FeatureKind, double, double, Matrix<double>>(), "kind"_a, "weight"_a, "range"_a,
           "costs"_a)
      .def_readonly("range", &Feature::range);
  py::class_<FeatureRule>(m, "FeatureRule")
      .def(py::init<std::vector<Feature>, bool, double, bool>(), "features"_a, "average"_a,
           "power"_a, "logarithm"_a)
      .def_readonly("features", &FeatureRule::features);
}

}  // namespace

void register_pairwise(py::module_& m) {
  register_rules(m);
  py::class_<AnyPairwise>(m, "Pairwise")
      .def_property_readonly("rows", [](const AnyPairwise& self) { return self.rows(); })
      .def(
          "to_matrix",
          [](const AnyPairwise& self, bool symmetric, const Context& context) {
            return self.visit([&](const auto& values) {
              return to_array(released([&] { return to_matrix(values, symmetric, context); }));
            });
          },
          "symmetric"_a, "context"_a);

  m.def("points_in_condensed", &points_in_condensed, "length"_a);
  m.def("precomputed", &precomputed, "values"_a, py::kw_only(), "distances"_a, "symmetric"_a,
        "missing_allowed"_a, "context"_a);
  m.def("distances", &between<MetricDistances, Metric>, "X"_a, "Y"_a, "metric"_a, "context"_a);
  m.def("kernel_values", &between<KernelValues, Kernel>, "X"_a, "Y"_a, "kernel"_a, "context"_a);
  m.def(
      "feature_distances",
      [](const py::array& X, const py::array& Y, const FeatureRule& rule) {
        return make<FeatureDistances>(X, rows_of<double>(X), rows_of<double>(Y), rule);
      },
      "X"_a, "Y"_a, "rule"_a);
  m.def(
      "gower_rule",
      [](const py::array& X, std::vector<Feature> features) {
        return gower_rule(rows_of<double>(X), std::move(features));
      },
      "X"_a, "features"_a);
}

}  // namespace fastembed::bindings
