// Variables fitted to a map after it was made: numbers as arrows, and categories as centroids.
#pragma once

#include "permutations.hpp"
#include "terms.hpp"

namespace fastembed {

struct FittedVariable {
  /// For numbers, that of their regression on the axes. For categories, the share of the map's sum
  /// of squares that lies between the groups.
  double r2 = 0;
  double p = 0;
  /// For numbers: the unit vector along which they rise fastest, or 0 if there is none.
  Vector<double> direction;
  Matrix<double> centroids;  ///< For categories: a row for each level.
  bool testable = true;      ///< False if it is constant within each stratum, so that p is 1.
};

namespace detail {

/// A map about its mean, and the regressions on its axes.
class MapAxes {
 public:
  explicit MapAxes(const Matrix<double>& map) : centered_(map) {
    centered_ *= unit_scale<double>(largest_magnitude(map.data(), map.size()));
    for (Index k = 0; k < map.cols(); ++k) subtract_mean(centered_.col(k));
    const double length = centered_.norm();
    require(length > 0, "All the points of the map are the same, so nothing can be fitted to it.");
    centered_ /= length;
    Basis basis{Partition(map.rows())};
    for (Index k = 0; k < map.cols(); ++k) {
      if (basis.add(centered_.col(k))) independent_.push_back(k);
    }
    basis_ = basis.vectors();
  }

  Index rank() const { return Index(basis_.size()); }

  /// x is centred, and has length 1.
  double r2_of_numbers(const Vector<double>& x) const {
    double r2 = 0;
    for (const Vector<double>& q : basis_) r2 += square(q.dot(x));
    return std::min(r2, 1.0);
  }

  double r2_of_groups(const Vector<double>& codes, Index levels) const {
    Matrix<double> sums = Matrix<double>::Zero(levels, centered_.cols());
    Vector<double> sizes = Vector<double>::Zero(levels);
    for (Index i = 0; i < codes.size(); ++i) {
      const Index level = Index(codes[i]);
      for (Index k = 0; k < sums.cols(); ++k) sums(level, k) += centered_(i, k);
      ++sizes[level];
    }
    return std::min(sums.rowwise().squaredNorm().cwiseQuotient(sizes.cwiseMax(1)).sum(), 1.0);
  }

  /// The coefficients of x at unit length. An axis that follows from those before it gets 0.
  Vector<double> direction_of(Vector<double> x) const {
    Vector<double> coefficients = Vector<double>::Zero(centered_.cols());
    for (Index k = rank() - 1; k >= 0; --k) {
      const Vector<double> axis = centered_.col(independent_[k]);
      x -= (coefficients[independent_[k]] = basis_[k].dot(x) / basis_[k].dot(axis)) * axis;
    }
    return rescaled(coefficients).normalized();
  }

 private:
  Matrix<double> centered_;  // Its squares sum to 1.
  std::vector<Index> independent_;
  std::vector<Vector<double>> basis_;
};

}  // namespace detail

/// Fits and tests each variable on its own. As in vegan, an order p stands for the values x[p].
inline std::vector<FittedVariable> fit_variables(const Matrix<double>& map,
                                                 const std::vector<Variable>& variables,
                                                 const Permutations& permutations = {},
                                                 const Context& context = Context()) {
  using namespace detail;
  const Index n = map.rows(), count = Index(variables.size());
  require(map.size() > 0 && count > 0, "This needs a map, and at least one variable.");
  require_finite<double>(map, "The map", context);
  const MapAxes axes(map);
  std::vector<Vector<double>> columns;
  for (const Variable& variable : variables) {
    require_usable(variable, n);
    require(variable.categorical() || axes.rank() < n - 1, "A map of ", n, " points on ",
            axes.rank(), " axes fits any numbers exactly. Pass only its first few axes.");
    columns.push_back(variable.categorical() ? variable.values
                                             : centered(variable.values).normalized());
  }

  context.begin_stage("permutations");
  const Orders orders(permutations, n);
  Matrix<double> r2 = table_for(orders, count);
  parallel_for(context, orders.count(), chunk_for(map.size() * count), [&](Index begin, Index end) {
    Vector<double> x(n);
    for (Index number = begin; number < end; ++number) {
      const std::vector<PointId> order = orders[number];
      for (Index v = 0; v < count; ++v) {
        for (Index i = 0; i < n; ++i) x[i] = columns[v][order[i]];
        const Index levels = Index(variables[v].levels.size());
        r2(number, v) = levels ? axes.r2_of_groups(x, levels) : axes.r2_of_numbers(x);
        context.poll();
      }
    }
  });

  std::vector<FittedVariable> fits(count);
  for (Index v = 0; v < count; ++v) {
    fits[v].r2 = r2(0, v);
    fits[v].p = p_value(r2.col(v));
    fits[v].testable = orders.count() == 1 || !orders.keeps(variables[v].values);
    if (variables[v].categorical()) {
      fits[v].centroids = centroids_of(variables[v], map);
    } else {
      fits[v].direction = axes.direction_of(columns[v]);
    }
  }
  context.end_stage();
  return fits;
}

}  // namespace fastembed
