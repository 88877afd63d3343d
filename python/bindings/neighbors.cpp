// Neighbour search and perplexity calibration.
#include <fastembed/neighbors/search.hpp>
#include <fastembed/sne/perplexity.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

template <class Search>
std::pair<py::array, py::array> neighbor_arrays(const Search& search) {
  auto found = released(search);
  return {to_array(std::move(found.indices)), to_array(std::move(found.distances))};
}

}  // namespace

void register_neighbors(py::module_& m) {
  m.def("can_index", &can_index, "metric"_a);

  m.def(
      "search_neighbors",
      [](const py::array& X, std::optional<py::array> queries, Index k, Metric metric,
         double recall, std::uint64_t seed, const Context& context) {
        return with_precision(X, [&](auto zero) {
          using T = decltype(zero);
          const auto data = rows_of<T>(X), targets = rows_of<T>(queries.value_or(X));
          const SearchOptions options{metric, recall, seed};
          return neighbor_arrays([&] {
            return queries ? nearest_neighbors<T>(data, targets, k, options, context)
                           : nearest_neighbors<T>(data, k, options, context);
          });
        });
      },
      "X"_a, "queries"_a, "k"_a, "metric"_a, "recall"_a, "seed"_a, "context"_a);

  m.def(
      "nearest_columns",
      [](const AnyPairwise& distances, Index k, bool own_rows, const Context& context) {
        return distances.visit([&](const auto& values) {
          return neighbor_arrays([&] { return nearest_columns(values, k, own_rows, context); });
        });
      },
      "distances"_a, "k"_a, "own_rows"_a, "context"_a);

  m.def(
      "nearest_in_graph",
      [](const Csr& graph, Index k, bool own_rows, const Context& context) {
        return with_precision(graph.values, [&](auto zero) {
          const auto view = graph.view<decltype(zero)>();
          return neighbor_arrays([&] { return nearest_columns(view, k, own_rows, context); });
        });
      },
      "graph"_a, "k"_a, "own_rows"_a, "context"_a);

  m.def(
      "calibrate_perplexity",
      [](const AnyPairwise& distances, double perplexity, const Context& context) {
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
