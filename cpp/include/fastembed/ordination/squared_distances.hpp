// The sums of squares that a projection explains, for many orders of the rows at once.
//
// With G = -½ J (D∘D) J, a unit vector q that sums to 0 explains qᵀGq = -Σ qᵢqⱼdᵢⱼ² over the pairs.
// Groups explain tr G less, for each group, the sum of dᵢⱼ² over its pairs divided by its size.
#pragma once

#include "../core/groups.hpp"
#include "../core/ranking.hpp"
#include "../pairwise/either_precision.hpp"
#include "design.hpp"

namespace fastembed::detail {

/// One order: which point meets which row of the design.
struct Assignment {
  std::vector<PointId> point_of, row_of;

  explicit Assignment(std::vector<PointId> order)
      : point_of(std::move(order)), row_of(ranks_in(point_of)) {}
};
using Assignments = std::vector<Assignment>;

/// The squares above the diagonal, in a unit that keeps them in range.
class SquaredDistances {
 public:
  SquaredDistances(const PairwiseRef& distances, const Context& context)
      : n_(distances.rows()), origins_(n_) {
    require_square(n_, distances.cols());
    Index cells = 0;
    for (Index i = 0; i < n_; ++i) {
      origins_[i] = cells - first_column(i);
      cells += n_ - first_column(i);
    }
    require_memory(double(cells) * sizeof(double), Message("A test on ", n_, " rows"),
                   "Test a sample of the rows.");
    cells_ = large_matrix<double>(1, cells);
    scale_ = unit_scale<double>(read(distances, context));
    total_ = parallel_sum(context, n_, chunk_for(n_), [&](Index begin, Index end) {
      double sum = 0;
      for (Index i = begin; i < end; ++i) {
        Eigen::Map<Vector<double>> above(row(i) + i + 1, n_ - i - 1);
        above = (scale_ * above).cwiseAbs2();
        sum += above.sum();
      }
      return sum / double(n_);
    });
  }

  /// tr G.
  double total() const { return total_; }
  double in_callers_unit(double sum_of_squares) const { return sum_of_squares / scale_ / scale_; }

  /// By the projection on these orthonormal vectors.
  Vector<double> explained_by(const std::vector<Vector<double>>& vectors, const Assignments& orders,
                              const Context& context) const {
    // Looking up a cell of the projection costs about as much as this many multiply-adds.
    constexpr std::size_t kManyVectors = 16;
    if (vectors.size() >= kManyVectors) return by_cells(vectors, orders, context);
    Vector<double> sums = Vector<double>::Zero(Index(orders.size()));
    for (const Vector<double>& q : vectors) sums += by_product(q, orders, context);
    return sums;
  }

  /// Reads only the pairs within groups, so more groups take less time.
  Vector<double> explained_by(const Partition& groups, const Assignments& orders,
                              const Context& context) const {
    struct Walk {
      std::vector<PointId> group_of;
      Groups members;
      std::vector<Index> next;  // For each group, where the members after this row begin.
    };
    std::vector<Walk> walks;
    for (const Assignment& order : orders) {
      Walk& walk = walks.emplace_back();
      walk.group_of.resize(n_);
      for (Index i = 0; i < n_; ++i) walk.group_of[i] = groups.group_of[order.row_of[i]];
      walk.members = Groups(walk.group_of, groups.count());
      walk.next = walk.members.offsets;
    }
    Vector<double> within = Vector<double>::Zero(Index(orders.size()));
    // Each row serves all the orders while it is in cache.
    for (Index i = 0; i < n_; ++i) {
      for (Index k = 0; k < within.size(); ++k) {
        Walk& walk = walks[k];
        const PointId group = walk.group_of[i];
        const PointId* const members = walk.members.items.data();
        const auto square_to = [=, squares = row(i)](Index m) { return squares[members[m]]; };
        within[k] += sum_over(++walk.next[group], walk.members.offsets[group + 1], square_to) /
                     double(groups.sizes[group]);
      }
      if (i % 64 == 0) context.poll();
    }
    return total_ - within.array();
  }

 private:
  /// The rows of a product's tile start together, with zeros up to the diagonal.
  static Index first_column(Index i) { return i - i % kTileRows; }
  const double* row(Index i) const { return cells_.data() + origins_[i]; }
  double* row(Index i) { return cells_.data() + origins_[i]; }

