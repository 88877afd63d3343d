// The descent on the cost of t-SNE or SNE.
#pragma once

#include "../layout/attraction.hpp"
#include "affinities.hpp"
#include "dilation.hpp"
#include "optimizer.hpp"
#include "repulsion.hpp"

namespace fastembed::detail {

/// Σ pᵢⱼ log K(sᵢⱼ) over all pairs.
template <class T>
double exact_log_similarity(const Matrix<T>& P, const Matrix<T>& y, Similarity similarity,
                            const Context& context) {
  Vector<double> sums(y.cols());
  with_similarity<T>(similarity, [&](auto kernel) {
    for_each_distance_row(y, y, context, [&](Index i, DistanceRow<T>& row) {
      sums[i] = row.weigh(
          [&](Index j, Pack<T> s) { return Pack<T>::load(&P(i, j)) * kernel.log_value(s); });
    });
  });
  return sums.sum();
}

/// It refers to the affinities and to the context.
template <class Repulsion>
class KlDescent final : public Run {
 public:
  KlDescent(const Affinities& P, Similarity similarity, const EmbeddingOptions& options,
            const Context& context)
      : P_(P),
        similarity_(similarity),
        context_(context),
        schedule_(P.size(), similarity, options),
        optimizer_(options.n_components, P.size(), schedule_.longest_step()),
        attraction_(P.edges, data_or_null(P.weights)),
        repulsion_(similarity, data_or_null(P.weights)),
        gradient_(options.n_components, P.size()) {}

  int length() const override { return P_.size() > 1 ? schedule_.length() : 0; }

  void step(int number, Layout& y) override {
    const Step step = schedule_[number];
    if (step.dilation) y *= best_dilation(P_, y, similarity_, *step.dilation, context_);
    optimizer_.move(y, gradient(y, step), step, context_);
    optimizer_.keep_resolved(y);
    if (number + 1 < length()) return;
    // The finer mesh of the cost takes their room.
    repulsion_ = Repulsion(similarity_, data_or_null(P_.weights));
    gradient_ = {};
  }

  /// Without exaggeration, and with every edge.
  double cost(const Layout& y) override {
    if (P_.size() == 1) return 0;
    if (P_.exact()) {
      return P_.divergence(
          exact_log_similarity(P_.dense, y, similarity_, context_),
          Repulsion::exact_log_normalizer(P_.cost_weights, y, similarity_, context_));
    }
    double attraction = 0;
    with_kernel(y, [&](auto dimensions, auto kernel) {
      attraction =
          attraction_.expected_log_similarity<decltype(dimensions)::value>(y, kernel, context_);
    });
    return P_.divergence(
        attraction,
        Repulsion(similarity_, data_or_null(P_.cost_weights)).log_normalizer(y, context_));
  }

  /// In scikit-learn's unit.
  double learning_rate(int number) const { return schedule_[number].rate / 4; }

  const Layout& gradient(const Layout& y, const Step& step) {
    if (P_.exact()) {
      Repulsion::exact_gradient(P_.dense, P_.weights, y, similarity_, step.exaggeration, gradient_,
                                context_);
      return gradient_;
    }
    with_kernel(y, [&](auto dimensions, auto kernel) {
      attraction_.compute<decltype(dimensions)::value>(y, kernel, step.exaggeration,
                                                       step.every_edge, gradient_, context_);
    });
    repulsion_.subtract(y, step.spacing, gradient_, context_);
    return gradient_;
  }

 private:
  template <class Body>
  void with_kernel(const Layout& y, const Body& body) const {
    with_dimensions(y.rows(), [&](auto dimensions) {
      with_similarity<float>(similarity_, [&](auto kernel) { body(dimensions, kernel); });
    });
  }

  const Affinities& P_;
  Similarity similarity_;
  const Context& context_;
  Schedule schedule_;
  Optimizer optimizer_;
  Attraction attraction_;

  Repulsion repulsion_;
  Layout gradient_;
};

}  // namespace fastembed::detail
