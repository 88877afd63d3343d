// Threads, progress and Ctrl-C.
#include "convert.hpp"

#ifdef FASTEMBED_PAUSE_BEFORE_FORK
#include <pthread.h>
#endif

namespace fastembed::bindings {
namespace {

Context make_context(int threads, Context::Observer observer) {
  return Context(threads, [observer = std::move(observer)](const std::string& stage, double share) {
    const Locked locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (observer) observer(stage, share);
  });
}

}  // namespace

void register_threads(py::module_& m) {
#ifdef FASTEMBED_PAUSE_BEFORE_FORK
  // libgomp's threads do not exist in a forked child, which would wait for them forever.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
  m.def("default_threads", [] { return thread_count(Context()); });
  m.def("set_default_threads", &set_default_threads, "count"_a);

  py::class_<Context>(m, "Context")
      .def(py::init([](int threads, std::optional<Context::Observer> observer) {
             return make_context(threads, observer.value_or(nullptr));
           }),
           "threads"_a, "observer"_a)
      .def("begin_stage", &Context::begin_stage, "name"_a)
      .def_property_readonly("timings", &Context::timings);
}

}  // namespace fastembed::bindings
