// Orthonormal columns from the eigenvectors of a block's Gram matrix (Stathopoulos and Wu 2002).
#pragma once

#include "dense_eigen.hpp"

namespace fastembed::detail {

/// A block whose Gram matrix is V Λ Vᵀ becomes orthonormal when it is multiplied by V Λ^(-1/2).
struct Whitening {
  Vector<double> lengths;  ///< Λ, the squared lengths of the block's directions, longest first.
  Matrix<double> factor;
  /// How many directions are above the floor. The rest come out shorter than 1.
  Index resolved = 0;

  /// The floor is a `share` of the largest of the lengths, but at least `least`.
  Whitening(Matrix<double> gram, double share, double least, const Context& context) {
    const DenseEigen axes(std::move(gram), context);
    lengths = axes.values();
    factor = axes.vectors(lengths.size(), context);
    const double floor = std::max(share * lengths[0], least);
    for (Index j = 0; j < lengths.size(); ++j) {
      factor.col(j) *= floor > 0 ? 1 / std::sqrt(std::max(lengths[j], floor)) : 0;
      resolved += lengths[j] > floor;
    }
  }
};

}  // namespace fastembed::detail
