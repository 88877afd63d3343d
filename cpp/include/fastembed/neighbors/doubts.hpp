// The exhaustive search for the rows that a faster one could not vouch for.
#pragma once

#include "exhaustive.hpp"
#include "searchable.hpp"

namespace fastembed::detail {

template <class T>
bool is_in_doubt(const Neighbors<T>& found, Index row) {
  return std::isnan(found.distances(row, 0));
}

/// The true lists of these rows of the queries. With `own`, the queries are the points.
template <class T>
Neighbors<T> true_lists(const Points& queries, const std::vector<Index>& rows, const Points& points,
                        bool own, Index k, const Context& context) {
  const Neighbors<T> exact = renumbering(
      MessagePart::Kind::kRow, [&](Index i) { return rows[i]; },
      [&] { return search_exhaustively<T>(queries.subset(rows), points, k + own, context); });
  Neighbors<T> lists(Index(rows.size()), k);
  for (Index i = 0; i < Index(rows.size()); ++i) {
    for (Index from = 0, to = 0; to < k; ++from) {
      if (own && exact.indices(i, from) == rows[i]) continue;
      lists.indices(i, to) = exact.indices(i, from);
      lists.distances(i, to++) = exact.distances(i, from);
    }
  }
  return lists;
}

template <class T>
void settle_doubts(const Points& queries, const Points& points, bool own, Neighbors<T>& found,
                   const Context& context) {
  const std::vector<Index> rows =
      those_with(queries.size(), [&](Index i) { return is_in_doubt(found, i); });
  if (!rows.empty())
    put_rows(found, rows, true_lists<T>(queries, rows, points, own, found.indices.cols(), context));
}

/// Streams a search of these points, if it can stream. A list in doubt is held back, and its true
/// one follows at the end.
template <class T>
std::optional<Searched> stream_settled(const Search<T>& search, const Points& points, Index k,
                                       const TakeLists<T>& take, const Context& context) {
  std::vector<char> doubted(points.size(), false);  // By place.
  const auto take_the_sure = [&](const std::vector<Index>& places, Neighbors<T>& lists) {
    std::vector<Index> sure, sure_places;
    for (Index q = 0; q < Index(places.size()); ++q) {
      doubted[places[q]] = is_in_doubt(lists, q);
      if (!doubted[places[q]]) sure.push_back(q), sure_places.push_back(places[q]);
    }
    if (sure.size() < places.size()) lists = take_lists(lists, sure);
    take(sure_places, lists);
  };
  const std::optional<Searched> searched = search.stream(k, take_the_sure, context);
  const std::vector<Index> places = those_with(points.size(), [&](Index p) { return doubted[p]; });
  if (places.empty()) return searched;
  std::vector<Index> rows;
  for (const Index place : places) rows.push_back(searched->order[place]);
  Neighbors<T> lists = true_lists<T>(points, rows, points, true, k, context);
  lists.order.assign(rows.begin(), rows.end());
  take(places, lists);
  return searched;
}

}  // namespace fastembed::detail
