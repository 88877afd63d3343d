// The recall of a search, as measured on some rows whose true neighbours are known.
#pragma once

#include <atomic>

#include "neighbors.hpp"

namespace fastembed::detail {

/// A hit is a neighbour within its row's true k-th distance. Counting by distance keeps ties from
/// lowering the recall.
template <class T>
class SampleHits {
 public:
  /// `radii` are those distances for the `sampled` ones of all rows.
  SampleHits(Index rows, const std::vector<Index>& sampled, const Vector<T>& radii, Index k)
      : radii_(Vector<T>::Constant(rows, -1)), wanted_(k * radii.size()) {
    radii_(sampled) = radii;
  }

  /// Takes lists that were handed over, on any thread, or all lists if they have no order.
  void add(const Neighbors<T>& lists) {
    for (Index q = 0; q < lists.indices.rows(); ++q) {
      const T radius = radii_[lists.order.empty() ? q : lists.order[q]];
      if (radius >= 0) hits_ += (lists.distances.row(q).array() <= radius).count();
    }
  }

  /// The recall of the lists that were added since the last call.
  double take_recall() { return wanted_ ? double(hits_.exchange(0)) / double(wanted_) : 1; }

 private:
  Vector<T> radii_;  // By row, and negative outside the sample.
  Index wanted_;
  std::atomic<Index> hits_{0};
};

}  // namespace fastembed::detail
