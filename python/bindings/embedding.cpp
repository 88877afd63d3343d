// t-SNE and SNE.
#include <fastembed/sne.hpp>
#include <fastembed/tsne.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

void register_embedding_types(py::module_& m) {
  using Options = EmbeddingOptions;
  py::class_<Options, LayoutOptions>(m, "EmbeddingOptions")
      .def_readwrite("perplexities", &Options::perplexities)
      .def_readwrite("exact", &Options::exact)
      .def_readwrite("max_iter", &Options::max_iter)
      .def_readwrite("learning_rate", &Options::learning_rate)
      .def_readwrite("early_exaggeration", &Options::early_exaggeration)
      .def_readwrite("exaggeration", &Options::exaggeration)
      .def_readwrite("coarseness", &Options::coarseness);
  py::class_<TsneOptions, Options>(m, "TsneOptions")
      .def(py::init<>())
      .def_readwrite("dof", &TsneOptions::dof);
  py::class_<SneOptions, Options>(m, "SneOptions").def(py::init<>());

  py::class_<EmbeddingModel>(m, "EmbeddingModel")
      .def(py::init([](const Points& points, Matrix<double> map, Vector<double> weights, double dof,
                       const std::vector<double>& perplexities, std::uint64_t seed,
                       const Context& context) {
             return released([&] {
               return EmbeddingModel(points, std::move(map), std::move(weights), {dof},
                                     perplexities, seed, context);
             });
           }),
           "points"_a, "map"_a, "weights"_a, "dof"_a, "perplexities"_a, "seed"_a, "context"_a)
      .def("transform", &EmbeddingModel::place, "points"_a, "context"_a, Released());

  py::class_<Embedding, LayoutResult>(m, "Embedding")
      .def_readonly("learning_rate", &Embedding::learning_rate)
      .def_readonly("perplexities", &Embedding::perplexities)
      .def_readonly("sigmas", &Embedding::sigmas)
      .def_property_readonly("model", [](const Embedding& self) { return self.model; });
}

py::object affinities(const Points& points, Normalized normalized, const EmbeddingOptions& options,
                      const Context& context) {
  const SparseMatrix<float> P = released([&] {
    return affinities_by_row(joint_affinities(points, normalized, options, context),
                             options.weights);
  });
  return to_scipy(P.view());
}

}  // namespace

void register_embedding(py::module_& m) {
  register_embedding_types(m);
  m.def(
      "embed",
      [](const Points& points, const TsneOptions& options, const Context& context) {
        return tsne(points, options, context);
      },
      "points"_a, "options"_a, "context"_a, Released());
  m.def(
      "embed",
      [](const Points& points, const SneOptions& options, const Context& context) {
        return sne(points, options, context);
      },
      "points"_a, "options"_a, "context"_a, Released());
  m.def(
      "affinities",
      [](const Points& points, const TsneOptions& options, const Context& context) {
        return affinities(points, Normalized::kOverPairs, options, context);
      },
      "points"_a, "options"_a, "context"_a);
  m.def(
      "affinities",
      [](const Points& points, const SneOptions& options, const Context& context) {
        return affinities(points, Normalized::kByRow, settled(options, points), context);
      },
      "points"_a, "options"_a, "context"_a);
  m.def(
      "calibrate_perplexity",
      [](const PairwiseRef& distances, double perplexity, const Context& context) {
        const Pairwise<double>& values = distances.as<double>();
        require(perplexity >= 1 && perplexity <= double(values.cols),
                "perplexity must be between 1 and ", values.cols,
                ", the number of distances in a row, but is ", perplexity, ".");
        return released([&] {
          Matrix<double> p = to_matrix(values, false, context).cwiseMax(0);
          Vector<double> sigmas = calibrate_perplexity<double>(p, {perplexity}, context);
          return std::pair(std::move(p), std::move(sigmas));
        });
      },
      "distances"_a, "perplexity"_a, "context"_a);
}

}  // namespace fastembed::bindings
