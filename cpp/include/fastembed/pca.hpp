// Principal component analysis of dense or sparse rows.
#pragma once

#include "linalg/signs.hpp"
#include "pca/axes.hpp"
#include "pca/model.hpp"
#include "pca/moments.hpp"
#include "pca/rounding.hpp"

namespace fastembed {

struct PcaOptions {
  /// With none of these three, min(rows, columns) components are kept.
  std::optional<Index> n_components;
  std::optional<double> variance_share;  ///< Keep the fewest that explain more than this.
  bool mle = false;                      ///< Keep as many as Minka's evidence prefers.
  bool scale = false;                    ///< Divide each column by its standard deviation.
  EigenOptions solver;
};

struct PcaResult {
  PcaModel model;
  /// Set when the fit formed the covariance matrix anyway, so that more rows can be merged in.
  std::optional<Moments> moments;
};

namespace detail {

/// Whole weights stand for repeated rows, which also sets the default number of components. Those
/// beyond the distinct rows are all zero, so large counts do not add them without limit.
inline Index rows_when_repeated(const Vector<double>& weights, Index rows) {
  const bool whole = std::all_of(weights.data(), weights.data() + weights.size(),
                                 [](double w) { return w == std::floor(w); });
  return weights.size() > 0 && whole ? Index(std::min(weights.sum(), double(rows + 100))) : rows;
}

/// The part of a fit that does not depend on how the data is stored.
class PcaPlan {
 public:
  PcaPlan(const Columns& columns, Index most, double epsilon, const PcaOptions& options)
      : columns_(columns), options_(options), most_(most), epsilon_(epsilon) {
    const Index count = options.n_components.value_or(most);
    require(count >= 0 && count <= most, "n_components=", count, " must be between 0 and ",
            "min(n_samples, n_features)=", most, ".");
    const double share = options.variance_share.value_or(0.5);
    require(share > 0 && share < 1, "A variance share must lie between 0 and 1, but is ", share,
            ".");
    scale_ = Vector<double>::Ones(columns.mean.size());
    const double root_freedom = std::sqrt(columns.size.degrees_of_freedom());
    require(root_freedom > 0,
            "One sample_weight is so large that the other rows vanish beside it. ",
            "Bring the weights closer together.");
    for (Index j = 0; options.scale && j < scale_.size(); ++j) {
      if (columns.spread[j] > 0) scale_[j] = columns.spread[j] / root_freedom;
    }
    // Z is scaled so that its longest column has a length near 1.
    const double unit = unit_scale<double>(columns.spread.cwiseQuotient(scale_).maxCoeff());
    to_deviation_ = 1 / (unit * root_freedom);
    factor = (columns.spread.array() > 0).select(unit * scale_.cwiseInverse(), 0);
    lengths = columns.spread.cwiseProduct(factor);
    rank_bound_ = std::min<Index>(columns.size.rows - 1, (lengths.array() > 0).count());
    wanted = {std::min(count, rank_bound_),
              options.variance_share ? share * lengths.squaredNorm() : kInfinity<double>};
  }

  /// Whether the whole spectrum is wanted.
  bool complete() const { return wanted.count == rank_bound_ && !options_.variance_share; }

  /// `varies` may vouch for a direction whose variance is within the bound on rounding.
  PcaModel model(const PrincipalAxes& axes,
                 const std::function<bool(const Vector<double>&)>& varies = nullptr) const {
    const Index d = scale_.size();
    std::vector<Index> real;
    const Vector<double> rounding = rounding_by_column(columns_, factor, epsilon_);
    Vector<double> bounds = Vector<double>::Zero(axes.vectors.cols());
    for (Index j = 0; j < axes.vectors.rows(); ++j)
      bounds += rounding[j] * axes.vectors.row(j).cwiseAbs2().transpose();
    for (Index k = 0; k < axes.values.size(); ++k) {
      if (axes.values[k] > bounds[k] ||
          (varies && varies(factor.cwiseProduct(axes.vectors.col(k)))))
        real.push_back(k);
    }
    Vector<double> values = Vector<double>::Zero(most_);
    for (std::size_t k = 0; k < real.size(); ++k) values[k] = axes.values[real[k]];
    const Index count = options_.mle ? most_likely_rank(values, double(columns_.size.rows))
                        : options_.variance_share ? std::max<Index>(1, Index(real.size()))
                                                  : options_.n_components.value_or(most_);
    Matrix<double> vectors = Matrix<double>::Zero(d, count);
    const Index filled = std::min(count, Index(real.size()));
    for (Index j = 0; j < d; ++j) {
      for (Index k = 0; k < filled && lengths[j] > 0; ++k) vectors(j, k) = axes.vectors(j, real[k]);
    }
    fix_signs(vectors, epsilon_);

    const double total = lengths.squaredNorm();
    const bool all_known =
        axes.values.size() == rank_bound_ || (count > 0 && values[count - 1] == 0);
    const double left =
        all_known ? values.tail(most_ - count).sum() : std::max(0.0, total - values.sum());
    const Index others = std::min(d, columns_.size.rows) - count;
    return {columns_.mean,
            scale_,
            vectors.transpose(),
            to_deviation_ * values.head(count).cwiseSqrt(),
            values.head(count) / (total > 0 ? total : 1),
            others > 0 ? to_deviation_ * std::sqrt(left / double(others)) : 0,
            columns_.size.degrees_of_freedom(),
            axes.convergence};
  }

  Vector<double> factor, lengths;  ///< Of the columns of Z.
  AxesWanted wanted;

