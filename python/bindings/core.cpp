// Threads, progress, Ctrl-C and the types that every area shares.
#include <pybind11/native_enum.h>

#include <fastembed/core/checksum.hpp>
#include <fastembed/linalg/eigensolver.hpp>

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

Csr make_csr(Contiguous<std::int64_t> offsets, Contiguous<PointId> columns, py::array values,
             Index cols) {
  const Index rows = offsets.size() - 1;
  require(rows >= 0 && offsets.data()[rows] <= std::min(columns.size(), values.size()),
          "The sparse matrix is damaged: its indices do not fit its values. Build it again.");
  require_valid_indices(SparseView<float>{rows, cols, offsets.data(), columns.data(), nullptr});
  return {std::move(offsets), std::move(columns), std::move(values), cols};
}

/// Makes the core's errors those that make(too_large, parts) returns.
void raise_errors_as(py::typing::Callable<py::object(bool, std::vector<MessagePart>)> make) {
  // It is never released, since the interpreter may end before a static object does.
  static py::handle maker;
  maker = make.release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    const auto raise = [](bool too_large, const Message& message) {
      const py::object error = call_python(maker, too_large, message.parts());
      py::set_error(py::type::of(error), error);
    };
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      raise(false, error);
    } catch (const TooLarge& error) {
      raise(true, error);
    } catch (const std::bad_alloc&) {
      raise(true, Message("The memory ran out. Use fewer rows or columns, or set ",
                          Option{"n_landmarks"}, " if the method has it."));
    }
  });
}

void register_errors(py::module_& m) {
  using Kind = MessagePart::Kind;
  py::native_enum<Kind>(m, "PartKind", "enum.Enum")
      .value("text", Kind::kText)
      .value("row", Kind::kRow)
      .value("reference_row", Kind::kReferenceRow)
      .value("column", Kind::kColumn)
      .value("option", Kind::kOption)
      .value("counted_from_zero", Kind::kCountedFromZero)
      .finalize();
  py::class_<MessagePart>(m, "MessagePart")
      .def_readonly("kind", &MessagePart::kind)
      .def_readonly("text", &MessagePart::text)
      .def_readonly("position", &MessagePart::position);
  m.def("raise_errors_as", &raise_errors_as, "make"_a);
}

}  // namespace

void register_core(py::module_& m) {
  register_errors(m);
#ifdef FASTEMBED_PAUSE_BEFORE_FORK
  // libgomp's threads do not exist in a forked child, which would wait for them forever.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
  m.def("default_threads", [] { return thread_count(Context()); });
  m.def("set_default_threads", &set_default_threads, "count"_a);
  m.def("require_row_weights", &require_row_weights, "weights"_a, "rows"_a);
  m.def(
      "require_memory",
      [](double bytes, const std::string& job, const std::string& way_out) {
        require_memory(bytes, Message(job), way_out);
      },
      "size"_a, "job"_a, "way_out"_a);

  py::class_<Context>(m, "Context")
      .def(py::init([](int threads, std::optional<Context::Observer> observer) {
             return make_context(threads, observer.value_or(nullptr));
           }),
           "threads"_a, "observer"_a)
      .def("begin_stage", &Context::begin_stage, "name"_a)
      .def_property_readonly("timings", &Context::timings);

  py::class_<Csr>(m, "Csr").def(py::init(&make_csr), "offsets"_a, "columns"_a, "values"_a,
                                "cols"_a);

  py::class_<EigenOptions>(m, "EigenOptions")
      .def(py::init<>())
      .def_readwrite("tolerance", &EigenOptions::tolerance)
      .def_readwrite("max_iterations", &EigenOptions::max_iterations)
      .def_readwrite("seed", &EigenOptions::seed);

  py::class_<Convergence>(m, "Convergence")
      .def_readonly("iterations", &Convergence::iterations)
      .def_readonly("converged", &Convergence::converged);

  m.def(
      "checksum",
      [](const py::array& cells, const Context& context) {
        require(cells.ndim() == 2 && (cells.itemsize() == 4 || cells.itemsize() == 8),
                "Expected a matrix of 4-byte or 8-byte cells.");
        const auto sum = cells.itemsize() == 4 ? checksum<std::uint32_t> : checksum<std::uint64_t>;
        const auto* first = static_cast<const char*>(cells.data());
        const auto *shape = cells.shape(), *steps = cells.strides();
        return released(
            [&] { return sum(first, shape[0], shape[1], steps[0], steps[1], context); });
      },
      "cells"_a, "context"_a);
  m.def(
      "require_finite",
      [](const Table& X, const std::string& name, const Context& context) {
        with_rows(X, [&](const auto& rows) {
          released([&] { require_finite(rows, name.c_str(), context); });
        });
      },
      "X"_a, "name"_a, "context"_a);
}

}  // namespace fastembed::bindings
