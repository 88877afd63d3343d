// The search for one batch of queries that share a home cell.
//
// Products in float give a lower bound on each squared distance. Candidates are kept while that
// bound could place them among the nearest, and those left are measured directly. So rounding
// never decides a neighbour, and only the choice of cells is approximate.
#pragma once

#include "cell_index.hpp"
#include "selection.hpp"

namespace fastembed {

template <class T>
class BatchSearch {
 public:
  /// Few enough that their candidates stay in the second-level cache.
  static constexpr Index kMostQueries = 384;

  /// The reach of an exact search.
  static constexpr float kEverywhere = kInfinity<float>;

  BatchSearch(const CellIndex<T>& index, Index k)
      : index_(index),
        k_(k),
        full_(2 * k + 16),
        bounds_(kMostQueries, round_up(full_ + 3 * kLanes, kLanes)),
        ids_(Matrix<PointId>::Zero(kMostQueries, bounds_.cols())),
        limits_(kMostQueries),
        to_home_(Vector<float>::Zero(kMostQueries)),
        exact_(bounds_.cols()),
        tile_(kTileRows, round_up(index.points.cols(), kLanes)) {}

  /// Aims at queries that are scaled and padded like the points.
  void reset(Strided<T> queries, Index home) {
    queries_ = queries.middle_cols(0, index_.dimensions);
    home_ = home;
    state_.assign(queries.rows, {});
    limits_.setZero();
    limits_.head(queries.rows).setConstant(kInfinity<float>);
    measure_borders();
  }

  /// Scans the cells whose remoteness is within `reach` times a query's squared k-th distance so
  /// far, except those whose border with the home cell is further than that neighbour.
  /// Starting the home cell at the point `start` spreads ties over the duplicates in it.
  void run(float reach, Index start, const Context& context) {
    PointId chosen[kMostQueries + kLanes], all[kMostQueries];
    std::iota(all, all + kMostQueries, 0);
    scan(home_, all, queries_.rows, start);
    for (const auto& [half_gap, cell] : by_distance_) {
      if (cell == home_ || index_.size(cell) == 0) continue;
      Index count = 0;
      for (Index q = 0; q < queries_.rows; q += kLanes) {
        const Floats limit = Floats::load(&limits_[q]);
        const Floats border = max(Floats(half_gap) - Floats::load(&along_(cell, q)), Floats(0));
        const Floats remoteness = fma(Floats(4 * half_gap), border, Floats::load(&to_home_[q])) -
                                  Floats(index_.allowances[cell]);
        const unsigned mask = reach == kEverywhere
                                  ? lanes_less(Floats(0), limit)
                                  : lanes_less(border * border, limit) &
                                        lanes_less(remoteness, Floats(reach) * limit);
        copy_lanes(mask, all + q, chosen + count);
        count += count_lanes(mask);
      }
      if (count == 0) continue;

      scan(cell, chosen, count, 0);
      if (count * index_.size(cell) * queries_.cols > (1 << 20)) context.poll();
    }
  }

  /// Calls visit(slot) on about k points, in no order, among which are the k nearest to query q.
  template <class Visit>
  void for_each_candidate(Index q, const Visit& visit) {
    if (state_[q].count > k_ + k_ / 16) tighten(q);
    for (Index j = 0; j < state_[q].count; ++j) visit(ids_(q, j));
  }

  /// Calls visit(slot, squared distance) on the k nearest to query q, nearest first.
  template <class Visit>
  void finish(Index q, const Visit& visit) {
    if (state_[q].count > k_ + k_ / 8) tighten(q);
    rank_exactly(q);
    for (Index r = 0; r < k_; ++r) visit(ids_(q, positions_[r]), exact_[positions_[r]]);
  }

 private:
  struct Query {
    Index count = 0;
    float farthest_center = 0;  // Squared, among the cells that gave candidates.
  };

