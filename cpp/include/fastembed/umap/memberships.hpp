// UMAP's weighted graph, the fuzzy simplicial set of section 3.1 of the paper.
#pragma once

#include "../graph/given_affinities.hpp"
#include "../graph/graph.hpp"
#include "options.hpp"

namespace fastembed::detail {

/// The distance to the neighbour of this rank, which may lie between two. Copies do not count.
template <class T>
double distance_at_rank(const T* distances, Index count, double rank) {
  const T* first = std::upper_bound(distances, distances + count, T(0));
  const auto at = [&](Index r) { return r ? double(first[r - 1]) : 0; };
  const Index available = distances + count - first, whole = Index(rank);
  if (whole >= available) return at(available);
  return at(whole) + (rank - double(whole)) * (at(whole + 1) - at(whole));
}

/// Turns ascending distances into memberships exp(-(d - ρ) / σ). ρ is the distance at the rank
/// `connectivity`, and σ brings their sum to log₂ `size`. `gaps` is scratch of whole registers.
template <class T>
void to_memberships(T* row, Index width, Index size, double connectivity, double too_far,
                    Vector<float>& gaps) {
  constexpr int kMostSteps = 40;
  constexpr float kTolerance = 2e-6f;
  const Index count = std::lower_bound(row, row + width, too_far) - row;
  std::fill(row + count, row + width, T(0));
  if (count == 0 || row[count - 1] == 0) return std::fill(row, row + count, T(1));
  const double rho = distance_at_rank(row, count, connectivity), unit = row[count - 1];
  double total = 0;
  gaps.setConstant(1e30f);
  for (Index r = 0; r < count; ++r) {
    gaps[r] = float(std::max(0.0, (row[r] - rho) / unit));
    total += row[r] / unit;
  }
  // Where ties alone exceed the sum, σ stops at a thousandth of the mean distance.
  const float steepest = float(1e3 * double(count + 1) / total);
  const float target = std::log2(float(size));
  // The logarithm of the sum is convex in 1 / σ, so Newton's steps rise to the root.
  float steepness = 0;
  for (int step = 0; float(count) > target && step < kMostSteps && steepness < steepest; ++step) {
    Floats sum(0), moment(0);
    for (Index r = 0; r < count; r += kLanes) {
      const Floats gap = Floats::load(&gaps[r]),
                   value = (gap < Floats(2)) & exp_or_zero(Floats(-steepness) * gap);
      sum += value;
      moment = fma(value, gap, moment);
    }
    const float excess = std::log(sum.sum() / target);
    if (excess < kTolerance) break;
    steepness = std::min(steepest, steepness + excess * sum.sum() / moment.sum());
  }
  for (Index r = 0; r < count; r += kLanes)
    exp_or_zero(Floats(-steepness) * Floats::load(&gaps[r])).store(&gaps[r]);
  std::copy_n(gaps.data(), count, row);
}

/// For each row of a list. A neighbourhood has the row itself too.
template <class T>
void to_memberships(Matrix<T>& distances, double connectivity, double too_far,
                    const Context& context) {
  const Index width = distances.cols();
  parallel_for(
      context, distances.rows(), chunk_for(16 * width),
      [&] { return Vector<float>(round_up(width, kLanes)); },
      [&](Index begin, Index end, Vector<float>& gaps) {
        for (Index i = begin; i < end; ++i)
          to_memberships(&distances(i, 0), width, width + 1, connectivity, too_far, gaps);
      });
}

inline double disconnection_distance(const Points& points, const UmapOptions& options) {
  const Metric metric = points.measure().metric.value_or(Metric());
  return options.disconnection_distance.value_or(metric.angular() ? 2
                                                 : metric.kind == MetricKind::kJaccard
                                                     ? 1
                                                     : kInfinity<double>);
}

/// The union of two memberships is a + b - ab, and their intersection ab.
struct FuzzyMix {
  float union_share = 1;
  float operator()(float a, float b) const {
    return union_share * (a + b) + (1 - 2 * union_share) * (a * b);
  }
};

struct FuzzyGraph {
  Distinct distinct;
  Graph graph;
};

/// From any kind of points: their neighbours, each one's memberships, and the union of the two
/// directions. Affinities are memberships already.
inline FuzzyGraph fuzzy_graph(const Points& points, const UmapOptions& options,
                              const Context& context) {
  Copies copies = counted_rows(points, options);
  if (points.kind() == Points::Kind::kAffinities) {
    context.begin_stage("graph");
    const SparseView<double> given = points.rows().entries<double>();
    // The floor keeps the reciprocal finite.
    const double largest = std::max(require_affinities(given, context), 1e-300);
    return {every_row(points, copies, options.weights),
            symmetrize(given, 0.5 / largest, {}, context)};
  }
  return with_precision(points.single(), [&](auto zero) {
    auto near = find_neighborhoods<decltype(zero)>(points, std::move(copies),
                                                   options.n_neighbors - 1, options.seed, context);
    context.begin_stage("graph");
    to_memberships(near.neighbors.distances, options.local_connectivity,
                   disconnection_distance(points, options), context);
    return FuzzyGraph{
        std::move(near.distinct),
        symmetrize(near.neighbors, 1, context, FuzzyMix{float(options.set_op_mix_ratio)})};
  });
}

/// Each copy of a point has edges of its own. Returns the points' weights in the graph's order, or
/// none for equal ones.
inline Vector<float> apply_weights(FuzzyGraph& fuzzy, const Context& context) {
  if (fuzzy.distinct.weights.size() == 0) return {};
  const Vector<float> weights = fuzzy.distinct.weights(fuzzy.graph.order).cast<float>();
  reweigh(fuzzy.graph, context,
          [&](Index i, Index j, float value) { return value * (weights[i] + weights[j]) / 2; });
  return weights;
}

/// Among the rows of the input. The first of some copies has the point's edges, and is joined to
/// the others in full.
inline SparseMatrix<float> graph_by_row(const Graph& graph, const Copies& copies,
                                        const Context& context) {
  const Index n = Index(copies.point_of_row.size());
  SparseMatrix<float> out{n, n, std::vector<std::int64_t>(n + 1, 0), {}, {}};
  std::vector<PointId> row_of(graph.size());
  for (Index i = 0; i < graph.size(); ++i)
    out.offsets[(row_of[i] = PointId(copies.rows[graph.order[i]])) + 1] = graph.lengths[i];
  const auto for_each_copy = [&](const auto& visit) {
    for (Index r = 0; r < n; ++r) {
      const PointId point = copies.point_of_row[r];
      if (point != Copies::kNone && copies.rows[point] != r)
        visit(r, copies.rows[point]), visit(copies.rows[point], r);
    }
  };
  for_each_copy([&](Index from, Index) { ++out.offsets[from + 1]; });
  std::partial_sum(out.offsets.begin(), out.offsets.end(), out.offsets.begin());
  out.columns.resize(out.offsets[n]);
  out.values.assign(out.offsets[n], 1);
  parallel_for(context, graph.size(), kPointChunk, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index first = out.offsets[row_of[i]];
      for (Index e = 0; e < graph.lengths[i]; ++e) {
        out.columns[first + e] = row_of[graph.columns_of(i)[e]];
        out.values[first + e] = graph.values_of(i)[e];
      }
    }
  });
  std::vector<std::int64_t> ends(out.offsets.begin() + 1, out.offsets.end());
  for_each_copy([&](Index from, Index to) { out.columns[--ends[from]] = PointId(to); });
  return out;
}

}  // namespace fastembed::detail
