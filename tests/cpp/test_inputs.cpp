// What a C++ caller may pass, and the mistakes that it is told about.
#include <fastembed/core/random.hpp>
#include <fastembed/pairwise/kernels.hpp>
#include <fastembed/pairwise/points.hpp>
#include <fastembed/pairwise/precomputed.hpp>
#include <fastembed/sne/joint_affinities.hpp>
#include <filesystem>
#include <random>

#include "check.hpp"

using namespace fastembed;
using namespace fastembed::detail;

TEST(pairwise_values_outlive_copies_of_their_input) {
  const Matrix<double> X = Random(1).normal_matrix<double>(20, 3);
  const Eigen::MatrixXd by_column = X;
  const Matrix<double> D = to_matrix(MetricDistances<double>(X, X), true);
  const MetricDistances<double> of_columns(by_column, by_column), of_expression(2 * X, 2 * X);
  const KernelValues<double> kernel(by_column, by_column);
  const Precomputed<double> of_temporary(Eigen::MatrixXd(3 * D));
  CHECK(to_matrix(of_columns, true) == D);
  CHECK(to_matrix(of_expression, true) == 2 * D);
  CHECK(to_matrix(kernel, true) == to_matrix(KernelValues<double>(X, X), true));
  CHECK(to_matrix(of_temporary, true) == 3 * D);
}

TEST(calibration_refuses_bad_distances_and_perplexities) {
  Matrix<double> distances = Random(2).normal_matrix<double>(3, 9).cwiseAbs();
  CHECK_THROWS("one perplexity", calibrate_perplexity<double>(distances, {}));
  CHECK_THROWS("at least 1", calibrate_perplexity<double>(distances, {0.5}));
  distances(2, 4) = std::nan("");
  CHECK_THROWS("Row 2", calibrate_perplexity<double>(distances, {3}));
}

static Affinities affinities_of(const SparseMatrix<double>& weights) {
  return joint_affinities(AffinityWeights{weights.view()}, Normalized::kOverPairs,
                          EmbeddingOptions(), Context());
}

TEST(sparse_columns_counted_from_1_are_refused) {
  const SparseMatrix<double> weights{2, 2, {0, 1, 2}, {2, 1}, {1, 1}};
  CHECK_THROWS("count from 0", affinities_of(weights));
}

TEST(affinities_that_underflow_leave_no_edge) {
  const SparseMatrix<double> weights{3, 3, {0, 1, 2, 3}, {1, 0, 0}, {1, 1, 1e-60}};
  const Graph graph = affinities_of(weights).graph;
  CHECK(graph.lengths[0] + graph.lengths[1] + graph.lengths[2] == 2);
}

TEST(directed_distances_keep_their_rows) {
  const Matrix<double> X = Random(3).normal_matrix<double>(20, 3);
  Eigen::MatrixXd D = to_matrix(MetricDistances<double>(X, X), true);
  D.row(4) *= 2;
  CHECK_THROWS("symmetric", Precomputed<double>(D, Expect()));
  CHECK(to_matrix(Precomputed<double>(D, kDirectedDistances), false) == D);
  D(19, 2) = -1;
  CHECK_THROWS("row 19, column 2", Precomputed<double>(D, kDirectedDistances));
}

TEST(the_lowest_limit_of_nested_control_groups_counts) {
  namespace fs = std::filesystem;
  const fs::path root =
      fs::temp_directory_path() / ("fastembed-" + std::to_string(std::random_device()()));
  const auto write = [&](const char* path, const char* text) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  CHECK(std::isinf(cgroup_memory_limit(root.string())));
  write("proc/self/cgroup", "0::/slurm/job/step\n");
  write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job/memory.max", "3000\n");
  write("sys/fs/cgroup/slurm/memory.max", "9000\n");
  write("sys/fs/cgroup/slurm/other/memory.max", "10\n");
  CHECK(cgroup_memory_limit(root.string()) == 3000);
  // Version 1, in a container that sees its own group as the root.
  write("proc/self/cgroup", "5:cpu,cpuacct:/slurm/other\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  CHECK(cgroup_memory_limit(root.string()) == 2000);
  fs::remove_all(root);
}

TEST(a_sparse_row_may_not_list_a_column_twice) {
  const std::int64_t offsets[] = {0, 1, 4};
  const PointId columns[] = {1, 7, 0, 7};
  const double values[] = {1, 1, 1, 1};
  const SparseView<double> X{2, 1000, offsets, columns, values};
  CHECK_THROWS("Row 1 of the sparse matrix lists column 7 twice", Points(X).among());
}
