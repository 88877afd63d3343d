// The columns of a linear model's terms, and orthonormal bases of them.
#pragma once

#include "../core/memory.hpp"
#include "../linalg/complement.hpp"
#include "design.hpp"

namespace fastembed::detail {

/// Orthonormal vectors, each of which sums to 0 within every group of a partition.
class Basis {
 public:
  explicit Basis(Partition groups) : groups_(std::move(groups)) {}

  const Partition& groups() const { return groups_; }
  const std::vector<Vector<double>>& vectors() const { return vectors_; }
  Index size() const { return Index(vectors_.size()); }

  /// Adds the part of x that is new, and returns whether there is one.
  bool add(Vector<double> x) {
    const double least = kAliased * x.norm();
    for (int pass = 0; pass < 2; ++pass) {
      groups_.center(x);
      if (x.norm() <= least) return false;
      gram_schmidt_pass(x, size(), [&](Index k) -> const Vector<double>& { return vectors_[k]; });
    }
    if (x.norm() <= least) return false;
    vectors_.push_back(x.normalized());
    return true;
  }

  /// Adds vectors that are already orthonormal to the rest.
  void extend(const std::vector<Vector<double>>& more) {
    vectors_.insert(vectors_.end(), more.begin(), more.end());
  }

  /// With a column for each vector.
  Matrix<double> matrix() const {
    Matrix<double> Q(Index(groups_.group_of.size()), size());
    for (Index k = 0; k < size(); ++k) Q.col(k) = vectors_[k];
    return Q;
  }

 private:
  /// A new part below this share of a column is rounding. It is the tolerance of R's lm.
  static constexpr double kAliased = 1e-7;

  Partition groups_;
  std::vector<Vector<double>> vectors_;
};

/// A term has a column for each cell: `factor` on the rows of that cell, and 0 on the others.
struct Term {
  std::string name;
  std::vector<Index> variables;  ///< In ascending order.
  Partition cells;               ///< The combinations of its categories that occur.
  Vector<double> factor;         ///< The product of its numbers.
  bool has_numbers = false;

  bool contains(const Term& other) const {
    return std::includes(variables.begin(), variables.end(), other.variables.begin(),
                         other.variables.end());
  }

  /// Returns the degrees of freedom that it adds.
  Index add_to(Basis& basis, const Context& context) const {
    constexpr double kCopies = 3;  // The vectors, their matrix and its product.
    require_memory(kCopies * double(factor.size()) * double(cells.count()) * sizeof(double),
                   Message("The term '", name, "', with ", cells.count(), " groups,"),
                   "Merge some of them, or drop the term.");
    Index added = 0;
    Vector<double> column(factor.size());
    for (Index cell = 0; cell < cells.count(); ++cell) {
      for (Index i = 0; i < column.size(); ++i)
        column[i] = cells.group_of[i] == cell ? factor[i] : 0;
      added += basis.add(column);
      context.poll();
    }
    return added;
  }
};

/// Whether these earlier terms hold all that shifting a number in the term would add to it.
inline bool absorbs_shifts(const std::vector<Term>& earlier, const std::vector<Index>& term,
                           const std::vector<Variable>& variables) {
  for (std::size_t k = 0; k < term.size() && term.size() > 1; ++k) {
    if (variables[term[k]].categorical()) continue;
    std::vector<Index> rest = term;
    rest.erase(rest.begin() + k);
    const auto is_rest = [&](const Term& other) { return other.variables == rest; };
    if (std::none_of(earlier.begin(), earlier.end(), is_rest) ||
        !absorbs_shifts(earlier, rest, variables))
      return false;
  }
  return true;
}

/// The terms of a design for this many rows, whose variables are checked.
inline std::vector<Term> terms_of(const Design& design, Index rows) {
  const Index count = Index(design.variables.size());
  require(count > 0, "The model needs at least one variable.");
  for (const Variable& variable : design.variables) require_usable(variable, rows);
  std::vector<std::vector<Index>> listed = design.terms;
  for (Index v = 0; v < count && design.terms.empty(); ++v) listed.push_back({v});
  std::vector<Term> terms;
  for (const std::vector<Index>& members : listed) {
    Term term{"", members, Partition(rows), Vector<double>::Ones(rows)};
    std::sort(term.variables.begin(), term.variables.end());
    require(!members.empty() && term.variables.front() >= 0 && term.variables.back() < count,
            "Each of ", Option{"terms"}, " must list variables by their places, from 0 to ",
            count - 1, ".");
    const bool may_center = absorbs_shifts(terms, term.variables, design.variables);
    for (const Index v : members) {
      const Variable& variable = design.variables[v];
      term.name += (term.name.empty() ? "" : ":") + variable.name;
      if (variable.categorical()) {
        term.cells.split_by(variable.values);
      } else {
        term.has_numbers = true;
        term.factor.array() *= (may_center ? centered : rescaled)(variable.values).array();
      }
    }
    terms.push_back(std::move(term));
  }
  return terms;
}

/// `added` is the degrees of freedom that the term adds to the `others`.
inline void require_new_term(const std::vector<Term>& terms, Index term, Index added,
                             const std::vector<Index>& others) {
  if (added > 0) return;
  constexpr std::size_t kMostNamed = 8;
  std::string names = others.empty() ? "the mean" : "";
  for (std::size_t k = 0; k < std::min(others.size(), kMostNamed); ++k)
    names += (k ? ", '" : "'") + terms[others[k]].name + "'";
  require(false, "The term '", terms[term].name, "' is aliased: it follows from ", names,
          others.size() > kMostNamed ? " and others" : "",
          ", so it can explain nothing more. Drop it, or a term that it follows from.");
}

/// `rank` is the degrees of freedom of the terms up to this one.
inline void require_residual(const Term& term, Index rank, Index rows) {
  require(rank < rows - 1, "With the term '", term.name, "', the model fits any ", rows,
          " points exactly, and leaves no residual to compare with. Use fewer terms or groups.");
}

}  // namespace fastembed::detail
