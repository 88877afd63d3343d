// Each search of the index against the exhaustive one.
#include <fastembed/neighbors/search.hpp>

#include "check.hpp"

using namespace fastembed;
using namespace fastembed::detail;

namespace {

constexpr Index kSmall = 1100, kQueries = 40, kListed = 8;

/// Rows near a few directions, which gives cells something to skip.
Matrix<float> structured_rows(Index rows, Index columns) {
  Random random(7);
  return multiply<float>(random.normal_matrix<float>(rows, 4),
                         random.normal_matrix<float>(4, columns), Context()) +
         0.3f * random.normal_matrix<float>(rows, columns);
}

/// The first rows of `found` against the exhaustive search. Few may be left in doubt.
template <class T>
void check_lists(const Neighbors<T>& found, const Points& queries, const Points& points, bool own,
                 double recall) {
  const Matrix<double> all =
      queries.against(points).visit([](const auto& values) -> Matrix<double> {
        return to_matrix(values, false).template cast<double>();
      });
  const Index k = found.indices.cols();
  Index misses = 0, doubts = 0;
  for (Index i = 0; i < all.rows(); ++i) {
    if (std::isnan(found.distances(i, 0)) && ++doubts) continue;
    Vector<double> sorted = all.row(i);
    std::sort(sorted.begin(), sorted.end());
    for (Index r = 0; r < k; ++r) {
      const double distance = all(i, found.indices(i, r));
      CHECK(!own || found.indices(i, r) != i);
      CHECK_AT_MOST(std::abs(found.distances(i, r) - distance), 1e-5 * distance);
      misses += distance > sorted[k - 1 + own] * (1 + 1e-5);
    }
  }
  CHECK_AT_MOST(double(misses) / double(k * all.rows()), 1 - recall);
  CHECK(doubts <= all.rows() / 8);
}

Points rows_of(const Points& points, Index first, Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return points.subset(rows);
}

/// Indexes all but the last rows by make(points), and checks both kinds of search.
template <class Make>
void check_search(const Points& all, double recall, const Make& make) {
  const Points points = rows_of(all, 0, kSmall), queries = rows_of(all, kSmall, kQueries);
  const auto search = make(points);
  const auto own = search.among(kListed, Context(2)),
             found = search.nearest(queries, kListed, Context(2), Strays::kSearchedExactly);
  check_lists(own, rows_of(points, 0, 100), points, true, recall);
  check_lists(found, queries, points, false, recall);
  CHECK(own.indices == search.among(kListed, Context(1)).indices);
  CHECK(found.indices.row(5) ==
        search.nearest(queries.subset({5}), kListed, Context(1), Strays::kSearchedExactly).indices);
}

template <class Approximate>
void check_approximate(const Points& all) {
  check_search(all, 0.98, [](const Points& points) {
    return Approximate(points, kListed, 0.99, 0, Context());
  });
}

}  // namespace

TEST(pivots_serve_any_metric) {
  const Matrix<double> X = structured_rows(kSmall + kQueries, 6).cast<double>();
  check_approximate<PivotSearch<double>>(Points(X, Metric{MetricKind::kChebyshev}));
  // Categories have no means, so their pivots are medoids.
  check_approximate<PivotSearch<double>>(
      Points(Matrix<double>(X.array().round()), Metric{MetricKind::kHamming}));
}

TEST(pivots_serve_a_mixed_table) {
  Matrix<double> X = structured_rows(kSmall + kQueries, 5).cast<double>();
  X.col(3) = X.col(3).array().round();
  X.col(4) = (X.col(4).array() > 0).cast<double>();
  for (Index i = 0; i < X.rows(); i += 9) X(i, i % 4) = NAN;
  std::vector<Feature> features(5);
  features[3].kind = FeatureKind::kMismatch;
  features[4].kind = FeatureKind::kAsymmetric;
  check_approximate<PivotSearch<double>>(Points(X, gower_rule(X, features)));
}

TEST(pivots_serve_presences) {
  const Matrix<double> X = (structured_rows(kSmall + kQueries, 45).array() > 1).cast<double>();
  for (const MetricKind kind : {MetricKind::kJaccard, MetricKind::kHamming})
    check_approximate<PivotSearch<double>>(Points(X, Metric{kind}));
}

