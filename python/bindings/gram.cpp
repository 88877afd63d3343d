// Functions of a symmetric matrix: its eigenpairs, its factor and its double centring.
#include <fastembed/gram.hpp>

#include "convert.hpp"

namespace fastembed::bindings {
namespace {

template <class T>
std::tuple<Vector<double>, py::array, Convergence> to_tuple(Eigenpairs<T> pairs) {
  return {std::move(pairs.values), to_array(std::move(pairs.vectors)), pairs.convergence};
}

}  // namespace

void register_gram(py::module_& m) {
  py::class_<EigenOptions>(m, "EigenOptions")
      .def(py::init<>())
      .def_readwrite("tolerance", &EigenOptions::tolerance)
      .def_readwrite("max_iterations", &EigenOptions::max_iterations)
      .def_readwrite("seed", &EigenOptions::seed);

  py::class_<Convergence>(m, "Convergence")
      .def_readonly("iterations", &Convergence::iterations)
      .def_readonly("converged", &Convergence::converged);

  m.def(
      "top_eigenpairs",
      [](const PairwiseRef& A, Index count, const EigenOptions& options, const Context& context) {
        return A.visit([&](const auto& values) {
          return to_tuple(
              released([&] { return top_eigenpairs(values, count, options, context); }));
        });
      },
      "A"_a, "count"_a, "options"_a, "context"_a);

  m.def(
      "top_eigenpairs_of_sparse",
      [](const Csr& A, Index count, const EigenOptions& options, const Context& context) {
        return to_tuple(released([&, view = A.view<double>()] {
          return top_eigenpairs(view, count, options, context);
        }));
      },
      "A"_a, "count"_a, "options"_a, "context"_a);

  m.def(
      "top_eigenpairs_of_operator",
      [](Index size, std::function<Matrix<double>(Matrix<double>)> apply, Index count,
         const EigenOptions& options, const Context& context) {
        const Operator<double> A{size, [&](const Matrix<double>& block) {
                                   Matrix<double> product = apply(block);
                                   require(product.rows() == size && product.cols() == block.cols(),
                                           "The operator's product has the wrong shape.");
                                   require_finite<double>(product, "The operator's product",
                                                          context);
                                   return product;
                                 }};
        auto pairs = released([&] { return top_eigenpairs(A, count, options, context); });
        fix_signs(pairs.vectors);
        return to_tuple(std::move(pairs));
      },
      "size"_a, "apply"_a, "count"_a, "options"_a, "context"_a);

  m.def(
      "factor_gram",
      [](const PairwiseRef& M, std::optional<Index> count, const Context& context) {
        return M.visit([&](const auto& values) {
          auto factor = released([&] { return factor_gram(values, count, {}, context); });
          return std::pair(to_array(std::move(factor.points)), factor.convergence);
        });
      },
      "M"_a, "n_components"_a, "context"_a);

  m.def(
      "double_center",
      [](const PairwiseRef& D, const Context& context) {
        return D.visit([&](const auto& values) {
          return to_array(
              released([&] { return double_center(to_matrix(values, true, context), context); }));
        });
      },
      "D"_a, "context"_a);
}

}  // namespace fastembed::bindings
