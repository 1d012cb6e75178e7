// A nonlinear mixed model: one form for all the levels of a column, some of whose constants differ between them.
//
// The form is a Product whose constants are the factors with a `name`, numbered from 0. A constant that varies is taken
// to be normal across the levels, with a mean and a variance that are fitted too.
#pragma once

#include "termwise/equation.hpp"
#include "termwise/table.hpp"

namespace termwise {

struct MixedConstant {
  bool may_vary = false;  // whether it does is decided by the description length
  bool positive = false;  // it is fitted as its logarithm, and so is log-normal across the levels
};

struct MixedOptions {
  std::vector<MixedConstant> constants;
  // One or more sets of values, one after another. Each level starts from the set that fits its rows best.
  std::vector<double> starts;
  ColumnView codes;  // optional: each row's level, from 0. Without it there is one level.
  int levels = 1;
  Loss loss = Loss::squared;
  bool known_noise = false;  // whether the weights are one over the variances, and not only in proportion to that
  bool thorough = false;  // whether to try holding each constant to one value, and not only the one that varies least
};

struct MixedFit {
  // Minus the log of the likelihood, with the constants and their variances integrated out. The form's own prior is not
  // in it. It is infinite, and all else is empty, if the form is undefined at the starts.
  double description_length = std::numeric_limits<double>::infinity();
  // The constants of each level in turn, and last the typical ones, which are also those of a level without rows.
  std::vector<double> constants;
  std::vector<double> spreads;  // each constant's standard deviation across levels; 0 if it is shared
  std::vector<int> redundant;   // constants for which earlier ones can make up exactly
  // For each set of `constants`, two square matrices stored by column. The covariance of the sets a and b is
  // shared[a] * shared[b]', plus own[a] * own[a]' where a is b.
  std::vector<double> shared_roots, own_roots;
  // For each row, the weighted least squares that stands for the loss near the fit, for each unit of exposure.
  std::vector<double> residuals, weights;
  double deviance = 0;    // of the rows, with the weights as they were given
  double dispersion = 0;  // the variance of a row of weight 1
  double freedom = 0;     // the rows, less the effective number of constants
  bool exact = false;     // whether the form leaves only rounding
};

}  // namespace termwise