  void measure_borders() {
    const Matrix<float>& centroids = index_.cells.centroids();
    const Index count = centroids.rows(), d = centroids.cols();
    directions_.resize(count, d);
    by_distance_.resize(count);
    for (Index c = 0; c < count; ++c) {
      const float gap = std::sqrt(squared_distance(&centroids(c, 0), &centroids(home_, 0), d));
      directions_.row(c) = (centroids.row(c) - centroids.row(home_)) * (gap > 0 ? 1 / gap : 0);
      by_distance_[c] = {gap / 2, PointId(c)};
    }
    // The nearest cells tighten the limits. After those, the order matters little.
    const auto sorted = by_distance_.begin() + std::min<Index>(count, 48);
    std::nth_element(by_distance_.begin(), sorted - 1, by_distance_.end());
    std::sort(by_distance_.begin(), sorted);
    offsets_.resize(kMostQueries, tile_.cols());
    const Index padded = round_up(queries_.rows, kLanes);
    offsets_.middleRows(queries_.rows, padded - queries_.rows).setZero();
    for (Index q = 0; q < queries_.rows; ++q)
      to_home_[q] = index_.residual(&queries_(q, 0), home_, &offsets_(q, 0));
    panels_.assign(offsets_.topLeftCorner(padded, d).transpose());
    along_.resize(count, kMostQueries);
    multiply_into<float>(along_, directions_, panels_);
  }

  void scan(Index cell, const PointId* chosen, Index count, Index start) {
    constexpr Index kWidth = kPanelWidth<float>;
    const Index first = index_.lane_offsets[cell], lanes = index_.lane_offsets[cell + 1] - first;
    const Index panels = ceil_div(lanes, kWidth);
    for (Index g = 0; g < count; g += kTileRows) {
      const Index rows = std::min<Index>(kTileRows, count - g);
      const float* left[kTileRows];
      float norms[kTileRows];
      for (Index r = 0; r < kTileRows; ++r) {
        left[r] = &tile_(std::min(r, rows - 1), 0);
        norms[r] = r < rows ? (1 - index_.rounding()) *
                                  index_.residual(&queries_(chosen[g + r], 0), cell, &tile_(r, 0))
                            : 0;
      }
      for (Index p = 0, at = start / kWidth; p < panels; ++p, at = at + 1 < panels ? at + 1 : 0) {
        const bool open = lanes - at * kWidth > kLanes
                              ? scan_tile<2>(left, norms, chosen + g, rows, first + at * kWidth)
                              : scan_tile<1>(left, norms, chosen + g, rows, first + at * kWidth);
        if (!open) break;
      }
    }
  }

