// The checks that a matrix of distances or inner products is what it claims to be.
#pragma once

#include "../core/medians.hpp"
#include "pairwise.hpp"

namespace fastembed {

/// What a matrix must be.
struct Expect {
  bool distances = true;  ///< No negative cell and, if it is symmetric, a zero diagonal.
  bool symmetric = true;
  bool missing_allowed = false;  ///< NaN marks a missing pair.
  /// With `symmetric`, the way from i to j may still differ from the way back.
  bool directed = false;
};

/// Of a kernel or Gram matrix.
constexpr Expect kInnerProducts{/*distances=*/false};
/// Of the distances from new points to the fitted ones.
constexpr Expect kDistancesToFitted{/*distances=*/true, /*symmetric=*/false};
/// Of the dissimilarities of a stress fit.
constexpr Expect kDistancesWithGaps{/*distances=*/true, /*symmetric=*/true,
                                    /*missing_allowed=*/true};
/// Of the distances among points of which each finds its neighbours in its own row, as in t-SNE.
constexpr Expect kDirectedDistances{/*distances=*/true, /*symmetric=*/true,
                                    /*missing_allowed=*/false, /*directed=*/true};

namespace detail {

/// How far a matrix may be from symmetric or semidefinite, relative to its size. Values that were
/// summed over many features, or computed as ‖a‖² + ‖b‖² - 2a·b, are off by many ulps.
template <class T>
constexpr T kComputedRounding = sizeof(T) == 4 ? T(1e-5) : T(1e-10);

/// The rounding of given values, relative to an ordinary one. Their type does not tell it, since
/// they may have been computed in float or printed with six digits before they became doubles.
constexpr double kGivenRounding = 1e-4;

/// How far a diagonal may be from 0, relative to an ordinary distance. In float, 1 - cosine and
/// ‖a‖² + ‖b‖² - 2a·b leave this much for rows that are far from the origin. A diagonal of
/// similarities is as large as any cell.
constexpr double kDiagonalRounding = 0.02;

/// The size that nine tenths of a sample of the nonzero cells stay under. Unlike the largest cell,
/// it is not raised by a fill value, which would excuse real faults as rounding.
template <class T>
T ordinary_size(const Pairwise<T>& values) {
  constexpr Index kSide = 32;
  const Index rows = std::min(kSide, values.rows), cols = std::min(kSide, values.cols);
  std::vector<T> sizes;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      const T size = std::abs(values.at(i * values.rows / rows, j * values.cols / cols));
      if (size > 0 && std::isfinite(size)) sizes.push_back(size);
    }
  }
  if (sizes.empty()) return 0;
  return decile(sizes, 9);
}

/// How far a matrix may break the rules through rounding alone.
template <class T>
struct Slack {
  Slack(const Pairwise<T>& values, T largest, Expect expect) {
    if (!std::isfinite(largest)) return;
    const T ordinary = ordinary_size(values);
    cell = std::max(largest * kComputedRounding<T>, ordinary * T(kGivenRounding));
    // ‖a‖² + ‖b‖² - 2a·b leaves the square root of its rounding on the diagonal.
    diagonal = std::max(4 * std::sqrt(kEpsilon<T>) * largest, ordinary * T(kDiagonalRounding));
    if (!expect.distances || values.rows != values.cols) return;
    // What should be 0 shows how much the cells were rounded. Two of them may err in opposite ways.
    T shown = 0;
    for (Index i = 0; i < values.rows; ++i) shown = std::max(shown, std::abs(values.at(i, i)));
    if (shown <= ordinary * T(kDiagonalRounding)) cell = std::max(cell, 2 * shown);
  }

  T cell = 0, diagonal = 0;
};

/// Whether the first row or the first column is all zeros, as when only one triangle is filled in.
template <class T>
bool has_empty_edge(const Pairwise<T>& values) {
  bool row = true, column = true;
  for (Index i = 1; i < values.rows; ++i) {
    row = row && values.at(0, i) == 0;
    column = column && values.at(i, 0) == 0;
  }
  return row || column;
}

/// The extremes of a set of tiles. NaN in `poison` shows a cell that is not finite.
template <class T>
struct Extremes {
  T largest = 0, lowest = 0, asymmetry = 0, poison = 0;

  void add(const Span<T>& tile, const Matrix<T>& mirror) {
    using P = Pack<T>;
    P high(0), low(0), gap(0), bad(0);
    for (Index i = 0; i < tile.rows(); ++i) {
      const T *a = tile.data() + i * tile.outerStride(), *b = mirror.size() ? &mirror(i, 0) : a;
      for_each_pack<T>(tile.cols(), [&](Index j, Index count) {
        const P x = P::load_first(a + j, count), y = P::load_first(b + j, count);
        const P difference = abs(x - y);
        high = max(high, abs(x));
        low = min(low, min(x, y));
        gap = max(gap, difference);
        bad = fma(difference, P(0), bad);
      });
    }
    add({high.max_lane(), low.min_lane(), gap.max_lane(), bad.sum()});
  }

