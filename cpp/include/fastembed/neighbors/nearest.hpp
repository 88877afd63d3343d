// The nearest of a stream of candidates.
#pragma once

#include "neighbors.hpp"
#include "selection.hpp"

namespace fastembed::detail {

template <class T>
class Nearest {
 public:
  explicit Nearest(Index k)
      : k_(k),
        full_(k + std::max<Index>(k, 24)),
        values_(full_ + 2 * P::size),
        ids_(values_.size()) {}

  /// Starts anew. A point that is among the candidates gives its id, and skips itself.
  void reset(std::optional<Index> own) {
    own_ = PointId(own.value_or(-1));
    count_ = 0;
    limit_ = kInfinity<T>;
    last_tie_ = {kInfinity<T>, 0};
  }

  /// No candidate at this distance or beyond is among the nearest.
  T limit() const { return limit_; }

  /// Candidate j has the id id_of(j).
  template <class IdOf>
  FASTEMBED_INLINE void offer(const T* values, Index count, const IdOf& id_of) {
    for_each_pack<T>(count, [&](Index first, Index lanes) FASTEMBED_INLINE_LAMBDA {
      unsigned mask =
          lanes_less(P::load_first(values + first, lanes), P(limit_)) & ((1u << lanes) - 1);
      if (!mask) return;
      // In locals, since the compiler must assume that each store changes the members.
      const auto [tie, last_rank] = last_tie_;
      const PointId own = own_;
      Index kept = count_;
      for (; mask; mask &= mask - 1) {
        const Index j = first + lowest_bit(mask);
        const PointId id = PointId(id_of(j));
        const T value = values[j];
        values_[kept] = value;
        ids_[kept] = id;
        kept += id != own && (value != tie || rank(id) <= last_rank);
      }
      count_ = kept;
      if (count_ >= full_) tighten();
    });
  }

  /// Lowers the limit to about the k-th distance so far.
  void tighten() {
    if (count_ <= k_) return;
    pad_with_infinity(values_.data(), count_);
    limit_ = std::min(limit_, limit_for(values_.data(), count_, k_));
    Index kept = 0;
    for (Index j = 0; j < count_; ++j) {
      values_[kept] = values_[j];
      ids_[kept] = ids_[j];
      kept += values_[j] < limit_;
    }
    count_ = kept;
    if (count_ > (k_ + full_) / 2) keep_exactly_k();
  }

  /// Nearest first. Where there were too few candidates, the rest are at infinity.
  void write(Neighbors<T>& found, Index row) {
    tighten();
    pad_with_infinity(values_.data(), count_);
    sort_positions(values_.data(), values_.data(), count_, positions_);
    if (count_ > k_ && values_[positions_[k_ - 1]] == values_[positions_[k_]]) {
      keep_exactly_k();
      return write(found, row);
    }
    for (Index r = 0; r < k_; ++r) {
      found.distances(row, r) = r < count_ ? std::max(T(0), values_[positions_[r]]) : kInfinity<T>;
      found.indices(row, r) = r < count_ ? ids_[positions_[r]] : 0;
    }
  }

 private:
  using P = Pack<T>;

  /// A new point takes ties in row order, since nothing links it to the next new point.
  std::uint32_t rank(PointId id) const { return own_ < 0 ? std::uint32_t(id) : tie_rank(own_, id); }

  void keep_exactly_k() {
    ranked_.clear();
    for (Index j = 0; j < count_; ++j) ranked_.push_back({{values_[j], rank(ids_[j])}, ids_[j]});
    std::nth_element(ranked_.begin(), ranked_.begin() + k_ - 1, ranked_.end());
    for (count_ = 0; count_ < k_; ++count_) {
      values_[count_] = ranked_[count_].first.first;
      ids_[count_] = ranked_[count_].second;
    }
    last_tie_ = ranked_[k_ - 1].first;
    limit_ = std::nextafter(last_tie_.first, kInfinity<T>);
  }

  using Key = std::pair<T, std::uint32_t>;

  Index k_, full_, count_ = 0;
  PointId own_ = -1;
  T limit_ = kInfinity<T>;
  Key last_tie_{kInfinity<T>, 0};  // The k-th nearest when it was last known exactly.
  Vector<T> values_;
  Vector<PointId> ids_;
  std::vector<int> positions_;
  std::vector<std::pair<Key, PointId>> ranked_;
};

}  // namespace fastembed::detail
