// The forces of t-SNE and SNE against finite differences and against plain sums over all pairs.
#include <fastembed/sne.hpp>
#include <fastembed/tsne.hpp>

#include "check.hpp"

using namespace fastembed;
using namespace fastembed::detail;

namespace {

Matrix<float> clusters(Index rows) {
  Matrix<float> X = Random(1).normal_matrix<float>(rows, 10);
  for (Index i = 0; i < rows; ++i) X(i, i % 10) += 6;
  return X;
}

/// Enough rows that both methods use their meshes.
const Matrix<float>& meshed_rows() {
  static const Matrix<float> X = clusters(2100);
  return X;
}

template <class Options>
Options briefly(Index dimensions, int steps) {
  Options options;
  options.n_components = dimensions, options.perplexities = {10}, options.max_iter = steps;
  return options;
}

/// Σⱼ -K′(sᵢⱼ) (yᵢ - yⱼ) for each axis, and then Σⱼ K(sᵢⱼ), where K(s) = 1 / (1 + s).
Matrix<double> plain_field(const Layout& y) {
  const Index n = y.cols(), axes = y.rows();
  Matrix<double> field = Matrix<double>::Zero(axes + 1, n);
  const float* at = y.data();
  double* sums = field.data();
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      double s = 0;
      for (Index a = 0; a < axes; ++a) s += square(double(at[a * n + i]) - at[a * n + j]);
      for (Index a = 0; a < axes; ++a)
        sums[a * n + i] += (at[a * n + i] - at[a * n + j]) / square(1 + s);
      sums[axes * n + i] += (i != j) / (1 + s);
    }
  }
  return field;
}

double force_error(const Layout& y, const Matrix<double>& exact, float spacing) {
  const Context context;
  Field field(Similarity{}, 0);
  Layout meshed;
  field.set_sources(y, nullptr, spacing, context);
  field.at_sources(meshed, context);
  CHECK_AT_MOST(std::abs(meshed.bottomRows(1).sum() / exact.bottomRows(1).sum() - 1), 0.01);
  return check::relative_error(meshed.topRows(y.rows()), exact.topRows(y.rows()));
}

}  // namespace

/// The gradient per unit of weight, against central differences of the cost's terms that vary.
template <class Repulsion>
void check_exact_gradient(Similarity similarity, double total, bool weighted) {
  const Context context;
  const Index n = 37;
  Random random(3);
  Vector<double> w = Vector<double>::Ones(round_up(n, kLanes));
  if (weighted) w.head(n) = relative_weights(random.normal_matrix<double>(n, 1).array().exp());
  Matrix<double> rows = random.normal_matrix<double>(n, n).cwiseAbs();
  rows.diagonal().setZero();
  for (Index i = 0; i < n; ++i) rows.row(i) *= w[i] / rows.row(i).sum();
  Matrix<double> P = Matrix<double>::Zero(n, w.size());
  P.leftCols(n) = (rows + rows.transpose()) / (2 * n);
  const auto cost = [&](const Matrix<double>& y) {
    return Repulsion::exact_log_normalizer(w, y, similarity, context) -
           total * exact_log_similarity(P, y, similarity, context);
  };
  for (const Index axes : {1, 2, 5}) {
    const Matrix<double> y = random.normal_matrix<double>(axes, n);
    Matrix<double> gradient(axes, n), differences(axes, n);
    Repulsion::exact_gradient(P, w, y, similarity, 1.0, gradient, context);
    gradient = 4 * total * gradient * w.head(n).asDiagonal();
    for (Index e = 0; e < y.size(); ++e) {
      Matrix<double> above = y, below = y;
      above.data()[e] += 1e-5;
      below.data()[e] -= 1e-5;
      differences.data()[e] = (cost(above) - cost(below)) / 2e-5;
    }
    CHECK_AT_MOST(check::relative_error(gradient, differences), 1e-6);
  }
}

