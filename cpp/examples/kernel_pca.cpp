// Separates two concentric rings with kernel PCA, and factors a Gram matrix.
#include <fastembed/gram.hpp>
#include <fastembed/kernel_pca.hpp>
#include <iostream>

namespace fe = fastembed;

int main() {
  constexpr fe::Index kPerRing = 100;
  fe::Matrix<double> X(2 * kPerRing, 2);
  for (fe::Index i = 0; i < X.rows(); ++i) {
    const double radius = i < kPerRing ? 0.3 : 1, angle = 2 * fe::kPi * double(i) / kPerRing;
    X.row(i) << radius * std::cos(angle), radius * std::sin(angle);
  }

  const fe::Kernel rbf{fe::KernelKind::kRbf, /*gamma=*/2};
  fe::KernelPcaOptions options;
  options.n_components = 2;
  const auto fit = fe::kernel_pca(fe::KernelValues<double>(X, X, rbf), options);
  const auto axis = fit.map.col(0);
  const bool separated = (axis.head(kPerRing).array() * axis.tail(kPerRing).array() < 0).all();
  std::cout << "The first axis has the rings at " << axis[0] << " and " << axis[kPerRing] << '\n';

  const fe::Matrix<double> gram = X * X.transpose();
  const fe::Precomputed<double> products(gram, fe::kInnerProducts);
  const fe::Matrix<double> points = fe::factor_gram(products).points;
  std::cout << "The Gram matrix has rank " << points.cols() << " and largest eigenvalue "
            << fe::top_eigenpairs(products, 1).values[0] << '\n';
  return separated && gram.isApprox(points * points.transpose(), 1e-9) ? 0 : 1;
}
