// The shortest paths from one point, through a graph whose edges have lengths.
#pragma once

#include "../linalg/sparse.hpp"

namespace fastembed::detail {

/// A heap of whole numbers with four children to a node, of which the least is found without a
/// branch. That is where a search would otherwise spend its time.
class KeyHeap {
 public:
  using Key = std::uint64_t;

  bool empty() const { return size_ == 0; }

  void push(Key key) {
    if (keys_.size() < 4 * size_ + 8) keys_.resize(8 * size_ + 8, kNone);
    place(size_++, key);
  }

  Key pop() {
    const Key least = keys_[0], last = std::exchange(keys_[--size_], kNone);
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size_; child = 4 * hole + 1) {
      const Key* const four = &keys_[child];
      const std::size_t left = four[1] < four[0], right = 2 + (four[3] < four[2]),
                        best = left + (right - left) * (four[right] < four[left]);
      keys_[std::exchange(hole, child + best)] = four[best];
    }
    if (size_ > 0) place(hole, last);
    return least;
  }

 private:
  static constexpr Key kNone = ~Key(0);

  void place(std::size_t hole, Key key) {
    for (; hole > 0 && key < keys_[(hole - 1) / 4]; hole = (hole - 1) / 4)
      keys_[hole] = keys_[(hole - 1) / 4];
    keys_[hole] = key;
  }

  std::vector<Key> keys_;
  std::size_t size_ = 0;
};

/// The length from one point to each, by Dijkstra's search. It is infinite where there is no path.
inline std::vector<double> shortest_paths(const SparseView<double>& lengths, Index source,
                                          const Context& context) {
  std::vector<double> shortest(lengths.rows, kInfinity<double>);
  // A key is a length with the point in its last bits. A point that this takes too early is simply
  // taken again when its path gets shorter.
  KeyHeap::Key point_bits = 1;
  while (point_bits < KeyHeap::Key(lengths.rows)) point_bits = 2 * point_bits + 1;
  const auto key_of = [&](Index i) {
    KeyHeap::Key bits;
    std::memcpy(&bits, &shortest[i], sizeof bits);
    return (bits & ~point_bits) | KeyHeap::Key(i);
  };
  KeyHeap nearest;
  shortest[source] = 0;
  nearest.push(key_of(source));
  for (Index visits = 1; !nearest.empty(); ++visits) {
    const KeyHeap::Key key = nearest.pop();
    const Index i = Index(key & point_bits);
    if (visits % 1024 == 0) context.poll();
    if (key != key_of(i)) continue;
    const double here = shortest[i];
    for (Index e = lengths.offsets[i], last = lengths.offsets[i + 1]; e < last; ++e) {
      const Index j = lengths.columns[e];
      if (const double through = here + lengths.values[e]; through < shortest[j]) {
        shortest[j] = through;
        nearest.push(key_of(j));
        prefetch(lengths.columns + lengths.offsets[j]),
            prefetch(lengths.values + lengths.offsets[j]);
      }
    }
  }
  return shortest;
}

}  // namespace fastembed::detail