  /// Stores the distances, and returns the largest.
  double read(const PairwiseRef& distances, const Context& context) {
    Vector<double> largest = Vector<double>::Zero(n_);
    parallel_for(context, n_, kTileHeight, [&](Index begin, Index end) {
      for (Index col = begin; col < n_; col += kTileWidth) {
        const Index stop = std::min(n_, col + kTileWidth);
        distances.for_each_row(begin, col, end - begin, stop - col, [&](Index r, const auto* d) {
          const Index i = begin + r;
          for (Index j = std::max(col, i + 1); j < stop; ++j) row(i)[j] = d[j - col];
        });
        context.poll();
      }
      for (Index i = begin; i < end; ++i) {
        std::fill(row(i) + first_column(i), row(i) + i + 1, 0.0);
        Eigen::Map<Matrix<double>> above(row(i) + i, 1, n_ - i);
        largest[i] = require_finite_tile<double>(above, i, i);
      }
    });
    return largest.maxCoeff();
  }

  /// One matrix product serves all the orders. It costs n²/2 multiply-adds for each.
  Vector<double> by_product(const Vector<double>& q, const Assignments& orders,
                            const Context& context) const {
    const Index width = Index(orders.size());
    Matrix<double> shuffled(n_, width), products = Matrix<double>::Zero(n_, width);
    for (Index i = 0; i < n_; ++i) {
      for (Index k = 0; k < width; ++k) shuffled(i, k) = q[orders[k].row_of[i]];
    }
    const Panels<double> panels(shuffled);
    for (Index top = 0; top < n_; top += kDepthBlock) {
      const Index bottom = std::min(n_, top + kDepthBlock);
      for (Index i = 0; i < bottom; i += kTileRows) {
        const Index from = std::max(top, i);
        const double* rows[kTileRows];
        for (int r = 0; r < kTileRows; ++r) rows[r] = row(std::min(i + r, n_ - 1)) + from;
        update_tile_row(rows, 1, panels, from, bottom - from, 0, width, Update::kAdd,
                        &products(i, 0), width, n_ - i);
      }
      context.poll();
    }
    Vector<double> sums = Vector<double>::Zero(width);
    for (Index i = 0; i < n_; ++i)
      sums -= shuffled.row(i).cwiseProduct(products.row(i)).transpose();
    return sums;
  }

  /// -Σ Hᵢⱼdᵢⱼ² over the pairs. H is formed a few rows at a time, which all the orders share.
  Vector<double> by_cells(const std::vector<Vector<double>>& vectors, const Assignments& orders,
                          const Context& context) const {
    constexpr Index kRows = 4 * kTileRows;
    Matrix<double> Qt(Index(vectors.size()), n_), H(kRows, n_);
    for (Index k = 0; k < Qt.rows(); ++k) Qt.row(k) = vectors[k].transpose();
    const Panels<double> panels(Qt);
    Vector<double> sums = Vector<double>::Zero(Index(orders.size()));
    for (Index top = 0; top < n_; top += kRows) {
      const Index count = std::min(kRows, n_ - top);
      multiply_into<double>(H.topRows(count), Qt.middleCols(top, count).transpose(), panels);
      for (Index r = 0; r < count; ++r) {
        for (Index k = 0; k < sums.size(); ++k) {
          const Index i = orders[k].point_of[top + r];
          const double *h = &H(r, 0), *squares = row(i);
          const PointId* row_of = orders[k].row_of.data();
          sums[k] -= sum_over(i + 1, n_, [=](Index j) { return h[row_of[j]] * squares[j]; });
        }
      }
      context.poll();
    }
    return sums;
  }

  template <class Term>
  static double sum_over(Index j, Index end, const Term& term) {
    constexpr int kSums = 4;  // These hide the latency of an addition.
    double sums[kSums] = {};
    for (; end - j >= kSums; j += kSums) {
      FASTEMBED_UNROLL
      for (int s = 0; s < kSums; ++s) sums[s] += term(j + s);
    }
    for (; j < end; ++j) sums[0] += term(j);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  Index n_;
  std::vector<Index> origins_;  // Where each row's column 0 would be.
  Matrix<double> cells_;
  double scale_ = 1, total_ = 0;
};

}  // namespace fastembed::detail
