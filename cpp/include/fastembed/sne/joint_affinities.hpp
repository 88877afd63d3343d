// How each kind of input becomes affinities.
#pragma once

#include "../graph/given_affinities.hpp"
#include "affinities.hpp"
#include "options.hpp"
#include "perplexity.hpp"

namespace fastembed::detail {

/// SNE's attraction grows with distance, so light edges still shape its map. It takes 5 times the
/// perplexity, and up to 15 times where the rows are few enough to afford it.
inline Index neighbors_to_fit(Normalized normalized, const std::vector<double>& perplexities,
                              Index available) {
  const Index usual = neighbors_for(perplexities, available);
  if (normalized == Normalized::kOverPairs) return usual;
  constexpr Index kAffordableEdges = 2'500'000;
  return std::min(available, std::clamp(kAffordableEdges / std::max<Index>(1, available),
                                        usual * 5 / 3, usual * 5));
}

/// k neighbours reach a perplexity of k only by ignoring their distances. So it is lowered where a
/// graph lists too few of them, or where most of the `rows` are copies.
inline std::vector<double> reachable(std::vector<double> perplexities, Index neighbors,
                                     Index points, Index rows) {
  for (double& perplexity : perplexities) {
    const bool few_points = perplexity >= double(points) || 2 * points <= rows;
    if (neighbors < neighbors_for({perplexity}, (few_points ? rows : points) - 1))
      perplexity = std::max(1.0, double(neighbors) / 3);
  }
  return perplexities;
}

/// -Σ x log x over the cells of a matrix.
template <class T>
double entropy_of(const Matrix<T>& cells, const Context& context) {
  return -parallel_sum(context, cells.size(), 4096, [&](Index begin, Index end) {
    return negative_entropy(cells.data() + begin, end - begin);
  });
}

/// Turns point i's distances into p(j|i). Entry e is to point ids[e], or to e if `ids` is null.
template <class T>
void weigh_row(Index i, T* row, const PointId* ids, Index width,
               const std::optional<LocalWeights>& local, RowCalibrator<T>& calibrator,
               Affinities& P) {
  Eigen::Map<Vector<T>> values(row, width);
  Vector<T> sigmas = Vector<T>::Zero(P.sigmas.cols());
  for (Index e = 0; local && e < width; ++e)
    calibrator.multiplicities()[e] = T(local->multiplicity(i, ids ? ids[e] : e));
  if (values.minCoeff() < kInfinity<T>) {
    calibrator.calibrate(row, P.perplexities, sigmas.data());
  } else {
    values.setZero();
  }
  P.sigmas.row(i) = sigmas.transpose().template cast<double>();
}

/// Sets the graph from each point's neighbours. Returns the entropy of the rows if that is wanted.
template <class T>
double affinities_of_neighbors(Neighborhoods<T>& near, Normalized normalized, Affinities& P,
                               const Context& context) {
  Matrix<T>& p = near.neighbors.distances;
  const Matrix<PointId>& ids = near.neighbors.indices;
  parallel_for(
      context, p.rows(), chunk_for(4 * p.cols()), [&] { return RowCalibrator<T>(p.cols()); },
      [&](Index begin, Index end, RowCalibrator<T>& calibrator) {
        for (Index i = begin; i < end; ++i) {
          weigh_row(i, &p(i, 0), &ids(i, 0), p.cols(), near.local_weights, calibrator, P);
          if (near.local_weights) p.row(i) *= T(P.distinct.weights[i]);
        }
      });
  P.graph = symmetrize(near.neighbors, 0.5 / double(p.rows()), context);
  return normalized == Normalized::kByRow ? entropy_of(p, context) : 0;
}

/// Sets the dense matrix from all distances, and returns the entropy of the rows.
template <class T>
double affinities_of_all_pairs(const Pairwise<T>& distances,
                               const std::optional<LocalWeights>& local, Affinities& P,
                               const Context& context) {
  const Index n = distances.rows;
  Matrix<float>& p = P.dense = large_matrix<float>(n, round_up(n, kLanes));
  p.rightCols(p.cols() - n).setZero();
  parallel_for(
      context, n, kTileAlignment, [&] { return RowCalibrator<T>(n); },
      [&](Index begin, Index end, RowCalibrator<T>& calibrator) {
        Matrix<T> rows(end - begin, n);
        fill_rows<T>(distances, begin, rows, context);
        require_finite_tile<T>(rows, begin, 0);
        rows = rows.cwiseMax(0);  // A checked matrix may still be negative by rounding.
        for (Index i = begin; i < end; ++i) {
          rows(i - begin, i) = kInfinity<T>;
          weigh_row(i, &rows(i - begin, 0), nullptr, n, local, calibrator, P);
          if (local) rows.row(i - begin) *= T(P.distinct.weights[i]);
        }
        p.block(begin, 0, end - begin, n) = rows.template cast<float>();
      });
  const double entropy = entropy_of(p, context);
  parallel_for(context, n, chunk_for(n), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      for (Index j = 0; j < i; ++j) p(i, j) = p(j, i) = (p(i, j) + p(j, i)) / float(2 * n);
    }
  });
  P.graph.order.resize(n);
  std::iota(P.graph.order.begin(), P.graph.order.end(), 0);
  return entropy;
}

