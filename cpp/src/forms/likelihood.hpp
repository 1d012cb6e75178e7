// The loss of a form on its rows, as a function of the form's constants.
#pragma once

#include "forms/curve.hpp"
#include "forms/rows.hpp"

namespace termwise {

// The weighted least squares that has the loss's gradient and its Gauss-Newton curvature at some constants.
struct LocalProblem {
  Arr values;              // of the form
  Arr root_weights;        // square roots of the working weights
  Arr residual;            // the working residual times those
  std::vector<Arr> cells;  // the likeliest true cells of each column that is measured with error

  Targets targets() const;
};

// The relative loss is the gamma quasi-likelihood here, so that the form is fitted to the mean. Where columns are
// measured with error, each row is charged for its least distance from the curve (orthogonal distance regression).
class FormLikelihood {
 public:
  // The rows must outlive this object. The robust loss takes its scale from the curve's present constants.
  FormLikelihood(const Curve& curve, const FormRows& rows, Loss loss);

  const FormRows& rows() const { return *rows_; }
  const Objective& objective() const { return objective_; }
  bool is_least_squares() const { return objective_.is_linear() && rows_->column_errors.empty(); }

  // A value that the loss does not allow, such as a probability above 1, is charged steeply for its excess.
  double deviance(const Curve& curve) const;
  LocalProblem linearise(const Curve& curve) const;
  // Those at which to differentiate the form. They are a view of `local`.
  Columns columns_at(const LocalProblem& local) const { return columns_with(local.cells); }

 private:
  struct Projection;
  Projection project(const Curve& curve) const;
  Columns columns_with(const std::vector<Arr>& cells) const;

  const FormRows* rows_;
  Objective objective_;
};

// The nearest values of a form that the loss allows: probabilities, or counts.
Arr allowed_values(Loss loss, const Arr& values);

// Least squares that resembles the objective near these values of a form, for a search.
Targets working_targets(const Objective& objective, const Targets& targets, const Arr& values);

}  // namespace termwise
