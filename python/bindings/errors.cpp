// The core's errors as Python's.
#include <pybind11/native_enum.h>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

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

}  // namespace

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

}  // namespace fastembed::bindings
