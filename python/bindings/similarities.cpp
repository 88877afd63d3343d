// Similarities as dissimilarities.
#include <pybind11/native_enum.h>

#include <fastembed/similarities.hpp>

#include "convert.hpp"

namespace fastembed::bindings {

void register_similarities(py::module_& m) {
  py::native_enum<Conversion>(m, "Conversion", "enum.Enum")
      .value("complement", Conversion::kComplement)
      .value("corr", Conversion::kCorrelation)
      .value("reverse", Conversion::kReverse)
      .value("ranks", Conversion::kRanks)
      .value("reciprocal", Conversion::kReciprocal)
      .value("transition", Conversion::kTransition)
      .value("probability", Conversion::kProbability)
      .value("exp", Conversion::kExponential)
      .value("gaussian", Conversion::kGaussian)
      .value("cooccurrence", Conversion::kCooccurrence)
      .value("gravity", Conversion::kGravity)
      .finalize();
  m.def(
      "to_dissimilarity",
      [](Matrix<double> S, Conversion method, double top, bool zero_diagonal,
         const Context& context) {
        return to_dissimilarity(std::move(S), {method, top, zero_diagonal}, context);
      },
      "S"_a, "method"_a, "top"_a, "zero_diagonal"_a, "context"_a, Released());
}

}  // namespace fastembed::bindings