TEST(exact_gradients_match_finite_differences) {
  for (const bool weighted : {false, true}) {
    check_exact_gradient<JointRepulsion>({1}, 1, weighted);
    check_exact_gradient<JointRepulsion>({0.5}, 1, weighted);
    check_exact_gradient<ConditionalRepulsion>(kSneSimilarity, 37, weighted);
  }
}

TEST(mesh_force_is_near_the_exact_one_on_a_finished_map) {
  for (const Index axes : {1, 2, 3}) {
    const Layout y =
        tsne(meshed_rows(), briefly<TsneOptions>(axes, 280)).map.transpose().cast<float>();
    const Schedule schedule(y.cols(), {}, {});
    CHECK_AT_MOST(force_error(y, plain_field(y), schedule[schedule.length() - 1].spacing), 0.03);
  }
}

TEST(mesh_force_converges_as_the_mesh_is_refined) {
  // Small enough that every one of these spacings is affordable without a near field.
  const Layout y = 7.2f * Random(4).uniform_matrix(2, 2100).cast<float>();
  const Matrix<double> exact = plain_field(y);
  double previous = 0.03;
  for (const float spacing : {0.5f, 0.3f, 0.15f}) {
    const double error = force_error(y, exact, spacing);
    CHECK_AT_MOST(error, previous);
    previous = error / 4;
  }
}

TEST(far_points_leave_the_mesh_force_accurate) {
  Layout y = 5 * Random(5).normal_matrix<float>(2, 1500);
  y(0, 7) = 1e5f, y(1, 900) = -300;
  CHECK_AT_MOST(force_error(y, plain_field(y), 0.5f), 0.03);
}

/// The fast gradient and cost against the exact ones, for the same affinities.
template <class Repulsion>
void check_fast_descent(Similarity similarity, Normalized normalized, const Matrix<double>& map) {
  const Context context;
  auto options = briefly<TsneOptions>(map.cols(), 30);
  for (const bool weighted : {false, true}) {
    if (weighted)
      options.weights = (0.5 * Random(6).normal_matrix<double>(map.rows(), 1)).array().exp();
    const Affinities P =
        affinities_to_lay_out(meshed_rows(), normalized, similarity, options, context);
    Affinities dense = P;
    make_dense(dense);
    Layout y = take_points(map.transpose().cast<float>(), P.graph.order, context);
    y.col(5).array() += 40;  // Its normaliser underflows in SNE.
    Step step;
    step.spacing = 0.4f;
    KlDescent<Repulsion> fast(P, similarity, options, context),
        exact(dense, similarity, options, context);
    CHECK_AT_MOST(check::relative_error(fast.gradient(y, step), exact.gradient(y, step)), 0.03);
    CHECK_AT_MOST(std::abs(fast.cost(y) / exact.cost(y) - 1), 1e-3);
  }
}

TEST(packed_lists_give_the_plain_affinities) {
  // Copies and multiples of a row coincide under the cosine metric, and so make a heavy point.
  Matrix<float> X = clusters(1100);
  for (Index i = 1; i < 20; ++i) X.row(50 * i) = float(1 + i % 3) * X.row(0);
  const auto options = briefly<TsneOptions>(2, 1);
  // The first search hands over its lists as it finds them, and the second holds them all.
  for (const auto& [kind, normalized] : {std::pair(MetricKind::kCosine, Normalized::kOverPairs),
                                         std::pair(MetricKind::kChebyshev, Normalized::kByRow)}) {
    const Points points(X, Metric{kind});
    Affinities plain = joint_affinities(points, normalized, options, Context());
    const Affinities packed = packed_affinities<float>(points, normalized, {}, options, Context(2));
    CHECK(packed.graph.order == plain.graph.order);
    CHECK(packed.distinct.weights == plain.distinct.weights && packed.sigmas == plain.sigmas);
    CHECK_AT_MOST(std::abs(packed.entropy / plain.entropy - 1), 1e-5);
    make_dense(plain);
    Matrix<float> unpacked = Matrix<float>::Zero(plain.dense.rows(), plain.dense.cols());
    for (Index i = 0; i < packed.size(); ++i)
      packed.edges.for_each_edge(
          i, [&](Index j, float p) { unpacked(i, j) += packed.weights[i] * p; });
    CHECK_AT_MOST(check::relative_error(unpacked, plain.dense), 1e-5);
  }
}

