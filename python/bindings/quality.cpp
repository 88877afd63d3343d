// Scores of a map.
#include <fastembed/quality.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

/// The map's distances are always in double.
template <class Score>
void define_score(py::module_& m, const char* name, Score score) {
  m.def(
      name,
      [score](const PairwiseRef& data, const PairwiseRef& map, const QualityOptions& options,
              const Context& context) {
        return data.visit([&](const auto& values) {
          return released([&] { return score(values, map.as<double>(), options, context); });
        });
      },
      "data"_a, "map"_a, "options"_a, "context"_a);
}

}  // namespace

void register_quality(py::module_& m) {
  py::class_<QualityOptions>(m, "QualityOptions")
      .def(py::init<Index, std::optional<Index>, std::uint64_t>(), "n_neighbors"_a, "sample"_a,
           "seed"_a);
  define_score(m, "trustworthiness",
               [](const auto&... arguments) { return trustworthiness(arguments...); });
  define_score(m, "continuity", [](const auto&... arguments) { return continuity(arguments...); });
  define_score(m, "neighbor_recall",
               [](const auto&... arguments) { return neighbor_recall(arguments...); });
  define_score(m, "distance_correlation",
               [](const auto&... arguments) { return distance_correlation(arguments...); });

  m.def(
      "procrustes",
      [](const View<double>& target, const View<double>& map, bool scaling, bool reflection,
         const Context& context) {
        const Procrustes found =
            released([&] { return procrustes(target, map, {scaling, reflection}, context); });
        return std::tuple(found.rotation, found.scale, found.translation, found.disparity);
      },
      "target"_a, "map"_a, "scaling"_a, "reflection"_a, "context"_a);
  m.def(
      "move_points",
      [](const Matrix<double>& points, const Matrix<double>& rotation, double scale,
         const Vector<double>& translation, const Context& context) {
        return released(
            [&] { return transform(Procrustes{rotation, scale, translation}, points, context); });
      },
      "points"_a, "rotation"_a, "scale"_a, "translation"_a, "context"_a);
}

}  // namespace fastembed::bindings