TEST(stand_ins_find_the_true_neighbors) {
  const Matrix<double> X = 1e-60 * structured_rows(kSmall + kQueries, 9).cast<double>();
  for (const Metric metric : {Metric{MetricKind::kManhattan}, Metric{MetricKind::kCanberra},
                              Metric{MetricKind::kMinkowski, 1.7}}) {
    check_search(Points(X, metric), 0.98, [](const Points& points) {
      RoughSearch<double> search(points, kListed, 0.99, 0, Context());
      CHECK(search.reaches_recall());
      return search;
    });
  }
}

TEST(streamed_lists_are_the_held_ones_with_their_doubts_settled) {
  Matrix<float> X = structured_rows(kAlwaysExact + 1, 9);
  // Rounding cannot tell these rows apart, and the next lies beyond any measured reach.
  const Matrix<float> tight = 1e-6f * X.topRows(6);
  X.topRows(6) = tight;
  X.row(6) *= 5;
  for (const MetricKind kind : {MetricKind::kManhattan, MetricKind::kChebyshev}) {
    const Context context(2);
    const NeighborIndex index(Points(X, Metric{kind}), 4);
    const Neighbors<float> held = index.among<float>(4, context);
    const auto streamed = collect_lists<float>(X.rows(), 4, [&](const TakeLists<float>& take) {
      return index.stream<float>(4, take, context).value();
    });
    CHECK(streamed.indices == held.indices && streamed.distances == held.distances);
    CHECK(streamed.order == held.order && (held.indices.topRows(6).array() < 6).all());
  }
}

TEST(a_stand_in_finds_the_true_neighbors_of_amounts) {
  const Matrix<double> X = structured_rows(kSmall + kQueries, 9).cast<double>().cwiseAbs();
  check_approximate<RoughSearch<double>>(Points(X, Metric{MetricKind::kBrayCurtis}));
}

TEST(rounded_manhattan_sums_hold_the_farthest_rows) {
  Matrix<float> X = 0.3f * Random(3).normal_matrix<float>(40, 301);
  // Twice each, since the very largest row is left out of the scale.
  X.topRows(2).setConstant(2), X.middleRows(2, 2).setConstant(-2);
  const RoughFrame<float> frame(X, Metric{MetricKind::kManhattan});
  const Matrix<float> rough = to_matrix(frame(X, Context()).among().as<float>(), false, Context());
  for (Index i = 0; i < X.rows(); ++i) {
    const float distance = (X.row(0) - X.row(i)).lpNorm<1>();
    CHECK_AT_MOST(std::abs(rough(0, i) / frame.scale() - distance), 0.01f * distance);
    CHECK(rough(0, i) == rough(i, 0));
  }
}

TEST(a_stand_in_says_where_it_is_too_coarse) {
  Matrix<double> X = structured_rows(600, 9).cast<double>();
  const auto search = [&] {
    return RoughSearch<double>(Points(X, Metric{MetricKind::kManhattan}), 3, 0.99, 0, Context());
  };
  const Matrix<double> tight = 1e-7 * X.topRows(6);
  X.topRows(6) = tight;
  const RoughSearch<double> beside_a_tight_group = search();
  CHECK(!beside_a_tight_group.reaches_recall() ||
        beside_a_tight_group.among(3, Context()).distances.col(0).head(6).array().isNaN().all());
  X(9, 0) = 1e9;
  CHECK(!search().reaches_recall());
}

TEST(sparse_rows_are_searched_exactly) {
  Random random(8);
  SparseMatrix<double> X{kSmall + kQueries, 400, {0}, {}, {}};
  for (Index i = 0; i < X.rows; ++i) {
    // Some rows are empty, and some share a column with too few others.
    for (Index e = 0; e < i % 5; ++e)
      X.add(100 * e + random.below(100), double(1 + random.below(9)));
    X.end_row();
  }
  for (const MetricKind kind : {MetricKind::kCosine, MetricKind::kManhattan, MetricKind::kJaccard})
    check_search(Points(X.view(), Metric{kind}), 1,
                 [](const Points& points) { return SparseSearch<double>(points, Context()); });
}