TEST(fast_gradients_and_costs_are_near_the_exact_ones) {
  for (const Index axes : {2, 3}) {
    // Stopped early, since at a minimum the gradient is only what its two terms fail to cancel.
    const Matrix<double> map = sne(meshed_rows(), briefly<SneOptions>(axes, 30)).map;
    check_fast_descent<ConditionalRepulsion>(kSneSimilarity, Normalized::kByRow, map);
    check_fast_descent<JointRepulsion>({}, Normalized::kOverPairs, map);

    Layout y = map.transpose().cast<float>();
    y.col(5).array() += 40;
    const Layout field = ConditionalField(nullptr).outgoing(y, 0.6f, Context());
    for (Index i = 0; i < y.cols(); ++i) {
      Vector<double> s =
          (y.colwise() - y.col(i)).colwise().squaredNorm().transpose().cast<double>();
      s[i] = 1e9;
      const double nearest = s.minCoeff();
      const double log_normalizer = std::log((nearest - s.array()).exp().sum()) - nearest;
      CHECK_AT_MOST(std::abs(std::expm1(field(axes, i) - log_normalizer)), 0.03);
    }
  }
}

TEST(a_model_outlives_its_rows_and_places_new_ones_among_their_own) {
  const Matrix<float> all = clusters(2200), fresh = all.bottomRows(100);
  const Embedding fit = tsne(Matrix<float>(all.topRows(2100)), briefly<TsneOptions>(2, 200));
  const Matrix<double> placed = transform(fit.model, fresh);
  Index at_home = 0;
  for (Index i = 0; i < placed.rows(); ++i) {
    Index nearest = 0;
    (fit.map.rowwise() - placed.row(i)).rowwise().squaredNorm().minCoeff(&nearest);
    at_home += nearest % 10 == i % 10;
  }
  CHECK(at_home >= 98);
  CHECK(transform(fit.model, fresh.topRows(1)) == placed.topRows(1));
  CHECK(transform(fit.model, all.topRows(7)) == fit.map.topRows(7));
}

TEST(a_point_with_one_affinity_is_placed_beside_its_neighbor) {
  const Matrix<double> map = 100 * Random(1).uniform_matrix(30, 2);
  const SparseMatrix<double> affinities{2, 30, {0, 1, 2}, {7, 21}, {1, 5}};
  const Matrix<double> placed = place_points(map, affinities.view(), kSneSimilarity);
  for (const Index i : {0, 1}) {
    Index nearest = 0;
    (map.rowwise() - placed.row(i)).rowwise().squaredNorm().minCoeff(&nearest);
    CHECK(nearest == affinities.columns[i]);
  }
}

TEST(copies_of_a_row_are_its_weight) {
  const Matrix<float> distinct = clusters(200);
  Matrix<float> repeated(300, distinct.cols());
  repeated << distinct, distinct.topRows(50), distinct.topRows(50);
  auto options = briefly<TsneOptions>(2, 30);
  const Matrix<double> map = tsne(repeated, options).map;
  options.weights.setOnes(200);
  options.weights.head(50).setConstant(3);
  CHECK(tsne(distinct, options).map == map.topRows(200));
  CHECK(map.bottomRows(50) == map.topRows(50));
}

TEST(maps_are_identical_at_any_thread_count) {
  const auto options = briefly<TsneOptions>(2, 30);
  const Matrix<double> map = tsne(meshed_rows(), options, Context(1)).map;
  for (const int threads : {2, 5}) CHECK(tsne(meshed_rows(), options, Context(threads)).map == map);
}