  /// Returns false once every one of these queries has k neighbours at distance 0.
  template <int Width>
  bool scan_tile(const float* const (&left)[kTileRows], const float* norms, const PointId* chosen,
                 Index rows, Index lane) {
    Floats sums[kTileRows][Width];
    FASTEMBED_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      FASTEMBED_UNROLL
      for (int w = 0; w < Width; ++w)
        sums[r][w] = Floats::load(&index_.norms[lane + w * kLanes]) + Floats(norms[r]);
    }
    multiply_tile<float, Width>(left, 1, &index_.residuals(lane, 0), Width * kLanes, queries_.cols,
                                sums);
    float values[kTileRows][Width * kLanes];
    unsigned hit_rows = 0;
    bool open = false;
    FASTEMBED_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      const float limit = r < rows ? limits_[chosen[r]] : -kInfinity<float>;
      open |= limit > 0;
      FASTEMBED_UNROLL
      for (int w = 0; w < Width; ++w) sums[r][w].store(values[r] + w * kLanes);
      hit_rows |= unsigned(lanes_less(min(sums[r][0], sums[r][Width - 1]), Floats(limit)) != 0)
                  << r;
    }
    for (; hit_rows; hit_rows &= hit_rows - 1) {
      const int r = lowest_bit(hit_rows);
      const Index q = chosen[r];
      Index count = state_[q].count;
      for (int w = 0; w < Width; ++w) {
        const float* from = values[r] + w * kLanes;
        const unsigned mask = lanes_less(Floats::load(from), Floats(limits_[q]));
        copy_lanes(mask, from, &bounds_(q, count));
        copy_lanes(mask, &index_.lane_slots[lane + w * kLanes], &ids_(q, count));
        count += count_lanes(mask);
      }
      state_[q] = {count, std::max(state_[q].farthest_center, norms[r])};
      if (count >= full_) tighten(q);
    }
    return open;
  }

  /// Lowers a query's limit, and drops the candidates above it.
  void tighten(Index q) {
    Query& query = state_[q];
    float* bounds = &bounds_(q, 0);
    pad_with_infinity(bounds, query.count);
    // k candidates have bounds below kth. With ‖x - c‖² <= 2‖q - c‖² + 2‖q - x‖², their true
    // distances are below the new limit.
    const float kth = std::max(0.0f, limit_for(bounds, query.count, k_));
    limits_[q] =
        std::min(limits_[q], kth + 2 * index_.rounding() * (3 * query.farthest_center + 3 * kth));
    if (count_below(bounds, query.count, limits_[q]) > k_ + k_ / 2 + 8 || !(limits_[q] > 0))
      return settle(q);
    query.count = keep_below(bounds, &ids_(q, 0), query.count, limits_[q]);
  }

  /// Where ties or rounding keep too many candidates, keeps exactly the k nearest.
  void settle(Index q) {
    rank_exactly(q);
    kept_.resize(k_);
    for (Index r = 0; r < k_; ++r) kept_[r] = ids_(q, positions_[r]);
    for (Index r = 0; r < k_; ++r) {
      ids_(q, r) = kept_[r];
      bounds_(q, r) = float(exact_[positions_[r]]) * (1 - index_.rounding());
    }
    state_[q].count = k_;
    limits_[q] = float(exact_[positions_[k_ - 1]]) * (1 + index_.rounding());
  }

  void rank_exactly(Index q) {
    const Index count = state_[q].count;
    using P = Pack<T>;
    const T* query = &queries_(q, 0);
    for (Index j = 0; j < count; ++j) {
      for (Index at = 0; at < index_.points.cols(); at += 64 / sizeof(T))
        prefetch(&index_.points(ids_(q, j), at));
    }
    // A register of candidates at a time, so that one transposition makes all their sums.
    for (Index first = 0; first < count; first += P::size) {
      T partial[P::size][P::size], by_lane[P::size][P::size];
      for (int l = 0; l < P::size; l += 2) {
        const T* a = &index_.points(ids_(q, std::min(first + l, count - 1)), 0);
        const T* b = &index_.points(ids_(q, std::min(first + l + 1, count - 1)), 0);
        P to_a(0), to_b(0);
        for (Index j = 0; j < index_.points.cols(); j += P::size) {
          const P x = P::load(query + j), from_a = x - P::load(a + j), from_b = x - P::load(b + j);
          to_a = fma(from_a, from_a, to_a), to_b = fma(from_b, from_b, to_b);
        }
        to_a.store(partial[l]), to_b.store(partial[l + 1]);
      }
      transpose_square(partial[0], P::size, by_lane[0], P::size);
      P sums(0);
      for (const T* lane : by_lane) sums += P::load(lane);
      sums.store(&exact_[first]);
    }
    for (Index j = 0; j < count; ++j) bounds_(q, j) = float(exact_[j]);
    pad_with_infinity(&bounds_(q, 0), count);
    sort_positions(exact_.data(), &bounds_(q, 0), count, positions_);
  }

  const CellIndex<T>& index_;
  Index k_, full_, home_ = 0;
  Strided<T> queries_{nullptr, 0, 0, 0, 0};

  std::vector<Query> state_;
  Matrix<float> bounds_;
  Matrix<PointId> ids_;
  Vector<float> limits_;   // At least the squared distance to the k-th nearest so far.
  Vector<float> to_home_;  // Squared.

  Vector<T> exact_;
  std::vector<int> positions_;
  std::vector<PointId> kept_;
  Matrix<float> tile_, offsets_, directions_, along_;
  Panels<float> panels_;
  std::vector<std::pair<float, PointId>> by_distance_;
};

}  // namespace fastembed
