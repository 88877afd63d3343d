// The variables that explain a table or a map, and the terms that they form.
#pragma once

#include <map>
#include <string>

#include "../linalg/complement.hpp"

namespace fastembed {

/// A number or a category for each row.
struct Variable {
  std::string name;
  /// For categories, each row's place in `levels`. NaN is a missing value, which is an error.
  Vector<double> values;
  std::vector<std::string> levels = {};  ///< Empty for numbers.

  bool categorical() const { return !levels.empty(); }
};

/// A linear model, which always has an intercept.
struct Design {
  std::vector<Variable> variables;
  /// Each lists the places of its variables, of which an interaction has several. No terms at all
  /// stands for one for each variable.
  std::vector<std::vector<Index>> terms = {};
};

namespace detail {

/// Rows in groups, none of which is empty.
struct Partition {
  std::vector<PointId> group_of;
  std::vector<Index> sizes;

  /// One group of all rows.
  explicit Partition(Index rows) : group_of(rows, 0), sizes{rows} {}

  Index count() const { return Index(sizes.size()); }

  /// Splits each group by the rows' labels.
  template <class Labels>
  void split_by(const Labels& labels) {
    std::map<std::pair<PointId, Index>, PointId> cells;
    sizes.clear();
    for (Index i = 0; i < Index(group_of.size()); ++i) {
      const auto [cell, added] =
          cells.try_emplace({group_of[i], Index(labels[i])}, PointId(count()));
      if (added) sizes.push_back(0);
      ++sizes[group_of[i] = cell->second];
    }
  }

  /// Subtracts its group's mean from each entry.
  void center(Vector<double>& x) const {
    Vector<double> sums = Vector<double>::Zero(count());
    for (Index i = 0; i < x.size(); ++i) sums[group_of[i]] += x[i];
    for (Index i = 0; i < x.size(); ++i) x[i] -= sums[group_of[i]] / double(sizes[group_of[i]]);
  }
};

/// The same numbers in a unit that keeps their squares in range.
inline Vector<double> rescaled(const Vector<double>& x) {
  return unit_scale<double>(largest_magnitude(x.data(), x.size())) * x;
}

/// Rescaled and about the mean. An offset costs no digits, since one entry is subtracted first.
inline Vector<double> centered(const Vector<double>& values) {
  Vector<double> x = rescaled(values);
  subtract_mean(x);
  return rescaled(x);
}

inline void require_groups(const Variable& variable) {
  const Vector<double>& codes = variable.values;
  std::vector<Index> sizes(variable.levels.size());
  for (Index i = 0; i < codes.size(); ++i) {
    require(codes[i] >= 0 && codes[i] < double(sizes.size()) && codes[i] == std::floor(codes[i]),
            "'", variable.name, "' has no level number ", codes[i], ", which row ", Row{i},
            " asks for.");
    ++sizes[Index(codes[i])];
  }
  require(*std::max_element(sizes.begin(), sizes.end()) > 1, "'", variable.name,
          "' is different in every row, so it forms no groups. Drop it if it names the rows, or "
          "convert it if it holds numbers as text.");
  for (Index i = 0; i < codes.size(); ++i) {
    require(sizes[Index(codes[i])] > 1, "Group '", variable.levels[Index(codes[i])], "' of '",
            variable.name, "' has only one member, row ", Row{i}, kCountedFromZero,
            ", which it would fit exactly. Merge it with another group, or drop that row.");
  }
}

/// Refuses a variable that has gaps, is constant or has a group of one.
inline void require_usable(const Variable& variable, Index rows) {
  const Vector<double>& x = variable.values;
  require(x.size() == rows, "'", variable.name, "' has ", x.size(), " values, but there are ", rows,
          " points. Give one value for each.");
  for (Index i = 0; i < rows; ++i) {
    require(std::isfinite(x[i]), "'", variable.name, "' is ",
            std::isnan(x[i]) ? "missing" : "infinite", " at row ", Row{i}, kCountedFromZero,
            ". Fill in that value, or drop the row from both inputs.");
  }
  constexpr double kRounding = 4 * kEpsilon<double>;  // As between 0.1 + 0.2 and 0.3.
  require(rows > 0 && x.maxCoeff() - x.minCoeff() > kRounding * x.cwiseAbs().maxCoeff(), "'",
          variable.name, "' is constant, so it can explain nothing. Drop it.");
  if (variable.categorical()) require_groups(variable);
}

/// The mean of the map's rows for each level, or NaN for a level that no row has.
inline Matrix<double> centroids_of(const Variable& variable, const Matrix<double>& map) {
  Vector<double> sizes = Vector<double>::Zero(Index(variable.levels.size()));
  for (const double code : variable.values) ++sizes[Index(code)];
  Matrix<double> means = Matrix<double>::Zero(sizes.size(), map.cols());
  for (Index i = 0; i < map.rows(); ++i) {
    const Index level = Index(variable.values[i]);
    means.row(level) += map.row(i) / sizes[level];
  }
  for (Index level = 0; level < sizes.size(); ++level) {
    if (sizes[level] == 0) means.row(level).setConstant(NAN);
  }
  return means;
}

}  // namespace detail

}  // namespace fastembed
