// The one loop of every graph layout, with its progress reports and callbacks.
#pragma once

#include "layout.hpp"

namespace fastembed::detail {

/// A value that moves geometrically over a phase.
struct Glide {
  double from, to;

  double at(double progress) const { return from * std::pow(to / from, progress); }
};

/// A descent, which owns its buffers and its schedule.
class Run {
 public:
  virtual ~Run() = default;

  virtual int length() const = 0;
  /// Takes the step of this number, counted from 0.
  virtual void step(int number, Layout& y) = 0;
  /// Leaves the later steps as they would have been.
  virtual double cost(const Layout& y) = 0;
};

/// Gets the steps done, the cost and the map. True stops the run.
using Callback = std::function<bool(int step, double cost, const Matrix<double>& map)>;

struct FinishedRun {
  Matrix<double> map;
  double cost;
  int steps;
};

/// Maps have a row for each point. The run sees point order[i] in its column i.
inline FinishedRun complete(Run& run, Layout y, const std::vector<PointId>& order,
                            const Callback& callback, int callback_every, const Context& context) {
  const auto map = [&] {
    Matrix<double> rows(y.cols(), y.rows());
    for (Index i = 0; i < y.cols(); ++i) rows.row(order[i]) = y.col(i).transpose().cast<double>();
    return rows;
  };
  int done = 0;
  while (done < run.length()) {
    run.step(done++, y);
    context.report(double(done) / run.length());
    if (callback && done % callback_every == 0 && callback(done, run.cost(y), map())) break;
  }
  const double cost = run.cost(y);
  return {map(), cost, done};
}

}  // namespace fastembed::detail
