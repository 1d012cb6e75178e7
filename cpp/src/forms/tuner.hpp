// The nearest minimum of a form's loss, within bounds.
#pragma once

#include "forms/likelihood.hpp"
#include "forms/quantity.hpp"
#include "linalg/descent.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

struct Estimate {
  Vec constants;
  double loss = kInfinity;  // comparable among the estimates of one tuner; infinite where the form is undefined
  Arr residual;             // weighted, and in the same unit
  bool converged = false;
  bool degenerate = false;  // some constant has stopped mattering, or two of them do the same
  StripBasis basis{};       // of the linear constants that no bound holds

  bool is_defined() const { return loss < kInfinity; }
};

constexpr double kEqualLoss = 1e-9;  // losses that differ by less than this share are equal

struct Precision {
  int steps;
  double gain;  // the share of the loss that is not worth another step
  double first_damping = DescentOptions{}.first_damping;
  int corners = 0;  // how many times to go on along a corner of the loss at which the steps have stalled
};

constexpr double kNearbyDamping = 1e-7;  // for a start that is near its minimum
// The constants are then within about a millionth of a standard error for each degree of freedom.
constexpr Precision kFull{400, 1e-12, DescentOptions{}.first_damping, 12};

// Under the squared loss, the constants in which the form is linear are solved exactly at every step (variable
// projection), so that their values are never needed. The arguments must outlive the tuner.
class FormTuner {
 public:
  // With a quantity, the loss includes the penalty that `set_penalty` puts on it.
  FormTuner(Curve& curve, const Columns& columns, const Targets& targets, const ConstantBounds& bounds,
            Monitor& monitor, Quantity* quantity = nullptr)
      : FormTuner(curve, columns, targets, nullptr, bounds, monitor, quantity) {}
  FormTuner(Curve& curve, const FormLikelihood& likelihood, const ConstantBounds& bounds, Monitor& monitor,
            Quantity* quantity = nullptr)
      : FormTuner(curve, likelihood.rows().columns, likelihood.rows().targets,
                  likelihood.is_least_squares() ? nullptr : &likelihood, bounds, monitor, quantity) {}

  // The same problem within other bounds.
  FormTuner within(const ConstantBounds& bounds) const {
    return {curve_, columns_, targets_, likelihood_, bounds, monitor_, quantity_};
  }
  // The penalty is the square of root_weight * (quantity - aim).
  void set_penalty(double aim, double root_weight) { aim_ = aim, penalty_root_weight_ = root_weight; }

  const ConstantBounds& bounds() const { return bounds_; }
  // The loss that a deviance of 1 counts as.
  double loss_unit() const { return unit_ * unit_; }
  const NameSet& linear() const { return linear_; }
  // The other constants, but for fixed ones.
  const Indices& tuned() const { return tuned_; }
  // Whether the first has the lower loss, by more than rounding.
  bool is_better(const Estimate& first, const Estimate& second) const;
  // The loss of a fit that is exact but for rounding.
  double rounding() const { return rounding_; }

  // With the linear constants solved, and the others as they are.
  Estimate at(Vec constants);
  Estimate from(Vec constants, const Precision& precision) { return from(at(std::move(constants)), precision); }
  // The start must be as this tuner gave it.
  Estimate from(Estimate start, const Precision& precision);

 private:
  class Descent;

  FormTuner(Curve& curve, const Columns& columns, const Targets& targets, const FormLikelihood* likelihood,
            const ConstantBounds& bounds, Monitor& monitor, Quantity* quantity);

  double penalty_residual(const Vec& constants) const;
  void solve_linear(Estimate& point, std::vector<Strip> slopes, Strip& residual) const;
  void solve_within_bounds(Estimate& point, const std::vector<Strip>& slopes, Strip& residual) const;

  Curve& curve_;
  const Columns& columns_;
  const Targets& targets_;
  const ConstantBounds& bounds_;
  Monitor& monitor_;
  const FormLikelihood* likelihood_;  // null for least squares
  Quantity* quantity_;
  double aim_ = 0, penalty_root_weight_ = 0;
  std::vector<Strip> supports_;
  NameSet linear_;
  Indices solved_, tuned_;
  bool vanishes_ = false, has_linear_bounds_ = false;
  Arr root_weights_, response_;  // for least squares: square roots of the weights, and the target times those
  double unit_ = 1, rounding_ = 0;
};

}  // namespace termwise
