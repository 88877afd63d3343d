// Pairwise values whose precision is known only at run time.
#pragma once

#include <memory>

#include "pairwise.hpp"

namespace fastembed {

/// A Pairwise of either precision, or none. It refers to the values, or shares in owning them.
class PairwiseRef {
 public:
  PairwiseRef() = default;
  PairwiseRef(const Pairwise<float>& values, std::shared_ptr<const void> owner = {})
      : floats_(&values), owner_(std::move(owner)) {}
  PairwiseRef(const Pairwise<double>& values, std::shared_ptr<const void> owner = {})
      : doubles_(&values), owner_(std::move(owner)) {}

  explicit operator bool() const { return floats_ || doubles_; }
  bool single() const { return floats_; }

  /// The values, which must be of this precision.
  template <class T>
  const Pairwise<T>& as() const {
    const auto* values = std::get<const Pairwise<T>*>(std::pair(floats_, doubles_));
    detail::require(values, "Expected pairwise values of one floating type.");
    return *values;
  }

  template <class Body>
  auto visit(const Body& body) const {
    return floats_ ? body(*floats_) : body(*doubles_);
  }
  Index rows() const { return floats_ ? floats_->rows : doubles_->rows; }
  Index cols() const { return floats_ ? floats_->cols : doubles_->cols; }
  bool stored() const { return floats_ ? floats_->stored() : doubles_->stored(); }

  /// Calls visit(i, values) on each row of a tile that is at most kTileWidth wide.
  template <class Visit>
  void for_each_row(Index row, Index col, Index height, Index width, const Visit& visit_row) const {
    visit([&](const auto& values) { read(values, row, col, height, width, visit_row); });
  }

 private:
  template <class T, class Visit>
  static void read(const Pairwise<T>& values, Index row, Index col, Index height, Index width,
                   const Visit& visit_row) {
    using detail::kTileWidth;
    constexpr Index kRows = 16;  // These stay in the first-level cache.
    alignas(64) T buffer[kRows * kTileWidth];
    for (Index top = 0; top < height; top += kRows) {
      const Index count = std::min(kRows, height - top);
      Eigen::Map<Matrix<T>, 0, Eigen::OuterStride<>> part(buffer, count, width, kTileWidth);
      values.fill(row + top, col, part);
      for (Index i = 0; i < count; ++i) visit_row(top + i, buffer + i * kTileWidth);
    }
  }

  const Pairwise<float>* floats_ = nullptr;
  const Pairwise<double>* doubles_ = nullptr;
  std::shared_ptr<const void> owner_;
};

namespace detail {

/// The rows [begin, end) in full, in double.
inline Matrix<double> read_rows(const PairwiseRef& values, Index begin, Index end) {
  Matrix<double> rows(end - begin, values.cols());
  for (Index col = 0; col < rows.cols(); col += kTileWidth) {
    const Index width = std::min(kTileWidth, rows.cols() - col);
    values.for_each_row(begin, col, end - begin, width, [&](Index i, const auto* part) {
      std::copy_n(part, width, &rows(i, col));
    });
  }
  return rows;
}

/// Owns new values, and keeps `source`, to which they refer, for as long.
template <class Values, class Source, class... Arguments>
PairwiseRef make_pairwise(Source source, const Arguments&... arguments) {
  const std::shared_ptr<const Values> values(
      new Values(arguments...), [kept = std::move(source)](const Values* made) { delete made; });
  return {*values, values};
}

}  // namespace detail

}  // namespace fastembed
