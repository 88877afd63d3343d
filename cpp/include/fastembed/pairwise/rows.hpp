// A table whose precision and storage are known only at run time.
#pragma once

#include <variant>

#include "../core/held.hpp"
#include "../linalg/sparse.hpp"

namespace fastembed::detail {

/// Dense rows that are each contiguous, or sparse ones, in float or double. Copies share the cells.
class Rows {
 public:
  using Owner = std::shared_ptr<const void>;
  template <class T>
  using Dense = Eigen::Map<const Matrix<T>, 0, Eigen::OuterStride<>>;

  Rows() = default;

  /// Without an owner, these refer to the caller's cells.
  template <class T>
  Rows(const Held<T>& cells, Owner owner = {}) {
    const Held<T> rows = cells.by_rows();
    view_ = Strided<T>(rows);
    owner_ = rows.copy() ? rows.copy() : std::move(owner);
  }
  template <class T>
  Rows(const SparseView<T>& cells, Owner owner = {}) : view_(cells), owner_(std::move(owner)) {
    require_valid_indices(cells);
  }

  template <class T>
  Rows(Matrix<T>&& cells) : Rows(Held<T>(std::move(cells))) {}
  template <class T>
  Rows(SparseMatrix<T>&& cells) {
    const auto kept = std::make_shared<const SparseMatrix<T>>(std::move(cells));
    view_ = kept->view();
    owner_ = kept;
  }

  /// Calls body with a Strided or a SparseView.
  template <class Body>
  auto visit(const Body& body) const {
    return std::visit(body, view_);
  }

  Index rows() const {
    return visit([](const auto& X) { return X.rows; });
  }
  Index cols() const {
    return visit([](const auto& X) { return X.cols; });
  }
  bool single() const { return view_.index() % 2 == 1; }
  bool sparse() const { return view_.index() < 2; }
  Index stored_cells() const {
    return visit([](const auto& X) { return stored_before(X, X.rows); });
  }

  /// The cells, which must have this form.
  template <class T>
  Dense<T> dense() const {
    const Strided<T>& X = std::get<Strided<T>>(view_);
    return {X.data, X.rows, X.cols, Eigen::OuterStride<>(X.rows > 1 ? X.row_step : X.cols)};
  }
  template <class T>
  const SparseView<T>& entries() const {
    return std::get<SparseView<T>>(view_);
  }

  /// The same cells in another form. They are copied only if it differs.
  Rows as(bool to_single, bool to_sparse) const {
    if (to_single == single() && to_sparse == sparse()) return *this;
    return copy(nullptr, to_single, to_sparse);
  }

  Rows take(const std::vector<Index>& chosen) const { return copy(&chosen, single(), sparse()); }

  /// The same cells, which then outlive the caller's.
  Rows owned() const { return owner_ ? *this : copy(nullptr, single(), sparse()); }

 private:
  Rows copy(const std::vector<Index>* chosen, bool to_single, bool to_sparse) const {
    const Index count = chosen ? Index(chosen->size()) : rows();
    return with_precision(to_single, [&](auto zero) {
      using T = decltype(zero);
      const auto read = [&](Index i, const auto& write) {
        visit([&](const auto& X) { for_each_stored(X, chosen ? (*chosen)[i] : i, write); });
      };
      if (to_sparse) {
        SparseMatrix<T> out{count, cols(), {0}, {}, {}};
        for (Index i = 0; i < count; ++i) {
          read(i, [&, stored = sparse()](Index j, auto x) {
            if (stored || x != 0) out.add(j, T(x));
          });
          out.end_row();
        }
        return Rows(std::move(out));
      }
      require_memory(double(count) * double(cols()) * sizeof(T), "Making this sparse matrix dense",
                     "Reduce it with PCA first, or use a metric that takes sparse rows, such as "
                     "the cosine one.");
      Matrix<T> out = large_matrix<T>(count, cols());
      if (sparse()) out.setZero();
      for (Index i = 0; i < count; ++i)
        read(i, [row = out.data() + i * out.cols()](Index j, auto x) { row[j] = T(x); });
      return Rows(std::move(out));
    });
  }

  std::variant<SparseView<double>, SparseView<float>, Strided<double>, Strided<float>> view_;
  Owner owner_;
};

}  // namespace fastembed::detail
