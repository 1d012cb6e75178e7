// The one criterion by which models are chosen: a description length, in chi-square units. docs/method.md states it.
#pragma once

#include "model/model.hpp"
#include "model/residuals.hpp"

namespace termwise {

// A form that a search puts forward, apart from any rows.
struct Proposal {
  Objective objective;
  Form terms;
  std::vector<Origin> origins;  // of the terms; empty if none has any
  bool has_intercept = true;
  bool is_named = false;  // one of the named curves

  // Those that the user does not require.
  Form searched_terms() const;
};

// The error up to which a formula may be exact, given that of the target's last digit. The columns may be rounded too.
// Few digits are a measurement's, and prove nothing.
inline double exact_level(double rounding) {
  constexpr double kRoundedColumns = 300, kFewDigits = 1e-7;
  return std::clamp(kRoundedColumns * rounding, kRoundingError, kFewDigits);
}

// A model with its description length.
class Candidate {
 public:
  // How the model came about, where that lowers the cost of its form.
  enum Kind {
    searched,
    named,  // it is one of the named curves
    dense,  // it holds every column, so none had to be chosen
  };

  Candidate(RegressionPtr regression, Model model, Kind kind = searched);

  double length() const { return fit + cost; }
  bool is_exact() const { return model.is_exact() && !is_misfit; }
  // Whether it leaves no more than the last recorded digits may explain.
  bool leaves_only_rounding() const { return is_exact() || (error < exact_level(rounding) && !is_misfit); }
  Proposal proposal() const;
  // Computed when they are first asked for.
  const ResidualTests& residual_tests() const;

  RegressionPtr regression;
  Model model;
  Kind kind;
  Arr predictions;           // of each row when it, or its group, is left out
  double error = 1;          // their deviance, as a share of that of the best constant
  double squared_error = 1;  // likewise, whatever the loss
  double rounding = 0;       // the error that the last digit of the targets explains
  bool is_misfit = false;    // the error is slight, and yet no noise
  double fit = 0;            // -2 log likelihood
  double cost = 0;           // of the form and its constants

 private:
  mutable std::optional<ResidualTests> tests_;
};
using Candidates = std::vector<Candidate>;

// The cost of a model's form and constants, given the error that it leaves.
double model_cost(const Regression& regression, const Model& model, double error,
                  Candidate::Kind kind = Candidate::searched);

// The ridge penalty for each unit of row weight: the user's, or one that suits the strength of the evidence.
double shrinkage_of(const Regression& regression, const Model& model);

// By how much the first is the better. Under one loss that is the difference of their lengths.
double advantage(const Candidate& first, const Candidate& second);

}  // namespace termwise
