// One group map that each subject sees in its own way: X diag(w), or X A (Carroll and Chang 1970).
#pragma once

#include "principal_axes.hpp"
#include "subjects.hpp"

namespace fastembed {

enum class SubjectModel {
  kIndscal,   ///< A subject stretches each axis of the group's map.
  kIdioscal,  ///< A subject stretches it along directions of its own.
};

namespace detail::stress {

/// The parameters are the group's map X, then each subject's weights W as a column or a square
/// block, and then a column that starts with each subject's size c. A subject's map is W X, scaled
/// to a spread of c.
///
/// W alone could set the size. But a far point fixes the size far more tightly than the other
/// points fix the ratios of the weights, and no straight step in W changes these without that.
/// It refers to its arguments.
class SubjectMaps final : public Configuration {
 public:
  /// `rule` is that of a free map of the pooled pairs.
  SubjectMaps(const Subjects& subjects, SubjectModel model, const Preconditioner& rule)
      : subjects_(subjects), diagonal_(model == SubjectModel::kIndscal), rule_(rule) {}

  /// The parameters for a group map and each subject's `matrix`. Without matrices, all subjects see
  /// the map as it is.
  Axes parameters(const Axes& group, const std::vector<Matrix<double>>& matrices = {}) const {
    const Index axes = group.rows();
    Axes all = Axes::Zero(axes, size_column(axes, subjects_.count()));
    all.leftCols(points()) = group;
    for (Index s = 0; s < subjects_.count(); ++s) {
      for_each_weight(axes, s, [&](Index a, Index b, Index at) {
        all(a, at) = matrices.empty() ? a == b : matrices[s](a, b);
      });
      all(0, size_column(axes, s)) = spread(weighted(all, s));
    }
    return all;
  }

  bool diagonal() const { return diagonal_; }
  Axes group(const Axes& parameters) const { return parameters.leftCols(points()); }

  /// The A for which a subject's axes are A times the group's.
  Matrix<double> matrix(const Axes& parameters, Index s) const {
    Matrix<double> A = Matrix<double>::Zero(parameters.rows(), parameters.rows());
    for_each_weight(A.rows(), s, [&](Index a, Index b, Index at) { A(a, b) = parameters(a, at); });
    return A *= size(parameters, s) / spread(weighted(parameters, s));
  }

  Axes map(const Axes& parameters, Index s) const override {
    Axes own = weighted(parameters, s);
    return own *= size(parameters, s) / spread(own);
  }

  void pull_back(const Axes& parameters, Index s, const Axes& at_map,
                 Axes& gradient) const override {
    Axes at_weighted = weighted(parameters, s);
    const double found = spread(at_weighted), at_size = dot(at_map, at_weighted) / found;
    gradient(0, size_column(parameters.rows(), s)) += at_size;
    // The part of the gradient that would only resize the map has no effect on W X.
    at_weighted *= -at_size / (found * double(points()));
    at_weighted += at_map;
    at_weighted *= size(parameters, s) / found;
    for_each_weight(parameters.rows(), s, [&](Index a, Index b, Index at) {
      gradient.row(b).head(points()) += parameters(a, at) * at_weighted.row(a);
      gradient(a, at) += at_weighted.row(a).dot(parameters.row(b).head(points()));
    });
  }

  /// By the diagonal of majorization's quadratic. A weight's entry is twice the subject's Σ w gap²
  /// on that axis, and the mean gap² is twice the variance.
  void precondition(const Axes& parameters, Axes& gradient) const override {
    const Index axes = parameters.rows();
    const Vector<double> variances = shape_variances(group(parameters));
    Vector<double> stretches = Vector<double>::Zero(axes);
    double total = 0;
    for (Index s = 0; s < subjects_.count(); ++s) {
      const double weight = subjects_.weight(s);
      const double scaled = weight * square(size(parameters, s) / spread(weighted(parameters, s)));
      for_each_weight(axes, s, [&](Index a, Index b, Index at) {
        stretches[b] += scaled * square(parameters(a, at));
        gradient(a, at) /= 4 * scaled * variances[b];
      });
      gradient(0, size_column(axes, s)) /= 4 * weight;
      total += weight;
    }
    rule_.apply(gradient);
    for (Index a = 0; a < axes; ++a) {
      gradient.row(a).head(points()) /= std::max(stretches[a] / total, kLeastVariance);
    }
  }

 private:
  /// An axis that the data leaves empty must not make its weights leap.
  static constexpr double kLeastVariance = 1e-6;

  Index points() const { return subjects_.points(); }
  Index column(Index axes, Index s, Index b) const {
    return points() + (diagonal_ ? s : s * axes + b);
  }
  Index size_column(Index axes, Index s) const { return column(axes, subjects_.count(), 0) + s; }
  double size(const Axes& parameters, Index s) const {
    return parameters(0, size_column(parameters.rows(), s));
  }

  /// The root mean square length of centred points.
  static double spread(const Axes& map) { return map.norm() / std::sqrt(double(map.cols())); }

  /// W X, centred.
  Axes weighted(const Axes& parameters, Index s) const {
    Axes own = Axes::Zero(parameters.rows(), points());
    for_each_weight(own.rows(), s, [&](Index a, Index b, Index at) {
      own.row(a) += parameters(a, at) * parameters.row(b).head(points());
    });
    center(own);
    return own;
  }

  /// How much each axis's weights change a map of fixed size: the variance that the widest axis
  /// leaves unexplained. Stretching the widest is the same as shrinking all the others.
  Vector<double> shape_variances(Axes map) const {
    center(map);
    Index widest;
    const double floor = kLeastVariance * square(subjects_.pooled().detail() * spread(map));
    const double squares = map.rowwise().squaredNorm().maxCoeff(&widest);
    Vector<double> variances = Vector<double>::Zero(map.rows());
    for (Index a = 0; a < map.rows(); ++a) {
      if (a == widest) continue;
      map.row(a) -= map.row(a).dot(map.row(widest)) / squares * map.row(widest);
      variances[a] = map.row(a).squaredNorm() / double(points());
    }
    variances[widest] = variances.maxCoeff();
    return variances.cwiseMax(floor);
  }

  /// Calls visit(a, b, column) on each free entry (a, b) of A, which is in row a of the parameters.
  template <class Visit>
  void for_each_weight(Index axes, Index s, const Visit& visit) const {
    for (Index a = 0; a < axes; ++a) {
      for (Index b = diagonal_ ? a : 0; b < (diagonal_ ? a + 1 : axes); ++b) {
        visit(a, b, column(axes, s, b));
      }
    }
  }

  const Subjects& subjects_;
  bool diagonal_;
  const Preconditioner& rule_;
};

}  // namespace detail::stress

}  // namespace fastembed
