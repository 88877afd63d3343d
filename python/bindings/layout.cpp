// The options and the result that all graph layouts share.
#include <fastembed/layout/fit.hpp>

#include "convert.hpp"

namespace fastembed::bindings {

void register_layout(py::module_& m) {
  py::class_<LayoutOptions>(m, "LayoutOptions")
      .def_readwrite("n_components", &LayoutOptions::n_components)
      .def_readwrite("weights", &LayoutOptions::weights)
      .def_readwrite("start", &LayoutOptions::start)
      .def_readwrite("random_start", &LayoutOptions::random_start)
      .def_readwrite("seed", &LayoutOptions::seed)
      .def_readwrite("callback", &LayoutOptions::callback)
      .def_readwrite("callback_every", &LayoutOptions::callback_every);
  py::class_<LayoutResult>(m, "LayoutResult")
      .def_readonly("map", &LayoutResult::map)
      .def_readonly("cost", &LayoutResult::cost)
      .def_readonly("iterations", &LayoutResult::iterations)
      .def_readonly("recall", &LayoutResult::recall)
      .def_readonly("weights", &LayoutResult::weights);
}

}  // namespace fastembed::bindings