  void add(const Extremes& other) {
    largest = std::max(largest, other.largest), lowest = std::min(lowest, other.lowest);
    asymmetry = std::max(asymmetry, other.asymmetry), poison += other.poison;
  }
};

template <class T>
void check_cell(T value, T mirror, Index i, Index j, T slack, Expect expect) {
  if (!(expect.missing_allowed && std::isnan(value)))
    require_finite_cell(value, "The matrix", i, j);
  if (expect.distances && value < -slack) refuse_negative_distance(value, i, j);
  const T allowed = std::max(slack, std::abs(value) * T(kGivenRounding));
  if (!(std::abs(value - mirror) > allowed) && std::isnan(value) == std::isnan(mirror)) return;
  if (!expect.missing_allowed) require_finite_cell(mirror, "The matrix", j, i);
  require(false, std::setprecision(10), "The matrix must be symmetric, but row ", Row{i},
          ", column ", Column{j}, " is ", value, " and row ", Row{j}, ", column ", Column{i},
          " is ", mirror,
          value == 0 || mirror == 0 || std::isnan(value + mirror)
              ? ". If only one triangle is filled in, copy it to the other."
              : ". Average the two with (D + D.T) / 2.");
}

/// Names the first cell that breaks a rule, and returns whether the matrix is symmetric.
/// `mirror` is the transposed matrix, or null where symmetry holds by construction.
template <class T>
bool check_matrix(const Pairwise<T>& values, const Pairwise<T>* mirror, Expect expect,
                  const Context& context = Context()) {
  require(!expect.symmetric || values.rows == values.cols, "The matrix must be square, but has ",
          values.rows, " rows and ", values.cols,
          " columns. For a table of features, choose a metric or kernel.");
  struct Buffers {
    Matrix<T> tile, mirror;
  };
  const auto visit_band = [&](Index begin, Index end, Buffers& buffers, const auto& visit) {
    for_each_tile(values, begin, end, expect.symmetric ? begin : 0, buffers.tile, context,
                  [&](Index row, Index col, Span<T> tile) {
                    if (mirror) {
                      buffers.mirror.resize(kTileHeight, kTileWidth);
                      mirror->fill(row, col,
                                   buffers.mirror.topLeftCorner(tile.rows(), tile.cols()));
                    }
                    visit(row, col, tile);
                  });
  };
  std::vector<Extremes<T>> bands(ceil_div(values.rows, kTileHeight));
  parallel_for(
      context, values.rows, kTileHeight, [] { return Buffers(); },
      [&](Index begin, Index end, Buffers& buffers) {
        auto& band = bands[begin / kTileHeight];
        visit_band(begin, end, buffers, [&](Index, Index, Span<T> tile) {
          band.add(tile, buffers.mirror);
          if (std::isnan(band.poison)) {
            // A vector maximum may lose a value next to a NaN.
            for (Index i = 0; i < tile.rows(); ++i) {
              for (Index j = 0; j < tile.cols(); ++j) band.add({std::abs(tile(i, j))});
            }
          }
        });
      });
  Extremes<T> all;
  for (const auto& band : bands) all.add(band);

  const Slack<T> slack(values, all.largest, expect);
  const bool uneven = all.asymmetry > slack.cell;
  const bool directed = uneven && expect.directed && !has_empty_edge(values);
  Buffers buffers;
  if (std::isnan(all.poison) || (uneven && !directed) ||
      (expect.distances && all.lowest < -slack.cell)) {
    visit_band(0, values.rows, buffers, [&](Index row, Index col, Span<T> tile) {
      for (Index i = 0; i < tile.rows(); ++i) {
        for (Index j = 0; j < tile.cols(); ++j) {
          const T value = tile(i, j), other = mirror ? buffers.mirror(i, j) : value;
          check_cell(value, directed ? value : other, row + i, col + j, slack.cell, expect);
          if (directed) check_cell(other, other, col + j, row + i, slack.cell, expect);
        }
      }
    });
  }
  for (Index i = 0; expect.distances && expect.symmetric && i < values.rows; ++i) {
    const T own = values.at(i, i);
    require(!(own > slack.diagonal), "The distance from row ", Row{i}, " to itself (column ",
            Column{i}, ") is ", own,
            ", but the diagonal must be 0. If these are similarities, convert them to distances "
            "first.");
  }
  return expect.symmetric && !directed;
}

}  // namespace detail

}  // namespace fastembed
