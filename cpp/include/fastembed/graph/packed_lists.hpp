// The weighted neighbours of many points, at four bytes an edge. Their symmetric graph would take
// four times that, so it is made a band of rows at a time.
#pragma once

#include "graph.hpp"

namespace fastembed::detail {

/// An edge is one word. Its low bits are the other point, and the rest is a short float from 0
/// to 1. Among a million points that is good to 0.2%, about as the attraction rounds it anyway.
class PackedLists {
 public:
  PackedLists() = default;
  PackedLists(Index n, Index k) : id_mask_(std::uint32_t(id_mask_for(n))) {
    require_memory(12 * double(n) * double(k), Message("A graph of ", n * k, " edges"),
                   "Use fewer neighbours, or a lower perplexity.");
    words_ = large_matrix<std::uint32_t>(n, k);
  }

  /// Sets the list of the point at this place of the order.
  template <class T>
  void set(Index place, const PointId* ids, const T* weights) {
    std::uint32_t* const out = &words_(place, 0);
    for (Index e = 0, k = words_.cols(); e < k; ++e) out[e] = pack(ids[e], float(weights[e]));
  }

  /// Calls take(band, first) on consecutive rows of the graph, whose points are numbered by their
  /// places. Each edge gets the sum of its two weights, each times factor(the place that it
  /// leaves). The lists are used up on the way. Every band but the last has a multiple of `unit`
  /// rows.
  template <class Factor, class Take>
  void symmetrize(const std::vector<PointId>& order, const Factor& factor, Index unit,
                  const Context& context, const Take& take) {
    constexpr Index kBands = 32;
    const Index n = words_.rows(), k = words_.cols();
    renumber(ranks_in(order), context);
    const auto for_each_edge = [&](Index i, const auto& visit) {
      const std::uint32_t mask = id_mask_, *const row = &words_(i, 0);
      for (Index e = 0; e < k; ++e) {
        if (row[e] > mask) visit(PointId(row[e] & mask), weight_of(row[e] & ~mask));
      }
    };
    std::vector<PointId> counts;
    std::vector<Index> starts(n + 1, 0);
    Matrix<std::uint32_t> incoming;
    list_incoming(
        n, for_each_edge, counts, context,
        [&] {
          for (Index i = 0; i < n; ++i) starts[i + 1] = starts[i] + counts[i];
          incoming = large_matrix<std::uint32_t>(1, starts[n]);
        },
        [&](PointId j, PointId number, PointId source, float weight) {
          incoming.data()[starts[j] + number] = pack(source, weight);
        });

    Graph band;
    for (Index first = 0, last; first < n; first = last) {
      last = std::min(n, first + round_up(ceil_div(n, kBands), unit));
      band.order.assign(order.begin() + first, order.begin() + last);
      band.lengths.assign(counts.begin() + first, counts.begin() + last);
      band.starts.resize(last - first + 1);
      for (Index i = 0; i <= last - first; ++i)
        band.starts[i] = starts[first + i] - starts[first] + i * k;
      band.allocate();
      parallel_for(context, band.size(), 512, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          const std::uint32_t mask = id_mask_, *const row = incoming.data() + starts[first + i];
          PointId* const columns = band.columns.data() + band.starts[i];
          float* const values = band.values_of(i);
          for (Index e = 0, count = band.lengths[i]; e < count; ++e) {
            columns[e] = PointId(row[e] & mask);
            values[e] = factor(columns[e]) * weight_of(row[e] & ~mask);
          }
        }
      });
      const auto outgoing = [&](Index i, const auto& visit) {
        for_each_edge(first + i, [&, own = factor(first + i)](PointId j, float weight) {
          visit(j, own * weight);
        });
      };
      add_outgoing(band, n, outgoing, std::plus<float>(), context);
      release_first(words_, last * k);
      release_first(incoming, starts[last]);
      take(std::as_const(band), first);
    }
    words_ = {};
  }

 private:
  /// With this added, a weight's exponent takes four bits.
  static constexpr float kFloor = 0x1p-15f;
  static constexpr std::uint32_t kFloorBits = (127 - 15) << 23;

  FASTEMBED_INLINE std::uint32_t pack(PointId id, float weight) const {
    std::uint32_t bits;
    weight += kFloor;
    std::memcpy(&bits, &weight, sizeof bits);
    return ((((bits - kFloorBits) << 5) + id_mask_ / 2) & ~id_mask_) | std::uint32_t(id);
  }

  static FASTEMBED_INLINE float weight_of(std::uint32_t high_bits) {
    const std::uint32_t bits = (high_bits >> 5) + kFloorBits;
    float weight;
    std::memcpy(&weight, &bits, sizeof weight);
    return weight - kFloor;
  }

  void renumber(const std::vector<PointId>& rank, const Context& context) {
    parallel_for(context, words_.size(), 1 << 16, [&](Index begin, Index end) {
      const std::uint32_t mask = id_mask_;
      for (std::uint32_t* word = words_.data() + begin; word != words_.data() + end; ++word)
        *word = (*word & ~mask) | std::uint32_t(rank[*word & mask]);
    });
  }

  std::uint32_t id_mask_ = 0;
  Matrix<std::uint32_t> words_;
};

}  // namespace fastembed::detail