TEST(rounded_canberra_distances_follow_their_formula) {
  // Wide enough for several partial sums, with zeros, both signs and an odd number of columns.
  Matrix<float> X = 0.1f * Random(3).normal_matrix<float>(37, 301);
  X = (X.array().abs() < 0.02f).select(0, X);
  const Matrix<float> found = to_matrix(RoundedDistances<CanberraCodes>(X, X), false);
  for (Index i = 0; i < X.rows(); ++i) {
    for (Index j = 0; j < X.rows(); j += 5) {
      double sum = 0;
      for (Index c = 0; c < X.cols(); ++c) {
        const double x = X(i, c), y = X(j, c);
        const double gap = x == y ? 0 : x * y > 0 ? std::abs(std::log(x / y)) : 4;
        sum += 1 - square(std::max(1 - gap / 4, 0.0));
      }
      CHECK_AT_MOST(std::abs(found(i, j) - sum), 0.02);
    }
  }
}

TEST(overlaps_count_more_presences_than_a_byte_holds) {
  const Matrix<float> X = (Random(4).normal_matrix<float>(35, 1101).array() > -1.5f).cast<float>();
  const Matrix<float> found =
      to_matrix(MetricDistances<float>(X, X, {MetricKind::kHamming}), false);
  for (Index i = 0; i < X.rows(); ++i) {
    for (Index j = 0; j < X.rows(); ++j)
      CHECK(found(i, j) == (X.row(i) - X.row(j)).cwiseAbs().sum() / float(X.cols()));
  }
}

TEST(byte_products_keep_within_their_margins) {
  constexpr Index kColumns = 203, kWidth = BytePanels::kWidth;
  Matrix<float> X = Matrix<float>::Zero(kWidth, round_up(kColumns, kLanes));
  X.leftCols(kColumns) = Random(9).normal_matrix<float>(kWidth, kColumns);
  // Each row meets itself, which gives the largest sums. These also have the largest bytes.
  X.row(1).head(kColumns).setOnes();
  X.row(2).head(8).setConstant(1e4f);
  X.row(3) = -X.row(2);
  X.row(4).setZero();
  BytePanels panels(1, kColumns);
  Matrix<std::uint8_t> bytes(kTileRows, X.cols());
  const std::uint8_t* rows[kTileRows];
  float steps[kTileRows], margins[kWidth];
  for (Index v = 0; v < kWidth; ++v) margins[v] = panels.set(v, &X(v, 0)).margin;
  for (int r = 0; r < kTileRows; ++r) {
    steps[r] = round_to_bytes(&X(r, 0), X.cols(), &bytes(r, 0)).step;
    rows[r] = &bytes(r, 0);
  }
  Floats products[kTileRows][2];
  panels.multiply(rows, steps, 0, products);
  for (int r = 0; r < kTileRows; ++r) {
    float values[kWidth];
    std::memcpy(values, products[r], sizeof values);
    for (Index v = 0; v < kWidth; ++v)
      CHECK_AT_MOST(std::abs(values[v] + 2 * X.row(r).dot(X.row(v))),
                    2 * (margins[r] + margins[v]));
  }
}

TEST(bytes_find_neighbors_among_tight_groups_and_far_rows) {
  Matrix<float> X = structured_rows(kSmall + kQueries, 37);
  // Bytes cannot tell these apart.
  for (Index i = 1; i < 70; ++i) X.row(i) = X.row(0) + 1e-3f * X.row(i);
  X.row(200) *= 1e4f;
  const Context context;
  const Points points(X.topRows(kSmall)), queries(X.bottomRows(kQueries));
  CellSearch<float> search(X.topRows(kSmall), X.cwiseAbs().maxCoeff(), /*with_bytes=*/true, 0,
                           context);
  search.calibrate(kListed + 1, 0, context);
  const Neighbors<float> found = search.among(kListed, 0.99, context);
  check_lists(found, rows_of(points, 0, 150), points, true, 0.98);
  check_lists(
      search.nearest(X.bottomRows(kQueries), kListed, 0.99, context, Strays::kSearchedExactly),
      queries, points, false, 0.98);
  CHECK(found.indices == search.among(kListed, 0.99, Context(1)).indices);
}

TEST(approximate_neighbors_reach_their_recall) {
  Matrix<float> X = Random(1).normal_matrix<float>(5000, 10);
  for (Index i = 0; i < X.rows(); ++i) X(i, i % 10) += 6;
  const Neighbors<float> found = nearest_neighbors<float>(X, 10);
  Index hits = 0;
  for (Index i = 0; i < 500; ++i) {
    Vector<float> distances = (X.rowwise() - X.row(i)).rowwise().norm();
    std::nth_element(distances.begin(), distances.begin() + 10, distances.end());
    hits += (found.distances.row(i).array() <= distances[10] * 1.00001f).count();
  }
  CHECK_AT_MOST(1 - double(hits) / 5000, 0.015);
}

