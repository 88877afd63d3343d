// Distances, kernels and per-feature dissimilarities.
#include <pybind11/native_enum.h>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

PairwiseRef precomputed(const py::array& values, Expect expect, const Context& context) {
  return with_type_of(values, [&, kept = shared(values)](auto zero) {
    using T = decltype(zero);
    if (values.ndim() != 1) {
      return released([&, cells = strided<T>(values)] {
        return make_pairwise<Precomputed<T>>(kept, cells, expect, context);
      });
    }
    require(py::isinstance<Contiguous<T>>(values),
            "Expected a contiguous array of one floating type.");
    const T* cells = static_cast<const T*>(values.data());
    return released([&, length = Index(values.size())] {
      return make_pairwise<Condensed<T>>(kept, cells, length, expect, context);
    });
  });
}

/// They count as owned, so the caller passes a copy of any rows that a model is to keep.
Rows to_rows(const Table& table) {
  const auto kept = shared(py::cast(table));
  return with_rows(table, [&](const auto& X) {
    using T = typename std::decay_t<decltype(X)>::Cell;
    using Cells =
        std::conditional_t<std::is_same_v<decltype(X), const Strided<T>&>, Held<T>, SparseView<T>>;
    return released([&] { return Rows(Cells(X), kept); });
  });
}

py::object to_python(const Rows& rows) {
  return with_precision(rows.single(), [&](auto zero) -> py::object {
    using T = decltype(zero);
    return rows.sparse() ? to_scipy(rows.entries<T>()) : to_array<T>(rows.dense<T>());
  });
}

/// compute(X, Y) returns a matrix, and gets None for a Y that is X.
Measure foreign_measure(py::typing::Callable<py::object(py::object, py::object)> compute,
                        bool distances, bool follows_type, bool finite_only) {
  Measure measure;
  measure.between = [=, compute = shared(std::move(compute))](const Rows& X, const Rows& Y,
                                                              const Context& context) {
    require_memory(8 * double(X.rows()) * double(Y.rows()),
                   Message("A matrix of ", X.rows(), " by ", Y.rows(), " pairs"), "Set ",
                   Option{"n_landmarks"}, ".");
    if (finite_only) X.visit([&](const auto& cells) { require_finite(cells, "X", context); });
    const Locked locked;
    const py::array values =
        call_python(*compute, to_python(X), &X == &Y ? py::none() : to_python(Y));
    require(values.ndim() == 2 && values.shape(0) == X.rows() && values.shape(1) == Y.rows(),
            "The metric must give one value for each pair of rows.");
    return precomputed(values.attr("astype")(X.single() ? "f4" : "f8", "copy"_a = false),
                       {distances, &X == &Y}, context);
  };
  measure.keeps_sparse = [](const Rows&) { return true; };
  measure.lazy = false;
  measure.follows_type = follows_type;
  return measure;
}

void register_points(py::module_& m) {
  py::class_<Measure>(m, "Measure")
      .def(py::init(&measure_of<Metric>), "rule"_a)
      .def(py::init(&measure_of<Kernel>), "rule"_a)
      .def(py::init(&measure_of<FeatureRule>), "rule"_a)
      .def_static("foreign", &foreign_measure, "compute"_a, py::kw_only(), "distances"_a,
                  "follows_type"_a, "finite_only"_a);

  py::class_<Points>(m, "Points")
      .def(py::init(
               [](const Table& X, const Measure& measure) { return Points(to_rows(X), measure); }),
           "X"_a, "measure"_a)
      .def(py::init<PairwiseRef>(), "values"_a)
      .def_static(
          "of_graph", [](const Csr& X) { return Points(Points::Kind::kGraph, to_rows(X)); }, "X"_a)
      .def_static(
          "of_affinities",
          [](const Csr& X) {
            return Points(Points::Kind::kAffinities, to_rows(X).as(false, true));
          },
          "X"_a)
      .def_static(
          "remote",
          [](Index count, bool single, const Measure& measure,
             decltype(RemoteRows::first_copies) first_copies, decltype(RemoteRows::search) search,
             decltype(RemoteRows::broad_axes) broad_axes) {
            return Points(std::make_shared<const RemoteRows>(
                              RemoteRows{count, single, first_copies, search, broad_axes}),
                          measure);
          },
          "count"_a, "single"_a, "measure"_a, "first_copies"_a, "search"_a, "broad_axes"_a)
      .def_static("columns", &Points::columns, "count"_a)
      .def_property_readonly("size", &Points::size)
      .def_property_readonly("single", &Points::single)
      .def(
          "subset",
          [](const Points& self, std::vector<Index> chosen) {
            for (const Index i : chosen)
              require(i >= 0 && i < self.size(), "There is no row ", i, ".");
            return self.subset(std::move(chosen));
          },
          "chosen"_a, Released())
      .def("against", &Points::against, "reference"_a, "context"_a, Released())
      .def("among", &Points::among, "context"_a, Released());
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
      .value("ruzicka", MetricKind::kRuzicka)
      .finalize();
  py::class_<Metric>(m, "Metric").def(py::init<MetricKind, double>(), "kind"_a, "p"_a = 2.0);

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
  py::class_<PairwiseRef>(m, "Pairwise")
      .def_property_readonly("rows", [](const PairwiseRef& self) { return self.rows(); })
      .def(
          "to_matrix",
          [](const PairwiseRef& self, bool symmetric, const Context& context) {
            return self.visit([&](const auto& values) {
              return to_array(released([&] { return to_matrix(values, symmetric, context); }));
            });
          },
          "symmetric"_a, "context"_a);

  m.def("points_in_condensed", &points_in_condensed, "length"_a);
  m.def(
      "precomputed",
      [](const py::array& values, bool distances, bool symmetric, bool missing_allowed,
         const Context& context) {
        return precomputed(values, {distances, symmetric, missing_allowed}, context);
      },
      "values"_a, py::kw_only(), "distances"_a, "symmetric"_a, "missing_allowed"_a, "context"_a);
  m.def(
      "directed_distances",
      [](const py::array& values, const Context& context) {
        return py::cast(precomputed(values, kDirectedDistances, context));
      },
      "values"_a, "context"_a);
  register_points(m);
  m.def("gower_rule", &gower_rule, "X"_a, "features"_a);
}

}  // namespace fastembed::bindings
