// Where given points stand in each row's order of distance, in memory linear in n.
#pragma once

#include <vector>

#include "../pairwise/pairwise.hpp"
#include "selection.hpp"

namespace fastembed::detail {

template <class T>
Index count_smaller(const T* values, Index count, T limit) {
  const Index whole = count - count % Pack<T>::size;
  return count_below(values, whole, limit) +
         std::count_if(values + whole, values + count, [=](T x) { return x < limit; });
}

/// Calls visit(s, row) with the distances from rows[s] to all points, its own being infinite.
/// `rows` is in ascending order.
template <class T, class Visit>
void for_each_row(const Pairwise<T>& distances, const std::vector<Index>& rows,
                  const Context& context, const Visit& visit) {
  constexpr Index kBatch = 16;
  std::atomic<Index> finished{0};
  parallel_for(
      context, Index(rows.size()), kBatch, [&] { return Matrix<T>(kBatch, distances.cols); },
      [&](Index begin, Index end, Matrix<T>& buffer) {
        for (Index s = begin, run = 1; s < end; s += run) {
          for (run = 1; s + run < end && rows[s + run] == rows[s] + run;) ++run;
          fill_rows<T>(distances, rows[s], buffer.topRows(run), context);
          require_finite_tile<T>(buffer.topRows(run), rows[s], 0);
          for (Index r = 0; r < run; ++r) {
            buffer(r, rows[s + r]) = kInfinity<T>;
            visit(s + r, &buffer(r, 0));
          }
        }
        context.report(double(finished += end - begin) / double(rows.size()));
      });
}

}  // namespace fastembed::detail
