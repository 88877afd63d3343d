// A map that is linear in known variables: Y = Z C (de Leeuw and Heiser 1980).
#pragma once

#include "../linalg/complement.hpp"
#include "configuration.hpp"

namespace fastembed::detail::stress {

/// The centred variables as Z = Q R, where Q has orthonormal columns.
class Variables {
 public:
  Variables(const Matrix<double>& Z, Index points, const Context& context)
      : context_(context),
        basis_(Z.transpose()),
        triangle_(Matrix<double>::Zero(Z.cols(), Z.cols())),
        means_(Z.cols()),
        scales_(Z.cols()) {
    require(Z.rows() == points, Option{"constraints"}, " has ", Z.rows(), " rows, but there are ",
            points, " points. Give one row for each.");
    for (Index j = 0; j < Z.cols(); ++j) {
      for (Index i = 0; i < points; ++i) {
        require(std::isfinite(Z(i, j)), "Column ", Column{j}, " of ", Option{"constraints"}, " is ",
                Z(i, j), " at row ", Row{i}, kCountedFromZero,
                ". Give every point a value, or leave that variable out.");
      }
      auto variable = basis_.row(j);
      variable *= scales_[j] = unit_scale<double>(largest_magnitude(variable.data(), points));
      means_[j] = subtract_mean(variable) / scales_[j];
      require(variable.norm() > 0, "Column ", Column{j}, " of ", Option{"constraints"},
              " is constant, so it cannot move any point. Leave it out.");
      const double rounding = rounding_of(variable.transpose());
      for (int pass = 0; pass < 2; ++pass) {
        triangle_.col(j).head(j) +=
            gram_schmidt_pass(variable, j, [&](Index k) { return basis_.row(k); });
      }
      triangle_(j, j) = variable.norm();
      require(triangle_(j, j) > rounding, "Column ", Column{j}, " of ", Option{"constraints"},
              " is aliased: it follows from the columns before it and a constant. Leave it out.");
      variable /= triangle_(j, j);
      context.poll();
    }
  }

  Index count() const { return basis_.rows(); }
  const Vector<double>& means() const { return means_; }

  /// The parameters of the nearest map that is linear in the variables.
  Axes parameters(const Axes& map) const {
    return multiply<double>(map, basis_.transpose(), context_);
  }
  Axes map(const Axes& parameters) const { return multiply<double>(parameters, basis_, context_); }

  /// C, with one row per variable.
  Matrix<double> coefficients(const Axes& map) const {
    Matrix<double> C = parameters(map).transpose();
    for (Index j = count() - 1; j >= 0; --j) {
      for (Index later = j + 1; later < count(); ++later) {
        C.row(j) -= triangle_(j, later) * C.row(later);
      }
      C.row(j) /= triangle_(j, j);
    }
    for (Index j = 0; j < count(); ++j) C.row(j) *= scales_[j];
    return C;
  }

 private:
  /// What is left of a centred variable that others determine, if all were once rounded to float.
  /// A far row makes all variables nearly proportional, so the other rows set the scale.
  static double rounding_of(const Vector<double>& x) {
    constexpr double kInFloat = 1e-6, kInDouble = 1e-14, kUsualSpread = 100;
    const double usual = median_of((x.array() - median_of(x)).abs()) * std::sqrt(double(x.size()));
    const double size = usual > 0 ? std::min(x.norm(), kUsualSpread * usual) : x.norm();
    return std::max(kInFloat * size, kInDouble * x.norm());
  }

  const Context& context_;
  Matrix<double> basis_, triangle_;  // Qᵀ and R.
  Vector<double> means_, scales_;
};

/// Its parameters are the coefficients of Q. It refers to its arguments.
class LinearMap final : public Configuration {
 public:
  /// `rule` is that of a free map.
  LinearMap(const Variables& variables, const Preconditioner& rule)
      : variables_(variables), rule_(rule) {}

  Axes map(const Axes& parameters, Index) const override { return variables_.map(parameters); }

  void pull_back(const Axes&, Index, const Axes& at_map, Axes& gradient) const override {
    gradient += variables_.parameters(at_map);
  }

  void precondition(const Axes&, Axes& gradient) const override {
    Axes free = variables_.map(gradient);
    rule_.apply(free);
    gradient = variables_.parameters(free);
  }

 private:
  const Variables& variables_;
  const Preconditioner& rule_;
};

}  // namespace fastembed::detail::stress