/// Sets the graph from the caller's own affinities, which need be neither symmetric nor normalised,
/// and returns the entropy of the rows.
inline double affinities_as_given(const SparseView<double>& given, Normalized normalized,
                                  Affinities& P, const Context& context) {
  const double unit = unit_scale<double>(require_affinities(given, context));
  const auto weight = [&](Index i) {
    return P.distinct.weights.size() ? P.distinct.weights[i] : 1;
  };
  Matrix<double> values(given.offsets[given.rows], 1);
  for (Index i = 0; i < given.rows; ++i) {
    auto row = values.middleRows(given.offsets[i], given.offsets[i + 1] - given.offsets[i]);
    for (Index e = given.offsets[i]; e < given.offsets[i + 1]; ++e) {
      const Index j = given.columns[e];
      values(e) = j == i ? 0 : unit * given.values[e] * weight(j);
    }
    // Each row keeps its total among its neighbours, or for SNE gets a total of 1.
    double total = 0;
    for (Index e = given.offsets[i]; e < given.offsets[i + 1]; ++e)
      total += values(e) / weight(given.columns[e]);
    if (normalized == Normalized::kByRow) {
      require(total > 0, "Row ", Row{i},
              " has no affinity to another row. Give it some, or remove it.");
      total = 1;
    }
    if (row.sum() > 0) row *= weight(i) * total / row.sum();
  }
  P.graph =
      symmetrize<double>({given.rows, given.cols, given.offsets, given.columns, values.data()},
                         0.5 / values.sum(), {}, context);
  return entropy_of(values, context);
}

/// Sets the points' weights in the graph's order, as the objectives read them.
inline void set_weights(Affinities& P, Normalized normalized) {
  const Index n = P.size();
  const Graph& graph = P.graph;
  const Distinct& distinct = P.distinct;
  const bool by_row = normalized == Normalized::kByRow, weighted = distinct.weights.size() > 0;
  P.total = by_row ? double(n) : 1;
  if (weighted) P.cost_weights = P.weights.setOnes(round_up(n, kLanes));
  for (Index i = 0; weighted && i < n; ++i)
    P.cost_weights[i] = P.weights[i] = float(distinct.weights[graph.order[i]]);
  // t-SNE's cost is that of the map of all rows, in which every copy counts.
  const double mean = distinct.copies.mean_weight();
  for (Index i = 0; !by_row && i < n; ++i) {
    const double copies = distinct.copies.weights[graph.order[i]];
    if (weighted) P.cost_weights[i] = float(std::max(copies / mean, kLightestWeight));
    P.copy_pairs += copies / mean * (std::max(0.0, copies - 1) / mean);
  }
}

/// The part of the cost's constant that comes from some rows of the graph, from `first` on.
inline double entropy_of_edges(const Affinities& P, Normalized normalized, const Graph& rows,
                               Index first, const Context& context) {
  return parallel_sum(context, rows.size(), 512, [&](Index begin, Index end) {
    double sum = 0;
    for (Index i = begin; i < end; ++i) {
      const float* row = P.exact() ? &P.dense(i, 0) : rows.values_of(i);
      const Index length = P.exact() ? P.size() : rows.lengths[i];
      if (normalized == Normalized::kOverPairs) sum -= negative_entropy(row, length);
      // Each q has the weights of its points as factors.
      if (P.distinct.weights.size())
        sum += 2 * P.total * Eigen::Map<const Vector<float>>(row, length).sum() *
               std::log(P.cost_weights[first + i]);
    }
    return sum;
  });
}

/// How many rows the perplexity is measured against, and the neighbours that each point needs.
struct NeighborCounts {
  Index rows, neighbors;

  NeighborCounts(const Points& points, Normalized normalized, const EmbeddingOptions& options)
      : rows(std::max(points.size(), Index(std::min(options.weights.sum(), 1e15)))) {
    require_perplexities(options.perplexities, rows);
    neighbors = neighbors_to_fit(normalized, options.perplexities, rows - 1);
  }
};

/// From any kind of points: their neighbours, each one's p(j|i) at the perplexity, and the mean of
/// the two directions.
inline Affinities joint_affinities(const Points& points, Normalized normalized,
                                   const EmbeddingOptions& options, const Context& context) {
  Copies copies = counted_rows(points, options);
  Affinities P;
  P.perplexities = options.perplexities;
  double entropy_of_rows = 0;
  if (points.kind() == Points::Kind::kAffinities) {
    context.begin_stage("affinities");
    P.distinct = every_row(points, copies, options.weights);
    entropy_of_rows = affinities_as_given(points.rows().entries<double>(), normalized, P, context);
  } else {
    const NeighborCounts counts(points, normalized, options);
    entropy_of_rows = with_precision(points.single(), [&](auto zero) {
      auto near = find_neighborhoods<decltype(zero)>(points, std::move(copies), counts.neighbors,
                                                     options.seed, context);
      context.begin_stage("affinities");
      P.distinct = std::move(near.distinct);
      const Index n = P.distinct.copies.size();
      P.perplexities =
          reachable(P.perplexities, std::min(near.neighbors.indices.cols(), n - 1), n, counts.rows);
      P.sigmas.resize(n, Index(P.perplexities.size()));
      if (!options.exact || points.lists_pairs())
        return affinities_of_neighbors(near, normalized, P, context);
      P.distinct.recall = 1;
      return naming_originals(P.distinct.points, [&] {
        return affinities_of_all_pairs(
            P.distinct.points.among(context).template as<decltype(zero)>(), near.local_weights, P,
            context);
      });
    });
  }
  set_weights(P, normalized);
  if (options.exact) make_dense(P);
  P.entropy = (normalized == Normalized::kByRow ? entropy_of_rows : 0) +
              entropy_of_edges(P, normalized, P.graph, 0, context);
  return P;
}

}  // namespace fastembed::detail
