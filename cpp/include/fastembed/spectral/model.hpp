// What kernel PCA and classical MDS keep, and how they place new points with it.
#pragma once

#include "../linalg/eigensolver.hpp"
#include "../pairwise/blocks.hpp"
#include "feature_axes.hpp"

namespace fastembed {

namespace detail {

/// How a pairwise value x becomes an inner product: scale * x for a kernel, and
/// -½ (scale * x + cailliez)² - lingoes for a distance between different points.
struct InnerProductRule {
  bool from_distance = false;
  double scale = 1, cailliez = 0, lingoes = 0;

  /// `from` may be `to`. With `by_value`, a distance of 0 marks a point's own pair.
  template <class T>
  void convert(Strided<T> from, Span<T> to, bool by_value) const {
    using P = Pack<T>;
    const P factor = P(T(scale)), shift = P(T(cailliez)), drop = P(T(-lingoes)), zero(0),
            minus_half(T(-0.5));
    for (Index i = 0; i < from.rows; ++i) {
      const auto each = [&, in = &from(i, 0), out = &to(i, 0)](const auto& f) {
        for_each_pack<T>(from.cols, [&](Index j, Index count) {
          f(P::load_first(in + j, count)).store_first(out + j, count);
        });
      };
      const auto product = [=](P x) {
        const P d = fma(factor, x, shift);
        return fma(minus_half * d, d, drop);
      };
      if (!from_distance) {
        each([=](P x) { return factor * x; });
      } else if (by_value) {
        each([=](P x) { return select(x == zero, zero, product(x)); });
      } else {
        each(product);
      }
    }
  }
};

}  // namespace detail

/// A point whose inner products with the fitted points are k lies at
/// unit * ((k - means)ᵀ projection - offset).
struct SpectralModel {
  detail::InnerProductRule rule;
  Vector<double> means;
  Matrix<double> projection;
  Vector<double> offset;
  double unit = 1;
  Points reference = {};  ///< The fitted points, or the landmarks.
  /// Takes the place of all the above where the fit was a PCA of the features.
  std::optional<detail::FeatureAxes> features = {};

  /// About 1 / λ for each axis in the rule's scale, and 0 for a zero axis.
  Vector<double> inverse_eigenvalues() const {
    // A row at a time, since the projection may have n² cells.
    Vector<double> sums = Vector<double>::Zero(projection.cols());
    for (Index i = 0; i < projection.rows(); ++i) sums += projection.row(i).cwiseAbs2().transpose();
    return sums;
  }

  /// Whether an axis is so small beside the inner products that float would blur it, or the
  /// unit is too small for float.
  bool needs_double() const {
    if (unit < std::numeric_limits<float>::min()) return true;
    const Vector<double> inverses = inverse_eigenvalues();
    if (inverses.size() == 0 || inverses[0] == 0) return false;
    return 1 / inverses.maxCoeff() <
           detail::kResolved<float> * (1 / inverses[0] + means.cwiseAbs().sum());
  }
};

namespace detail {

/// Writes k - means for the rows from `row` on.
template <class T>
void centered_products(const SpectralModel& model, const Pairwise<T>& values, Index row,
                       Span<T> out, const Context& context) {
  fill_rows(values, row, out, context);
  require_finite_tile(out, row, 0);
  model.rule.convert<T>(out, out, true);
  out.rowwise() -= model.means.transpose().cast<T>().eval();
  // The projection ignores a constant in each row, but its rounding would not.
  out.colwise() -= out.col(0).eval();
}

template <class T>
Matrix<T> require_placed(Matrix<T> map) {
  require(std::isfinite(largest_magnitude(map.data(), map.size())),
          "The new points are too far from the fitted ones for their type. Check their units.");
  return map;
}

/// The places of points, in the precision of their values to the reference.
template <class T>
Matrix<double> project(const SpectralModel& model, const Pairwise<T>& values,
                       const Context& context) {
  require_fitted_columns(values.cols, model.means.size());
  require(model.projection.rows() == values.cols && model.projection.cols() == model.offset.size(),
          "The model is damaged.");
  constexpr Index kBatch = 4 * 6;  // Whole register tiles on each instruction set.
  const Matrix<T> projection = model.projection.cast<T>();
  const Panels<T> panels(projection);
  Matrix<double> map = large_matrix<double>(values.rows, projection.cols());
  std::atomic<Index> finished{0};
  parallel_for(
      context, values.rows, kBatch,
      [&] { return std::pair(Matrix<T>(kBatch, values.cols), Matrix<T>(kBatch, map.cols())); },
      [&](Index begin, Index end, auto& buffers) {
        auto products = buffers.first.topRows(end - begin),
             scores = buffers.second.topRows(end - begin);
        centered_products<T>(model, values, begin, products, context);
        multiply_into<T>(scores, products, panels);
        for (Index i = begin; i < end; ++i) {
          for (Index k = 0; k < map.cols(); ++k)
            map(i, k) = model.unit * (scores(i - begin, k) - model.offset[k]);
        }
        context.report(double(finished += end - begin) / double(values.rows));
      });
  return require_placed(std::move(map));
}

inline Matrix<double> project(const SpectralModel& model, const PairwiseRef& values,
                              const Context& context) {
  return values.visit([&](const auto& each) { return project(model, each, context); });
}

}  // namespace detail

/// Places new points on the map of a fit.
inline Matrix<double> transform(const SpectralModel& model, const Points& points,
                                const Context& context = Context()) {
  if (model.features) return detail::require_placed(project(*model.features, points, context));
  return detail::place_in_blocks(
      points,
      points.single() && model.needs_double() ? model.reference.in_double() : model.reference,
      model.projection.cols(), context,
      [&](const PairwiseRef& values) { return detail::project(model, values, context); });
}

/// The same from their distances or kernel values to the fitted points, in that precision.
template <class T>
Matrix<T> transform(const SpectralModel& model, const Pairwise<T>& values,
                    const Context& context = Context()) {
  return detail::require_placed<T>(transform(model, Points(values), context).template cast<T>());
}

}  // namespace fastembed