 private:
  const Columns& columns_;
  const PcaOptions& options_;
  Index most_, rank_bound_;
  double epsilon_, to_deviation_;
  Vector<double> scale_;
};

/// An error in a large axis would pass for a small one.
inline EigenOptions tightened(EigenOptions options) {
  options.tolerance = 1e-13;
  return options;
}

/// The model of rows that are not at hand, from solve(plan, solver), which finds the axes of ZᵀZ.
template <class Solve>
PcaModel pca_without_rows(const Columns& columns, double epsilon, const PcaOptions& options,
                          const Solve& solve) {
  const Index d = columns.mean.size();
  const bool counted = options.n_components.has_value() || options.mle;
  const PcaPlan plan(columns, counted ? d : std::min(d, columns.size.rows), epsilon, options);
  if (plan.wanted.count == 0) return plan.model({});
  PrincipalAxes axes = solve(plan, tightened(options.solver));
  // The rounding of ZᵀZ hides the smallest.
  const double null = 16 * std::sqrt(double(d)) * kEpsilon<double> * axes.values[0];
  axes.values = (axes.values.array() > null).select(axes.values, 0);
  return plan.model(axes);
}

}  // namespace detail

/// PCA of an Eigen matrix or a SparseView, which is not copied. No weights stands for equal ones.
template <class Data, class T = typename Data::Cell>
PcaResult pca(const Data& X, const PcaOptions& options = {}, const Vector<double>& weights = {},
              const Context& context = Context()) {
  context.begin_stage("components");
  require(!options.mle || X.rows >= X.cols,
          "n_components='mle' is only supported if n_samples >= n_features. Give a count instead.");
  const Columns columns = describe_columns(X, weights, context);
  const Index rows = options.n_components ? X.rows : detail::rows_when_repeated(weights, X.rows);
  const detail::PcaPlan plan(columns, std::min(rows, X.cols), kEpsilon<T>, options);
  const Centering centering{columns.mean, plan.factor, weights};

  PrincipalAxes axes;
  bool solved = plan.wanted.count == 0;
  // Small problems go straight to double, and so do factors that T cannot hold.
  if (!solved && !plan.complete() && X.rows * X.cols > 100'000 &&
      plan.factor.maxCoeff() < std::numeric_limits<T>::max()) {
    const auto Z = center<T>(X, centering, context);
    axes = gram_axes(Z, plan.wanted, options.solver, context);
    solved = axes.values.minCoeff() > kResolved<T> * axes.values[0];
    if (solved) to_column_space(axes, Z);
  }
  if (!solved) {
    const auto Z = center<double>(X, centering, context);
    const EigenOptions tight = detail::tightened(options.solver);
    axes = gram_axes(Z, plan.wanted, tight, context);
    refine_small_axes(axes, Z, tight, context);
    to_column_space(axes, Z);
  }
  PcaResult result{plan.model(axes,
                              [&](const Vector<double>& direction) {
                                return varies_beyond_rounding(X, weights, direction);
                              }),
                   {}};
  if (plan.lengths.isZero(0) && dense_is_cheaper(X.cols, 0)) axes.gram.setZero(X.cols, X.cols);
  if (axes.gram.size() > 0) {
    result.moments = {
        columns, detail::scale_both_sides(std::move(axes.gram), detail::reciprocals(plan.lengths)),
        kEpsilon<T>};
  }
  context.end_stage();
  return result;
}

template <class Derived>
PcaResult pca(const Eigen::MatrixBase<Derived>& X, const PcaOptions& options = {},
              const Vector<double>& weights = {}, const Context& context = Context()) {
  return pca(Strided(X), options, weights, context);
}

/// PCA of the rows that the moments describe. Without the rows there is no second pass, so an axis
/// with less than about 1e-14 of the largest variance counts as null.
inline PcaModel pca(const Moments& moments, const PcaOptions& options = {},
                    const Context& context = Context()) {
  const auto solve = [&](const detail::PcaPlan& plan, const EigenOptions& solver) {
    return axes_of_gram(detail::scale_both_sides(moments.correlation, plan.lengths), plan.wanted,
                        solver, context);
  };
  return detail::pca_without_rows(moments.columns, moments.epsilon, options, solve);
}

/// Takes the columns' factors and a block of vectors, and returns the sum of scatter_times over all
/// parts of the rows.
using ScatterProduct = std::function<Matrix<double>(const Vector<double>&, const Matrix<double>&)>;

/// Likewise for rows that are held in parts elsewhere and are too wide for moments. `columns` is
/// merged from describe_columns, and `epsilon` is the relative rounding of their type.
inline PcaModel pca(const Columns& columns, double epsilon, const ScatterProduct& product,
                    const PcaOptions& options = {}, const Context& context = Context()) {
  const Index d = columns.mean.size();
  const auto solve = [&](const detail::PcaPlan& plan, const EigenOptions& solver) {
    const auto apply = [&](const Matrix<double>& block) {
      Matrix<double> sum = product(plan.factor, block);
      require(sum.rows() == d && sum.cols() == block.cols(), "The product has the wrong shape.");
      return sum;
    };
    return detail::solve_until_enough(plan.wanted, [&](Index count) {
      return top_eigenpairs(Operator<double>{d, apply}, count, solver, context);
    });
  };
  return detail::pca_without_rows(columns, epsilon, options, solve);
}

/// ZᵀZ times a block, where Z is these rows of a larger table, centred and scaled as that table is.
template <template <class> class Data, class T>
Matrix<double> scatter_times(const Data<T>& X, const Centering& centering,
                             const Matrix<double>& block, const Context& context = Context()) {
  for (const Index size : {centering.mean.size(), centering.factor.size(), block.rows()}) {
    detail::require_columns(X.cols, size);
  }
  require_row_weights(centering.weights, X.rows);
  const auto Z = center<double>(X, centering, context);
  return Z.transposed_times(Z.times(block));
}

}  // namespace fastembed
