// The principal axes of a centred matrix, from its Gram matrix.
#pragma once

#include "centered.hpp"
#include "rank.hpp"

namespace fastembed::detail {

struct PrincipalAxes {
  Vector<double> values;  ///< Eigenvalues of ZᵀZ, in descending order.
  Matrix<double> vectors;
  Convergence convergence;
  Matrix<double> gram;  ///< Empty unless it was formed.
};

/// At most `count` axes, and no more than it takes for their values to exceed `enough`.
struct AxesWanted {
  Index count;
  double enough = kInfinity<double>;
};

/// solve(k) gives the top k pairs, and is called with a growing k until there are enough.
template <class Solve>
PrincipalAxes solve_until_enough(AxesWanted wanted, const Solve& solve) {
  Index count = std::isfinite(wanted.enough) ? std::min<Index>(wanted.count, 32) : wanted.count;
  for (;; count = std::min(wanted.count, 3 * count)) {
    const auto pairs = solve(count);
    const Index kept = count_reaching(pairs.values, wanted.enough);
    if (kept < count || count == wanted.count) {
      return {pairs.values.head(kept),
              pairs.vectors.leftCols(kept).template cast<double>(),
              pairs.convergence,
              {}};
    }
  }
}

inline PrincipalAxes axes_of_gram(Matrix<double> gram, AxesWanted wanted,
                                  const EigenOptions& options, const Context& context) {
  PrincipalAxes axes;
  if (dense_is_cheaper(gram.rows(), wanted.count)) {
    const DenseEigen solver(gram, context);
    const Index kept = count_reaching(solver.values().head(wanted.count), wanted.enough);
    axes.values = solver.values().head(kept);
    axes.vectors = solver.vectors(kept, context);
  } else {
    axes = solve_until_enough(wanted, [&](Index count) {
      return top_eigenpairs(matrix_operator<double>(gram, context), count, options, context);
    });
  }
  axes.gram = std::move(gram);
  return axes;
}

/// Eigenvectors of the smaller Gram matrix, in one pass at the precision T.
template <class T>
PrincipalAxes gram_axes(const Centered<T>& Z, AxesWanted wanted, const EigenOptions& options,
                        const Context& context) {
  if (Z.gram_is_cheaper(std::isfinite(wanted.enough) ? 32 : wanted.count)) {
    return axes_of_gram(Z.gram(), wanted, options, context);
  }
  return solve_until_enough(wanted, [&](Index count) {
    return top_eigenpairs(Z.gram_operator(), count, options, context);
  });
}

/// Turns eigenvectors of ZZᵀ into those of ZᵀZ.
template <class T>
void to_column_space(PrincipalAxes& axes, const Centered<T>& Z) {
  if (!Z.wide()) return;
  axes.gram.resize(0, 0);
  Matrix<double> rows =
      Z.transposed_times(axes.vectors.cast<T>()).transpose().template cast<double>();
  for (Index k = 0; k < rows.rows(); ++k) {
    // Rounding tilts a small axis towards the large ones.
    Index large = 0;
    while (large < k && axes.values[k] < 1e-3 * axes.values[large]) ++large;
    gram_schmidt_pass(rows.row(k), large, [&](Index j) { return rows.row(j); });
    rows.row(k).normalize();
  }
  axes.vectors = rows.transpose();
}

}  // namespace fastembed::detail
