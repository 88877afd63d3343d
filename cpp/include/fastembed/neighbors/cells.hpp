// A partition of space into the cells of k-means centroids, numbered so that near cells are close.
#pragma once

#include <vector>

#include "../core/medians.hpp"
#include "../core/random.hpp"
#include "../linalg/products.hpp"
#include "arrange.hpp"

namespace fastembed::detail {

template <class T>
class Cells {
 public:
  /// Coordinates are multiplied by `scale` throughout.
  Cells(const View<T>& X, T scale, Index count, Random& random, const Context& context)
      : scale_(scale), origin_(scale * sample_medians(X)) {
    // The partition only steers the search, so a few rounds on a sample are enough.
    constexpr Index kRounds = 4;
    const std::vector<Index> sample = random.sample(X.rows(), 32 * count);
    centroids_.resize(count, X.cols());
    const std::vector<Index> seeds = random.sample(Index(sample.size()), count);
    for (Index c = 0; c < count; ++c) center(X.row(sample[seeds[c]]).data(), &centroids_(c, 0));
    for (int round = 0; round < kRounds; ++round) {
      move_centroids(X, sample, assign(X, &sample, context), context);
    }
    const std::vector<Index> order = arranged(count, [&](Index a, Index b) {
      return squared_distance(&centroids_(a, 0), &centroids_(b, 0), centroids_.cols());
    });
    centroids_ = take_rows<float>(centroids_, order);
  }

  Index count() const { return centroids_.rows(); }

  /// Relative to the origin, since far from it a float cannot tell near points apart.
  const Matrix<float>& centroids() const { return centroids_; }
  const Vector<T>& origin() const { return origin_; }

  void center(const T* row, float* out) const {
    for (Index j = 0; j < origin_.size(); ++j) out[j] = float(scale_ * row[j] - origin_[j]);
  }

  /// The cell of each row of X, or of those listed.
  std::vector<PointId> assign(const View<T>& X, const std::vector<Index>* rows,
                              const Context& context) const {
    std::vector<PointId> cells(rows ? rows->size() : X.rows());
    const Matrix<float> doubled = -2 * centroids_;
    const Panels<float> panels(doubled.transpose());
    Vector<float> norms = Vector<float>::Constant(round_up(count(), kLanes), kInfinity<float>);
    norms.head(count()) = centroids_.rowwise().squaredNorm();
    struct Scratch {
      Matrix<float> points, products;
    };
    constexpr Index kBatch = 48;
    parallel_for(
        context, Index(cells.size()), kBatch,
        [&] {
          return Scratch{Matrix<float>::Zero(kBatch, X.cols()),
                         Matrix<float>::Zero(kBatch, norms.size())};
        },
        [&](Index begin, Index end, Scratch& scratch) {
          for (Index i = begin; i < end; ++i)
            center(X.row(rows ? (*rows)[i] : i).data(), &scratch.points(i - begin, 0));
          multiply_into<float>(scratch.products, scratch.points, panels);
          for (Index i = begin; i < end; ++i) {
            Floats best(kInfinity<float>), where(0);
            for (Index c = 0; c < norms.size(); c += kLanes) {
              const Floats value =
                  Floats::load(&scratch.products(i - begin, c)) + Floats::load(&norms[c]);
              where = select(value < best, Floats::counting_from(float(c)), where);
              best = min(best, value);
            }
            cells[i] =
                PointId(select(best == Floats(best.min_lane()), where, Floats(float(count() - 1)))
                            .min_lane());
          }
        });
    return cells;
  }

 private:
  void move_centroids(const View<T>& X, const std::vector<Index>& sample,
                      const std::vector<PointId>& cells, const Context& context) {
    parallel_for(
        context, count(), ceil_div(count(), thread_count(context)), [&](Index begin, Index end) {
          Matrix<float> sums = Matrix<float>::Zero(end - begin, X.cols()), point(1, X.cols());
          std::vector<float> sizes(end - begin, 0);
          for (std::size_t i = 0; i < sample.size(); ++i) {
            if (cells[i] < begin || cells[i] >= end) continue;
            center(X.row(sample[i]).data(), point.data());
            sums.row(cells[i] - begin) += point;
            ++sizes[cells[i] - begin];
          }
          for (Index c = begin; c < end; ++c) {
            if (sizes[c - begin] > 0) centroids_.row(c) = sums.row(c - begin) / sizes[c - begin];
          }
        });
  }

  T scale_;
  Vector<T> origin_;
  Matrix<float> centroids_;
};

}  // namespace fastembed::detail
