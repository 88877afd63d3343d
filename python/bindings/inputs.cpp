// Sparse matrices, and the checks of any input.
#include <fastembed/core/checksum.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

Csr make_csr(Contiguous<std::int64_t> offsets, Contiguous<PointId> columns, py::array values,
             Index cols) {
  const Index rows = offsets.size() - 1;
  require(rows >= 0 && offsets.data()[rows] <= std::min(columns.size(), values.size()),
          "The sparse matrix is damaged: its indices do not fit its values. Build it again.");
  require_valid_indices(SparseView<float>{rows, cols, offsets.data(), columns.data(), nullptr});
  return {std::move(offsets), std::move(columns), std::move(values), cols};
}

}  // namespace

void register_inputs(py::module_& m) {
  py::class_<Csr>(m, "Csr").def(py::init(&make_csr), "offsets"_a, "columns"_a, "values"_a,
                                "cols"_a);

  m.def("require_row_weights", &require_row_weights, "weights"_a, "rows"_a);
  m.def(
      "require_memory",
      [](double bytes, const std::string& job, const std::string& way_out) {
        require_memory(bytes, Message(job), way_out);
      },
      "size"_a, "job"_a, "way_out"_a);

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
