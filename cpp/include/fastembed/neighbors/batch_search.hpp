// The search for one batch of queries that share a home cell.
//
// Products in float give a lower bound on each squared distance. Candidates are kept while that
// bound could place them among the nearest, and those left are measured directly. So rounding
// never decides a neighbour, and only the choice of cells is approximate.
//
// An approximate search of wide rows multiplies bytes instead. Their bound holds for all but about
// one pair in a thousand, and the sample's recall covers that too.
#pragma once

#include "cell_index.hpp"
#include "reach.hpp"
#include "selection.hpp"

namespace fastembed::detail {

template <class T>
class BatchSearch {
 public:
  /// For up to `queries` at once.
  BatchSearch(const CellIndex<T>& index, Index k, Index queries)
      : index_(index),
        k_(k),
        // An odd number of registers, so that a column does not fall into one set of the cache.
        room_(round_up(queries, 2 * kLanes) + kLanes),
        bounds_(room_, round_up(capacity(index.has_bytes) + 3 * kLanes, kLanes)),
        ids_(Matrix<PointId>::Zero(room_, bounds_.cols())),
        limits_(room_),
        to_home_(Vector<float>::Zero(room_)),
        first_cells_(room_),
        exact_(bounds_.cols()),
        residuals_(Matrix<float>::Zero(room_, round_up(index.points.cols(), kLanes))),
        norms_(room_),
        bytes_(index.has_bytes ? room_ : 0, residuals_.cols()),
        roundings_(room_),
        to_leaves_(Matrix<float>::Zero(kLeafBlock, room_)),
        along_(kCellBlock, room_),
        in_reach_(kLeafBlock, room_ + kLanes) {
    std::iota(all_, all_ + kMostQueries, 0);
  }

  /// Scans the home cell and what is within reach, for queries that are scaled like the
  /// points. If they are indexed points, `start` is the place of the first in its cell.
  void run(Strided<T> queries, Index home, Reach reach, std::optional<Index> start,
           const Context& context) {
    reset(queries, home, reach);
    if (start) first_slot_ = index_.slots.offsets[home] + *start;
    first_cells_.setConstant(float(home));
    std::copy_n(all_, queries.rows, chosen_);
    center_chosen(home, queries.rows);
    scan_cell(home, queries.rows, start);
    scan_other_cells(reach, context);
  }

