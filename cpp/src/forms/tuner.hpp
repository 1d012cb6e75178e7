// The nearest minimum of a form's loss, within bounds.
#pragma once

#include "forms/curve.hpp"
#include "forms/rows.hpp"
#include "linalg/descent.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

struct Estimate {
  Vec constants;
  double loss = kInfinity;  // comparable among the estimates of one tuner; infinite where the form is undefined
  Arr residual;             // weighted, and in the same unit
  bool converged = false;
  bool degenerate = false;  // some constant has stopped mattering, or two of them do the same

  bool is_defined() const { return loss < kInfinity; }
};

constexpr double kEqualLoss = 1e-9;  // losses that differ by less than this share are equal

struct Precision {
  int steps;
  double gain;  // the share of the loss that is not worth another step
};

// Under the squared loss, the constants in which the form is linear are solved exactly at every step (variable
// projection), so that their values are never needed. The arguments must outlive the tuner.
class FormTuner {
 public:
  FormTuner(Curve& curve, const Columns& columns, const Targets& targets, const Box& box, Monitor& monitor,
            const Objective& objective = {}, bool project = true);

  const NameSet& linear() const { return linear_; }
  // The other constants, but for fixed ones.
  const Indices& tuned() const { return tuned_; }
  // Whether the first has the lower loss, by more than rounding.
  bool is_better(const Estimate& first, const Estimate& second) const;
  // The loss of a fit that is exact but for rounding.
  double rounding() const { return rounding_; }

  // With the linear constants solved, and the others as they are.
  Estimate at(Vec constants) { return point_at(std::move(constants)).estimate; }
  Estimate from(Vec constants, const Precision& precision);

 private:
  struct Point {
    Estimate estimate;
    StripBasis basis;  // of the linear constants that no bound holds
  };
  class Descent;

  Point point_at(Vec constants);
  void solve_linear(Point& point, std::vector<Strip> slopes, Strip& residual) const;
  void solve_within_bounds(Point& point, const std::vector<Strip>& slopes, Strip& residual) const;

  Curve& curve_;
  const Columns& columns_;
  const Targets& targets_;
  const Box& box_;
  Monitor& monitor_;
  Objective objective_;
  std::vector<Strip> reaches_;
  NameSet linear_;
  Indices solved_, tuned_;
  bool vanishes_ = false, has_linear_bounds_ = false;
  Arr roots_, response_;  // of the weights, and the target times those
  double rounding_ = 0;
};

}  // namespace termwise
