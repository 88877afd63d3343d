// What every search that is faster than the exhaustive one offers.
#pragma once

#include "../pairwise/points.hpp"
#include "neighbors.hpp"

namespace fastembed::detail {

/// Up to this many points, comparing all pairs costs no more than measuring a recall.
constexpr Index kAlwaysExact = 4096;

/// Points made ready for a search that is faster than the exhaustive one. A row that it cannot
/// vouch for gets NaN for its first distance.
template <class T>
class Search {
 public:
  virtual ~Search() = default;

  /// The k nearest others of each point.
  virtual Neighbors<T> among(Index k, const Context& context) const = 0;
  /// The same without holding all lists at once, if this search can do that.
  virtual std::optional<Searched> stream(Index, const TakeLists<T>&, const Context&) const {
    return std::nullopt;
  }
  /// The k points nearest to each query.
  virtual Neighbors<T> nearest(const Points& queries, Index k, const Context& context,
                               Strays strays) const = 0;
};

}  // namespace fastembed::detail
