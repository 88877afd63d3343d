// Maps ten clusters with t-SNE, and scores the map.
#include <fastembed/quality.hpp>
#include <fastembed/tsne.hpp>
#include <iostream>

namespace fe = fastembed;

int main() {
  fe::Matrix<float> X = fe::Random(0).normal_matrix<float>(2000, 10);
  for (fe::Index i = 0; i < X.rows(); ++i) X(i, i % 10) += 10;

  fe::TsneOptions options;
  options.perplexities = {20};
  const fe::Embedding fit = fe::tsne(X, options);

  const double trust = fe::trustworthiness(fe::MetricDistances<float>(X, X),
                                           fe::MetricDistances<double>(fit.map, fit.map));
  std::cout << "KL divergence " << fit.cost << ", trustworthiness " << trust << '\n';
  return trust > 0.97 ? 0 : 1;
}
