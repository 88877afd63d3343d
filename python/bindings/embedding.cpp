// t-SNE and SNE, which differ here only in dof.
#include <fastembed/sne/embed.hpp>
#include <fastembed/sne/placement.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

/// Features, all distances, or a sparse matrix of distances or (with `weights`) of affinities.
using EmbeddingInput = std::variant<Csr, AnyPairwise, py::array>;

/// Calls finish(embedder) once it has read the input.
template <class Finish>
auto with_embedder(const EmbeddingInput& input, bool weights, double dof,
                   const EmbeddingOptions& options, const Context& context, const Finish& finish) {
  const auto run = [&](const auto& data) {
    return released([&] {
      Embedder embedder(count_rows(data), {dof}, options, context);
      embedder.read(data);
      return finish(embedder);
    });
  };
  if (const AnyPairwise* distances = std::get_if<AnyPairwise>(&input)) return distances->visit(run);
  if (const Csr* sparse = std::get_if<Csr>(&input)) {
    if (weights) return run(AffinityWeights{sparse->view<double>()});
    return with_precision(sparse->values, [&](auto zero) {
      return run(NeighborGraph<decltype(zero)>{sparse->view<decltype(zero)>()});
    });
  }
  const py::array& X = std::get<py::array>(input);
  return with_precision(X, [&](auto zero) { return run(rows_of<decltype(zero)>(X)); });
}

void register_embedding_types(py::module_& m) {
  using Options = EmbeddingOptions;
  py::class_<Options>(m, "EmbeddingOptions")
      .def(py::init<>())
      .def_readwrite("n_components", &Options::n_components)
      .def_readwrite("perplexities", &Options::perplexities)
      .def_readwrite("metric", &Options::metric)
      .def_readwrite("exact", &Options::exact)
      .def_readwrite("start", &Options::start)
      .def_readwrite("random_start", &Options::random_start)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("max_iter", &Options::max_iter)
      .def_readwrite("learning_rate", &Options::learning_rate)
      .def_readwrite("early_exaggeration", &Options::early_exaggeration)
      .def_readwrite("exaggeration", &Options::exaggeration)
      .def_readwrite("coarseness", &Options::coarseness)
      .def_readwrite("callback", &Options::callback)
      .def_readwrite("callback_every", &Options::callback_every);

  py::class_<Embedding>(m, "Embedding")
      .def_readonly("map", &Embedding::map)
      .def_readonly("cost", &Embedding::cost)
      .def_readonly("iterations", &Embedding::iterations)
      .def_readonly("learning_rate", &Embedding::learning_rate)
      .def_readonly("perplexities", &Embedding::perplexities)
      .def_readonly("sigmas", &Embedding::sigmas)
      .def_readonly("recall", &Embedding::recall);
}

}  // namespace

void register_embedding(py::module_& m) {
  register_embedding_types(m);
  m.def("require_perplexities", &require_perplexities, "perplexities"_a, "rows"_a);
  m.def("neighbors_for", &neighbors_for, "perplexities"_a, "available"_a);
  m.def(
      "neighbors_to_fit",
      [](double dof, const std::vector<double>& perplexities, Index available) {
        return neighbors_to_fit({dof}, perplexities, available);
      },
      "dof"_a, "perplexities"_a, "available"_a);
  m.def(
      "placement_perplexities",
      [](double dof, const std::vector<double>& fitted) {
        return placement_perplexities({dof}, fitted);
      },
      "dof"_a, "fitted"_a);

  m.def(
      "embed",
      [](const EmbeddingInput& input, bool weights, double dof, const EmbeddingOptions& options,
         const Context& context) {
        return with_embedder(input, weights, dof, options, context,
                             [](Embedder& embedder) { return embedder.descend(); });
      },
      "input"_a, "weights"_a, "dof"_a, "options"_a, "context"_a);

  m.def(
      "affinities",
      [](const EmbeddingInput& input, bool weights, double dof, const EmbeddingOptions& options,
         const Context& context) {
        const SparseMatrix<float> P =
            with_embedder(input, weights, dof, options, context,
                          [](Embedder& embedder) { return embedder.affinities(); });
        const auto copy = [](const auto& values) {
          return py::array(py::ssize_t(values.size()), values.data());
        };
        return std::tuple(copy(P.values), copy(P.columns), copy(P.offsets));
      },
      "input"_a, "weights"_a, "dof"_a, "options"_a, "context"_a);

  m.def(
      "place_points",
      [](const Matrix<double>& map, Matrix<PointId> indices, Matrix<double> distances, double dof,
         const std::vector<double>& perplexities, const Context& context) {
        Neighbors<double> neighbors;
        neighbors.indices = std::move(indices), neighbors.distances = std::move(distances);
        return released(
            [&] { return place_points(map, std::move(neighbors), {dof}, perplexities, context); });
      },
      "map"_a, "indices"_a, "distances"_a, "dof"_a, "perplexities"_a, "context"_a);

  m.def(
      "place_by_affinities",
      [](const Matrix<double>& map, const Csr& weights, double dof, const Context& context) {
        return released(
            [&, view = weights.view<double>()] { return place_points(map, view, {dof}, context); });
      },
      "map"_a, "weights"_a, "dof"_a, "context"_a);
}

}  // namespace fastembed::bindings