TEST(a_rare_tight_group_is_found_across_the_borders_of_cells) {
  constexpr Index kRows = 8000, kColumns = 10, kGroup = 40, k = 15;
  for (const int seed : {4, 7}) {
    Random random(seed);
    Matrix<float> X = random.normal_matrix<float>(kRows, kColumns);
    const Matrix<float> centers = random.normal_matrix<float>(2, kColumns);
    for (Index i = 0; i < kRows; ++i) {
      const bool rare = i < 2 * kGroup;
      for (Index j = 0; j < kColumns; ++j)
        X(i, j) = rare ? centers(i / kGroup, j) + 0.3f * X(i, j) : X(i, j) * (1 - 0.07f * float(j));
      X(i, rare ? 0 : i % 3) += 20;
    }
    const Points points(X, Metric{MetricKind::kManhattan});
    check_lists(PivotSearch<float>(points, k, 0.99, 0, Context()).among(k, Context()),
                rows_of(points, 0, 2 * kGroup), points, true, 0.9);
    check_lists(nearest_neighbors<float>(X, k), Points(X.topRows(2 * kGroup)), Points(X), true,
                0.98);
  }
}

TEST(queries_unlike_the_indexed_rows_reach_their_recall) {
  const Matrix<float> distinct = Random(1).normal_matrix<float>(300, 10);
  const Matrix<float> repeated = distinct.replicate(20, 1),
                      plain = Random(2).normal_matrix<float>(5000, 10);
  const Matrix<float> queries = 2 * Random(3).normal_matrix<float>(200, 10);
  SearchOptions exact;
  exact.recall = 1;
  for (const Matrix<float>* X : {&repeated, &plain}) {
    const Matrix<float> found = nearest_neighbors<float>(*X, queries, 15).distances,
                        truth = nearest_neighbors<float>(*X, queries, 15, exact).distances;
    Index misses = 0;
    for (Index i = 0; i < queries.rows(); ++i)
      misses += (found.row(i).array() > truth(i, 14)).count();
    CHECK_AT_MOST(double(misses) / double(found.size()), 0.01);
  }
}

TEST(sketches_find_rows_that_share_a_rare_trait) {
  constexpr Index kRows = 4500, kColumns = 160, kGroup = 8, kRare = 3 * kGroup, k = 10;
  Random random(4);
  Matrix<float> X = multiply<float>(random.normal_matrix<float>(kRows, 6),
                                    random.normal_matrix<float>(6, kColumns), Context());
  X += 0.2f * random.normal_matrix<float>(kRows, kColumns);
  for (Index first = 0; first < kRare; first += kGroup)
    X.middleRows(first, kGroup).rowwise() += 4 * random.normal_matrix<float>(1, kColumns).row(0);
  const Context context;
  const Rows rows{Held<float>(X)};
  const SketchSearch<float> search(rows.dense<float>(), X.cwiseAbs().maxCoeff(), k, 0.99, 0,
                                   context);
  CHECK(search.reaches_recall());
  const Neighbors<float> found = search.among(k, context),
                         again =
                             search.nearest(X.bottomRows(20), 1, context, Strays::kSearchedExactly);
  CHECK(found.recall >= 0.99);
  const Neighbors<float> truth =
      search_exhaustively<float>(Points(X.topRows(kRare)), Points(X), k + 1, context);
  for (Index i = 0; i < kRare; ++i) {
    const auto in_group = [&](const Neighbors<float>& lists) {
      return (lists.indices.row(i).array() / kGroup == i / kGroup).count();
    };
    CHECK(in_group(found) == in_group(truth) - 1);
  }
  for (Index i = 0; i < 20; ++i) CHECK(again.indices(i, 0) == kRows - 20 + i);
}

TEST(a_far_query_changes_no_other_result) {
  const Matrix<float> X = Random(5).normal_matrix<float>(500, 4);
  Matrix<double> queries = Random(6).normal_matrix<double>(9, 4);
  const NeighborIndex index(X, 5);
  const Neighbors<double> alone = index.nearest(queries, 3);
  queries.row(8) *= 1e60;
  const Neighbors<double> beside = index.nearest(queries, 3);
  CHECK(beside.distances.topRows(8) == alone.distances.topRows(8));
  CHECK_AT_MOST(std::abs(beside.distances(8, 0) / queries.row(8).norm() - 1), 1e-12);
}