  /// An exact search for queries that share no home. Each begins in its own, so that it can rule
  /// out most other cells.
  void run_from(const PointId* homes, Strided<T> queries, const Context& context) {
    reset(queries, 0, Reach());
    for (Index q = 0; q < queries.rows; ++q) {
      first_cells_[q] = float(homes[q]);
      chosen_[0] = PointId(q);
      center_chosen(homes[q], 1);
      scan_cell(homes[q], 1, std::nullopt);
    }
    scan_other_cells(Reach(), context);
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

  /// After `finish`: whether the query's neighbours are all clearly nearer to the first of them
  /// than the last is to the query, as for an outlier or between tight groups.
  bool stands_apart(Index q) const {
    constexpr T kClearly = T(0.8);
    const T* first = &index_.points(ids_(q, positions_[0]), 0);
    const T bound = square(kClearly) * exact_[positions_[k_ - 1]];
    for (Index r = k_ - 1; r >= 0; --r) {
      if (squared_distance(first, &index_.points(ids_(q, positions_[r]), 0),
                           index_.points.cols()) >= bound)
        return false;
    }
    return true;
  }

 private:
  static constexpr Index kLeafSize = CellIndex<T>::kLeafSize;
  /// Leaves are chosen this many at a time, each time with the latest limits.
  static constexpr Index kLeafBlock = kLeafSize;
  /// Borders are measured this many at a time, just before they are needed.
  static constexpr Index kCellBlock = 3 * kTileRows;

  struct Query {
    Index count = 0;
    float farthest_center = 0;  // Squared, among the cells that gave candidates.
    float margin = 0;           // The largest of its roundings in those cells.
  };

  /// How many candidates gather before a limit is lowered. Looser bounds keep more of them.
  Index capacity(bool in_bytes) const { return in_bytes ? 3 * k_ + 32 : 2 * k_ + 16; }

  void reset(Strided<T> queries, Index home, Reach reach) {
    queries_ = queries;
    in_bytes_ = index_.has_bytes && !reach.everywhere();
    full_ = capacity(in_bytes_);
    first_slot_.reset();
    state_.assign(queries.rows, {});
    limits_.setZero();
    limits_.head(queries.rows).setConstant(kInfinity<float>);
    measure_borders(home);
  }

  /// Those within reach, except where the border with the home cell is further than a query's k-th
  /// neighbour so far.
  EIGEN_DONT_INLINE void scan_other_cells(Reach reach, const Context& context) {
    const Index cells = Index(by_distance_.size());
    for (Index place = 0; place < cells; ++place) {
      if (place % kCellBlock == 0) {
        multiply_into<float>(
            along_, directions_.middleRows(place, std::min(kCellBlock, cells - place)), to_cells_);
      }
      const auto [half_gap, cell] = by_distance_[place];
      if (index_.size(cell) == 0) continue;
      const float* const along = &along_(place % kCellBlock, 0);
      // How far rounding may have put the cell's points on the home side of their border.
      const Floats blur(half_gap > 0 ? index_.blurs[cell] / half_gap : 0), number{float(cell)};
      const Floats allowance(index_.allowances[cell]);
      const bool by_reach = !reach.everywhere() && !index_.balls[cell].guarded;
      Index count = 0;
      for (Index q = 0, rows = queries_.rows; q < rows; q += kLanes) {
        const Floats limit = Floats::load(&limits_[q]);
        const Floats border = max(Floats(half_gap) - Floats::load(along + q), Floats(0));
        const Floats to_home = Floats::load(&to_home_[q]);
        const Floats remoteness = fma(Floats(4 * half_gap), border, to_home) - allowance;
        unsigned mask =
            by_reach ? lanes_less(remoteness, reach.within(reach.cells, limit, to_home)) : ~0u;
        if (!mask) continue;
        mask &= lanes_less(square(max(border - blur, Floats(0))), limit) &
                lanes_less(Floats(0), abs(Floats::load(&first_cells_[q]) - number));
        copy_lanes(mask, all_ + q, chosen_ + count);
        count += count_lanes(mask);
      }
      if (count == 0) continue;
      center_chosen(cell, count);
      scan_near_leaves(cell, count, reach);
      if (count * index_.size(cell) * queries_.cols > (1 << 20)) context.poll();
    }
  }

  void measure_borders(Index home) {
    const Matrix<float>& centroids = index_.cells.centroids();
    const Index count = centroids.rows(), d = centroids.cols();
    directions_.resize(count, d);
    by_distance_.resize(count);
    for (Index c = 0; c < count; ++c) {
      const float gap = std::sqrt(squared_distance(&centroids(c, 0), &centroids(home, 0), d));
      by_distance_[c] = {gap / 2, PointId(c)};
    }
    // The nearest cells tighten the limits. After those, the order matters little.
    const auto sorted = by_distance_.begin() + std::min<Index>(count, 48);
    std::nth_element(by_distance_.begin(), sorted - 1, by_distance_.end());
    std::sort(by_distance_.begin(), sorted);
    for (Index place = 0; place < count; ++place) {
      const auto [half_gap, cell] = by_distance_[place];
      directions_.row(place) =
          (centroids.row(cell) - centroids.row(home)) * (half_gap > 0 ? 0.5f / half_gap : 0);
    }
    for (Index q = 0; q < queries_.rows; ++q)
      to_home_[q] = index_.residual(&queries_(q, 0), home, &residuals_(q, 0));
    to_cells_.assign(residuals_.topLeftCorner(round_up(queries_.rows, kLanes), d).transpose());
  }

  void center_chosen(Index cell, Index count) {
    for (Index j = 0; j < count; ++j) {
      float* const residual = &residuals_(in_bytes_ ? 0 : j, 0);
      norms_[j] =
          (1 - index_.rounding()) * index_.residual(&queries_(chosen_[j], 0), cell, residual);
      if (in_bytes_) roundings_[j] = round_to_bytes(residual, bytes_.cols(), &bytes_(j, 0));
    }
  }

  void scan_cell(Index cell, Index count, std::optional<Index> start) {
    const Index leaves = ceil_div(index_.size(cell), kLeafSize);
    for (Index g = 0; g < count; g += kTileRows) {
      const Tile tile = make_tile(all_ + g, count - g);
      Index leaf = start ? (*start + g) / kLeafSize : 0;
      for (Index done = 0; done < leaves && scan_leaf(tile, cell, leaf); ++done)
        leaf = leaf + 1 < leaves ? leaf + 1 : 0;
    }
  }

  /// An exact search scans the leaves that the triangle inequality cannot rule out.
  void scan_near_leaves(Index cell, Index count, Reach reach) {
    const Index first = index_.leaf_offsets[cell], leaves = index_.leaf_offsets[cell + 1] - first;
    const Index padded = round_up(count, kLanes);
    const bool exact = reach.everywhere();
    if (!in_bytes_) panels_.assign(residuals_.topLeftCorner(padded, queries_.cols).transpose());
    float room[kMostQueries], limits[kMostQueries], lengths[kMostQueries], to_home[kMostQueries];
    std::fill(room, room + padded, -kInfinity<float>);
    std::fill(limits + count, limits + padded, 0.0f);
    std::fill(to_home + count, to_home + padded, 0.0f);
    std::fill(std::copy_n(norms_.data(), count, lengths), lengths + padded, kInfinity<float>);
    for (Index block = 0; block < leaves; block += kLeafBlock) {
      const Index size = std::min(kLeafBlock, leaves - block);
      if (in_bytes_) {
        multiply_leaf_centers(count, index_.panel_offsets[cell] + block / kLeafBlock);
      } else {
        multiply_into<float>(to_leaves_, index_.leaf_centers.middleRows(first + block, size),
                             panels_);
      }
      for (Index j = 0; j < count; ++j) {
        limits[j] = limits_[chosen_[j]];
        to_home[j] = to_home_[chosen_[j]];
      }
      for (Index j = 0; j < count && !exact; j += kLanes) {
        (reach.within(reach.leaves, Floats::load(limits + j), Floats::load(to_home + j)) -
         Floats::load(lengths + j))
            .store(room + j);
      }
      Visit visits[kLeafBlock + 1], *last = visits;
      for (Index l = 0; l < size; ++l) {
        const Floats term(index_.leaf_terms[first + block + l]);
        const Floats offset((1 - index_.rounding()) * index_.leaf_squares[first + block + l]);
        const Ball ball = index_.leaf_balls[first + block + l];
        PointId* const in_reach = &in_reach_(l, 0);
        Index found = 0;
        for (Index j = 0; j < count; j += kLanes) {
          const Floats product = Floats::load(&to_leaves_(l, j));
          unsigned mask = lanes_less(product + term, Floats::load(room + j));
          if (exact || ball.guarded)
            mask |= ball.lanes_touching(Floats::load(lengths + j) + product + offset,
                                        Floats::load(limits + j));
          copy_lanes(mask, all_ + j, in_reach + found);
          found += count_lanes(mask);
        }
        if (found > 0) *last++ = {block + l, in_reach, found};
      }
      for (const Visit* visit = visits; visit != last; ++visit)
        scan_leaf(*visit, visit + 1 != last ? visit[1].leaf : visit->leaf, cell);
    }
  }

  /// A leaf of the present cell, and the chosen queries that scan it.
  struct Visit {
    Index leaf;
    const PointId* places;
    Index count;
  };

  /// Each tile also fetches its share of the next leaf from memory.
  void scan_leaf(const Visit& visit, Index next, Index cell) {
    const Index lane = index_.lane_offsets[cell] + next * kLeafSize;
    for (Index at = lane; at < lane + kLeafSize; at += 16)
      prefetch(index_.norms.data() + at), prefetch(index_.lane_slots.data() + at);
    ahead_ = reinterpret_cast<std::uintptr_t>(&index_.residuals(lane, 0));
    ahead_step_ = std::uintptr_t(ceil_div(4 * kLeafSize, ceil_div(visit.count, kTileRows)));
    for (Index g = 0; g < visit.count; g += kTileRows)
      scan_leaf(make_tile(visit.places + g, visit.count - g), cell, visit.leaf);
    ahead_step_ = 0;
  }

  /// Up to kTileRows of the chosen queries. The last is repeated in the spare rows.
  struct Tile {
    Index rows;
    PointId places[kTileRows];  // Among the chosen.
    PointId queries[kTileRows];
  };

  FASTEMBED_INLINE Tile make_tile(const PointId* among_chosen, Index count) const {
    Tile tile;
    tile.rows = std::min<Index>(kTileRows, count);
    for (Index r = 0; r < kTileRows; ++r) {
      tile.places[r] = among_chosen[std::min(r, count - 1)];
      tile.queries[r] = chosen_[tile.places[r]];
    }
    return tile;
  }

  FASTEMBED_INLINE void multiply_bytes(const Tile& tile, const BytePanels& panels, Index panel,
                                       Floats (&products)[kTileRows][2]) const {
    const std::uint8_t* rows[kTileRows];
    float steps[kTileRows];
    for (int r = 0; r < kTileRows; ++r)
      rows[r] = &bytes_(tile.places[r], 0), steps[r] = roundings_[tile.places[r]].step;
    panels.multiply(rows, steps, panel, products);
  }

  void multiply_leaf_centers(Index count, Index panel) {
    for (Index g = 0; g < count; g += kTileRows) {
      Floats products[kTileRows][2];
      multiply_bytes(make_tile(all_ + g, count - g), index_.leaf_center_bytes, panel, products);
      float values[kTileRows][kLeafSize];
      std::memcpy(values, products, sizeof values);
      for (Index l = 0; l < kLeafSize; ++l) {
        for (int r = 0; r < kTileRows; ++r) to_leaves_(l, g + r) = values[r][l];
      }
    }
  }

  /// Returns false once every one of these queries has k neighbours at distance 0.
  bool scan_leaf(const Tile& tile, Index cell, Index leaf) {
    const Index lane = index_.lane_offsets[cell] + leaf * kLeafSize;
    const bool wide = index_.lane_offsets[cell + 1] - lane > kLanes;
    if (!in_bytes_) {
      return !wide            ? scan_floats<kTileRows, 1>(tile, lane)
             : tile.rows <= 4 ? scan_floats<4, 2>(tile, lane)
                              : scan_floats<kTileRows, 2>(tile, lane);
    }
    Floats sums[kTileRows][2];
    multiply_bytes(tile, index_.residual_bytes, index_.leaf_offsets[cell] + leaf, sums);
    const float* margins = &index_.margins[index_.slots.offsets[cell] + leaf * kLeafSize];
    FASTEMBED_UNROLL
    for (int w = 0; w < 2; ++w) {
      const Floats norms = w == 0 || wide ? Floats::load(&index_.norms[lane + w * kLanes]) -
                                                Floats::load(margins + w * kLanes)
                                          : Floats(kInfinity<float>);
      FASTEMBED_UNROLL
      for (int r = 0; r < kTileRows; ++r)
        sums[r][w] += norms + Floats(norms_[tile.places[r]] - roundings_[tile.places[r]].margin);
    }
    return offer(tile, lane, sums);
  }

  template <int Rows, int Width>
  EIGEN_DONT_INLINE bool scan_floats(const Tile& tile, Index lane) {
    const float* rows[Rows];
    Floats sums[Rows][Width];
    FASTEMBED_UNROLL
    for (int r = 0; r < Rows; ++r) {
      rows[r] = &residuals_(tile.places[r], 0);
      FASTEMBED_UNROLL
      for (int w = 0; w < Width; ++w)
        sums[r][w] =
            Floats::load(&index_.norms[lane + w * kLanes]) + Floats(norms_[tile.places[r]]);
    }
    const float* right = &index_.residuals(lane, 0);
    std::uintptr_t ahead = ahead_;
    for (Index j = 0, d = queries_.cols, step = Index(ahead_step_); j < d;
         ++j, right += Width * kLanes, ahead += std::uintptr_t(step)) {
      prefetch(nullptr, ahead), prefetch(nullptr, ahead + 64);
      multiply_step(rows, j, right, sums);
    }
    ahead_ = ahead;
    return offer(tile, lane, sums);
  }

  /// Keeps the points whose bounds are below the queries' limits.
  template <int Rows, int Width>
  FASTEMBED_INLINE bool offer(const Tile& tile, Index lane, const Floats (&sums)[Rows][Width]) {
    float values[Rows][Width * kLanes];
    unsigned hit_rows = 0;
    bool open = false;
    FASTEMBED_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const float limit = r < tile.rows ? limits_[tile.queries[r]] : -kInfinity<float>;
      open |= limit > 0;
      FASTEMBED_UNROLL
      for (int w = 0; w < Width; ++w) sums[r][w].store(values[r] + w * kLanes);
      hit_rows |= unsigned(lanes_less(min(sums[r][0], sums[r][Width - 1]), Floats(limit)) != 0)
                  << r;
    }
    for (; hit_rows; hit_rows &= hit_rows - 1) {
      const int r = lowest_bit(hit_rows);
      const Index q = tile.queries[r];
      Index count = state_[q].count;
      for (int w = 0; w < Width; ++w) {
        const float* from = values[r] + w * kLanes;
        const unsigned mask = lanes_less(Floats::load(from), Floats(limits_[q]));
        copy_lanes(mask, from, &bounds_(q, count));
        copy_lanes(mask, &index_.lane_slots[lane + w * kLanes], &ids_(q, count));
        count += count_lanes(mask);
      }
      state_[q] = {count, std::max(state_[q].farthest_center, norms_[tile.places[r]]),
                   std::max(state_[q].margin, roundings_[tile.places[r]].margin)};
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
    float kth = limit_for(bounds, query.count, k_);
    if (in_bytes_) {
      // This restores the estimates. The k-th of those is seldom far off, as their errors differ.
      float margin = 0;
      for (Index j = 0; j < query.count; ++j)
        margin = std::max(margin, bounds[j] < kth ? index_.margins[ids_(q, j)] : 0);
      kth += query.margin + margin;
    }
    kth = std::max(0.0f, kth);
    limits_[q] =
        std::min(limits_[q], kth + 2 * index_.rounding() * (3 * query.farthest_center + 3 * kth));
    if (count_below(bounds, query.count, limits_[q]) > (k_ + full_) / 2 || !(limits_[q] > 0))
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
    for (Index j = 0; j < count; ++j)
      prefetch_row(&index_.points(ids_(q, j), 0), index_.dimensions);
    // A register of candidates at a time, so that one transposition makes all their sums.
    for (Index first = 0; first < count; first += P::size) {
      T partial[P::size][P::size], by_lane[P::size][P::size];
      for (int l = 0; l < P::size; l += 2) {
        const T* a = &index_.points(ids_(q, std::min(first + l, count - 1)), 0);
        const T* b = &index_.points(ids_(q, std::min(first + l + 1, count - 1)), 0);
        P to_a(0), to_b(0);
        for_each_pack<T>(index_.dimensions, [&](Index j, Index lanes) FASTEMBED_INLINE_LAMBDA {
          const P x = P::load_first(query + j, lanes), from_a = x - P::load_first(a + j, lanes),
                  from_b = x - P::load_first(b + j, lanes);
          to_a = fma(from_a, from_a, to_a), to_b = fma(from_b, from_b, to_b);
        });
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
    if (!first_slot_ || count <= k_ || exact_[positions_[k_ - 1]] != exact_[positions_[k_]]) return;
    const auto key = [&, rows = index_.slots.items.data()](int j) {
      return std::pair(exact_[j], tie_rank(rows[*first_slot_ + q], rows[ids_(q, j)]));
    };
    const auto nearer = [&](int a, int b) { return exact_[a] < exact_[b]; };
    const auto ties =
        std::equal_range(positions_.begin(), positions_.end(), int(positions_[k_]), nearer);
    std::nth_element(ties.first, positions_.begin() + k_, ties.second,
                     [&](int a, int b) { return key(a) < key(b); });
  }

  const CellIndex<T>& index_;
  Index k_, room_, full_ = 0;
  bool in_bytes_ = false;
  std::optional<Index> first_slot_;  // If the queries are indexed points.
  Strided<T> queries_{nullptr, 0, 0, 0, 0};

  std::vector<Query> state_;
  Matrix<float> bounds_;
  Matrix<PointId> ids_;
  Vector<float> limits_;       // At least the squared distance to the k-th nearest so far.
  Vector<float> to_home_;      // Squared.
  Vector<float> first_cells_;  // Where each query began.

  Vector<T> exact_;
  std::vector<int> positions_;
  std::vector<PointId> kept_;

  // The queries that scan the present cell, and their residuals from its centre.
  PointId all_[kMostQueries], chosen_[kMostQueries + kLanes];
  Matrix<float> residuals_;
  Vector<float> norms_;
  Matrix<std::uint8_t> bytes_;
  std::vector<Rounding> roundings_;

  Matrix<float> to_leaves_, directions_, along_;
  Matrix<PointId> in_reach_;                   // By leaf of the present block.
  std::uintptr_t ahead_ = 0, ahead_step_ = 0;  // What is fetched during a product, in bytes.
  Panels<float> panels_, to_cells_;
  std::vector<std::pair<float, PointId>> by_distance_;
};

}  // namespace fastembed::detail
