// Recovers points from dissimilarities of which only the order is right, and one is missing.
#include <fastembed/mds.hpp>
#include <fastembed/quality.hpp>
#include <iostream>

namespace fe = fastembed;

int main() {
  const fe::Matrix<double> truth = fe::Random(0).normal_matrix<double>(60, 2);
  fe::Matrix<double> D = fe::to_matrix(fe::MetricDistances<double>(truth, truth), true).cwiseAbs2();
  D(0, 1) = D(1, 0) = NAN;

  fe::Expect expect;
  expect.missing_allowed = true;
  const fe::Precomputed<double> dissimilarities(D, expect);
  const fe::KnownPairs pairs(dissimilarities);
  fe::MdsOptions options;
  options.criterion.level = fe::Level::kOrdinal;
  const fe::MdsResult fit = fe::mds(pairs, options);

  const double disparity = fe::procrustes(truth, fit.map).disparity;
  std::cout << "Stress-1 " << fit.score.stress1 << " as ranks, and "
            << fe::score_stress(pairs, fit.map).stress1 << " as lengths; Procrustes disparity "
            << disparity << '\n';
  return disparity < 1e-3 ? 0 : 1;
}
