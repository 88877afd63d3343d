// Dissimilarities from similarities, correlations or counts.
#pragma once

#include "core/checks.hpp"
#include "core/ranking.hpp"

namespace fastembed {

/// How a similarity s becomes a dissimilarity. In the last two, e is the count that the sums of
/// the cell's row and column predict: their product over the total.
enum class Conversion {
  kComplement,    ///< top - s
  kCorrelation,   ///< sqrt(1 - s), which is Euclidean for a matrix of correlations.
  kReverse,       ///< min + max - s, which turns a rating scale round.
  kRanks,         ///< The rank among all cells, from the greatest. Ties get their mean rank.
  kReciprocal,    ///< 1 / s
  kTransition,    ///< 1 / sqrt(s)
  kProbability,   ///< 1 / sqrt(arcsin s)
  kExponential,   ///< -log(s / max)
  kGaussian,      ///< sqrt(-log(s / max))
  kCooccurrence,  ///< 1 / (1 + s / e)
  kGravity,       ///< sqrt(e / s)
};

struct ConversionOptions {
  Conversion method = Conversion::kComplement;
  double top = 1;  ///< The similarity of identical points, for kComplement.
  /// Whether the rows and columns of a square matrix are the same points, so that its diagonal
  /// becomes 0.
  bool zero_diagonal = true;
};

namespace detail {

/// What the conversions read from the whole matrix, without its missing cells.
class Converter {
 public:
  Converter(const Matrix<double>& S, ConversionOptions options, const Context& context)
      : options_(options),
        rows_(Vector<double>::Zero(S.rows())),
        columns_(Vector<double>::Zero(S.cols())) {
    for (Index i = 0; i < S.rows(); ++i) {
      for (Index j = 0; j < S.cols(); ++j) {
        const double s = S(i, j);
        if (std::isnan(s)) continue;
        require_finite_cell(s, "The matrix of similarities", i, j);
        least_ = std::min(least_, s), greatest_ = std::max(greatest_, s);
        rows_[i] += s, columns_[j] += s, total_ += s;
      }
      context.poll();
    }
    if (options.method == Conversion::kRanks) rank(S, context);
  }

  /// The least and the greatest similarity that the method can convert.
  std::pair<double, double> domain() const {
    constexpr double kAny = kInfinity<double>;
    if (options_.method == Conversion::kComplement) return {-kAny, options_.top};
    if (options_.method == Conversion::kCorrelation) return {-1, 1};
    if (options_.method == Conversion::kProbability) return {0, 1};
    const bool any =
        options_.method == Conversion::kReverse || options_.method == Conversion::kRanks;
    return {any ? -kAny : 0, kAny};
  }

  double operator()(double s, Index i, Index j) const {
    const auto expected = [&] { return rows_[i] * (columns_[j] / total_); };
    switch (options_.method) {
      case Conversion::kComplement:
        return options_.top - s;
      case Conversion::kCorrelation:
        return std::sqrt(1 - s);
      // A scale that reaches below 0 starts at 0, since no dissimilarity is negative.
      case Conversion::kReverse:
        return std::max(least_, 0.0) + (greatest_ - s);
      case Conversion::kRanks:
        return ranks_(i, j);
      case Conversion::kReciprocal:
        return 1 / s;
      case Conversion::kTransition:
        return 1 / std::sqrt(s);
      case Conversion::kProbability:
        return 1 / std::sqrt(std::asin(s));
      case Conversion::kExponential:
        return std::log(greatest_) - std::log(s);
      case Conversion::kGaussian:
        return std::sqrt(std::log(greatest_) - std::log(s));
      case Conversion::kCooccurrence:
        return s > 0 ? 1 / (1 + s / expected()) : 1;
      case Conversion::kGravity:
        return std::sqrt(expected() / s);
    }
    return 0;
  }

 private:
  /// From the greatest. Missing cells come last, where they change no other rank.
  void rank(const Matrix<double>& S, const Context& context) {
    ranks_ = S.array().isNaN().select(kInfinity<double>, -S);
    to_mean_ranks(ranks_.data(), ranks_.size(), context);
  }

  ConversionOptions options_;
  Vector<double> rows_, columns_;
  double total_ = 0, least_ = kInfinity<double>, greatest_ = -kInfinity<double>;
  Matrix<double> ranks_;
};

}  // namespace detail

/// Converts each cell. NaN is a missing value, and a cell that would be infinite becomes one.
inline Matrix<double> to_dissimilarity(Matrix<double> S, ConversionOptions options = {},
                                       const Context& context = Context()) {
  using namespace detail;
  // A correlation that was computed in float may pass 1 by this share.
  constexpr double kRounding = 1e-6;
  const Converter convert(S, options, context);
  const double low = convert.domain().first, high = convert.domain().second;
  const auto check = [&](double s, Index i, Index j) {
    const bool above = s > high + kRounding * std::abs(high);
    if (!above && s >= low - kRounding * std::abs(low)) return;
    require(false, "The similarity at row ", Row{i}, ", column ", Column{j}, kCountedFromZero,
            " is ", s, ", but this conversion takes none ", above ? "above " : "below ",
            above ? high : low, ". Rescale the values, or choose \"reverse\", which takes any.");
  };
  const bool has_diagonal = options.zero_diagonal && S.rows() == S.cols();
  for (Index i = 0; i < S.rows(); ++i) {
    for (Index j = 0; j < S.cols(); ++j) {
      double& cell = S(i, j);
      if (has_diagonal && i == j) {
        cell = 0;
      } else if (!std::isnan(cell)) {
        check(cell, i, j);
        cell = convert(std::clamp(cell, low, high), i, j);
        if (std::isinf(cell)) cell = std::numeric_limits<double>::quiet_NaN();
      }
    }
    context.poll();
  }
  return S;
}

}  // namespace fastembed
