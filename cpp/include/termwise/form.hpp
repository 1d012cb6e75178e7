// Fitting the constants of a form that the caller gives.
//
// A form is a Product whose value is the expected target, for each unit of exposure. Its constants are the factors
// with a `name`, numbered from 0: a free offset is one constant, and a lookup is one for each of its codes. Every list
// of constants below is in the order of their names, and then of their codes.
#pragma once

#include <optional>

#include "termwise/equation.hpp"
#include "termwise/table.hpp"

namespace termwise {

struct FormConstant {
  std::optional<double> start;  // without one, the fit searches
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();  // equal bounds hold the constant fixed
};

struct FormOptions {
  std::vector<FormConstant> constants;  // empty for no starts and no bounds
  Loss loss = Loss::squared;
  ColumnView sigma;   // optional, for the squared and robust losses: the standard deviation of each row's target
  ColumnView groups;  // optional: an id for each row. Rows of one group may share their errors.
  double effort = 1;  // how long to search, as a multiple of the usual
  bool tune = true;   // false takes the starts as fitted, and only measures their errors
};

struct FormFit {
  // Empty if no values that were tried make the form defined on every row.
  std::vector<double> constants;
  // Infinite for a constant that others can make up for exactly, 0 for a fixed one, and NaN without `freedom`.
  std::vector<double> standard_errors;
  // Matrices L, each with a row for each constant and stored by column, whose L L' estimates the covariance. There are
  // two where a few large `groups` give an estimate that cannot stand alone; an error is then the larger of the two.
  std::vector<std::vector<double>> covariance_roots;
  double deviance = 0;        // the weighted loss: the residual sum of squares, or with `sigma` chi-square
  double dispersion = 0;      // the rise in deviance that one standard error stands for
  double freedom = 0;         // observations less determined constants
  double error_freedom = 0;   // of Student's t for the errors; infinite if the size of the noise is known
  std::vector<int> outliers;  // rows that the robust loss all but ignores, ascending
  bool converged = false;
  bool in_range = true;  // whether every value is one that the loss allows: a probability, or a count
};

struct FormScore {
  std::vector<double> predictions;  // for the folds' test rows in order; NaN where the form is undefined
  double explained = 0;             // the share of the loss of the training mean that the form removes
};

}  // namespace termwise
