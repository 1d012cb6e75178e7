// Fitting a system's solutions to the trajectories. Each window is solved from a starting state of its own, which is
// fitted with the constants. Short windows make the problem nearly linear, and long ones make the constants precise.
#pragma once

#include "dynamics/sensitivities.hpp"

namespace termwise::dynamics {

constexpr double kShortestSpan = 0.25;  // in time scales: where a poor start is first improved
constexpr double kSpanFactor = 4;       // by which windows are lengthened

struct Solution {
  Form rates;
  Mat path;  // the states on each row; those on a window's first row are its start
  double span = 0;
  std::vector<Window> windows;

  double deviance = kInfinity;  // minus twice the log likelihood, less a constant; infinite if a window has no solution
  Vec observations, variances;  // of each state; the second is of its weighted residuals
  Vec information;              // on each free constant, with the others known

  bool exists() const { return deviance < kInfinity; }
};

// A solution yet to be fitted, in windows of this duration. They start on `path`, or on the known initial values.
Solution solution_from(const Record& record, Form rates, Mat path, double span);

// Replaces each window's hidden starting states with those at which the window before it ends.
void carry_hidden_states(const Record& record, Solution& solution, Monitor& monitor);

struct RefineOptions {
  int steps = 12;
  double negligible = 0.1;         // a fall in deviance that is not worth a step
  bool in_logarithms = false;      // whether constants change by factors, which suits a start that is far off
  const Vec* variances = nullptr;  // if these are known
};

// Improves the constants and the starts by Levenberg and Marquardt's method. With no steps, it only scores them.
void refine(const Record& record, Solution& solution, Monitor& monitor, const RefineOptions& options = {});

// The linear regression that predicts the weighted residuals from weights added to these terms, with the starts free
// to adapt: the Gram matrix of its columns, with the residuals last. A term that is undefined has NaN there.
Mat linearised_gram(const Record& record, Solution solution, const std::vector<PlacedTerm>& terms, Monitor& monitor);

struct Uncertainty {
  Mat covariance;    // of the free constants
  Mat start_errors;  // a column for each window
  double freedom = 0;
  bool converged = false;  // whether a minimum lies within a fraction of a standard error
};
Uncertainty uncertainty_of(const Record& record, Solution solution, Monitor& monitor);

FreeConstants constants_of(Form& rates);
// The rates with no constant free, so that a fit moves only the starts.
Form frozen(Form rates);

}  // namespace termwise::dynamics
