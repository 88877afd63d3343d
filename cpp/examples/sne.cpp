// Maps three clusters with SNE while watching its progress, and places new rows on the map.
#include <fastembed/sne.hpp>
#include <iostream>

namespace fe = fastembed;

int main() {
  fe::Matrix<float> all = fe::Random(0).normal_matrix<float>(330, 5);
  for (fe::Index i = 0; i < all.rows(); ++i) all(i, i % 3) += 10;
  const fe::Matrix<float> X = all.topRows(300), fresh = all.bottomRows(30);

  const fe::Context context(2, [](const std::string& stage, double share) {
    std::cout << stage << ": " << int(100 * share) << "%\n";
  });
  const fe::Embedding fit = fe::sne(X, {}, context);
  for (const auto& [stage, seconds] : context.timings()) {
    std::cout << stage << " took " << seconds << " s\n";
  }

  const fe::Matrix<double> placed = fe::place_points(
      fit.map, fe::nearest_neighbors<float>(X, fresh, 15), fe::kSneSimilarity, {5});
  fe::Index at_home = 0;
  for (fe::Index i = 0; i < placed.rows(); ++i) {
    fe::Index nearest = 0;
    (fit.map.rowwise() - placed.row(i)).rowwise().squaredNorm().minCoeff(&nearest);
    at_home += nearest % 3 == i % 3;
  }
  std::cout << at_home << " of " << placed.rows() << " new rows land in their own cluster\n";
  return at_home == placed.rows() ? 0 : 1;
}
