// Neighbour search.
#include <fastembed/graph/copies.hpp>
#include <fastembed/neighbors/search.hpp>
#include <fastembed/starts/start.hpp>

#include "convert.hpp"

namespace fastembed::bindings {

namespace {

/// The indices and distances from search(zero), in the precision of that zero.
template <class Search>
std::pair<py::array, py::array> neighbor_arrays(bool single, const Search& search) {
  return with_precision(single, [&](auto zero) {
    auto found = released([&] { return search(zero); });
    return std::pair(to_array(std::move(found.indices)), to_array(std::move(found.distances)));
  });
}

/// The steps of a search whose rows are spread over shards.
void register_shard_steps(py::module_& m) {
  m.def(
      "row_hashes",
      [](const Points& points, const Context& context) {
        return row_hashes(points.rows(), those_with(points.size(), [](Index) { return true; }),
                          context);
      },
      "points"_a, "context"_a, Released());
  m.def(
      "broad_axes",
      [](const Points& points, Index dimensions, std::uint64_t seed, const Context& context) {
        return broad_axes(points, {}, dimensions, seed, context);
      },
      "points"_a, "dimensions"_a, "seed"_a, "context"_a, Released());
  m.def("merge_neighbors", &merge_neighbors<float>, "indices"_a, "distances"_a, "rows"_a,
        "offered"_a, "at"_a, Released());
  m.def("merge_neighbors", &merge_neighbors<double>, "indices"_a, "distances"_a, "rows"_a,
        "offered"_a, "at"_a, Released());
}

}  // namespace

void register_neighbors(py::module_& m) {
  register_shard_steps(m);
  py::class_<NeighborIndex>(m, "NeighborIndex")
      .def(py::init([](const Points& points, Index k, double recall, std::uint64_t seed,
                       const Context& context) {
             return released(
                 [&] { return NeighborIndex(points.owned(), k, {{}, recall, seed}, context); });
           }),
           "points"_a, "k"_a, "recall"_a, "seed"_a, "context"_a)
      .def_property_readonly("most_neighbors", &NeighborIndex::most_neighbors)
      .def(
          "among",
          [](const NeighborIndex& self, Index k, const Context& context) {
            return neighbor_arrays(self.points().single(), [&](auto zero) {
              return self.among<decltype(zero)>(k, context);
            });
          },
          "k"_a, "context"_a)
      .def(
          "nearest",
          [](const NeighborIndex& self, const Points& queries, Index k, const Context& context,
             bool visitors) {
            return neighbor_arrays(queries.single(), [&](auto zero) {
              return self.nearest<decltype(zero)>(
                  queries, k, context, visitors ? Strays::kUnchecked : Strays::kSearchedExactly);
            });
          },
          "queries"_a, "k"_a, "context"_a, "visitors"_a = false);
}

}  // namespace fastembed::bindings
