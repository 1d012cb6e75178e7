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

// A column that is measured with error.
struct ColumnErrors {
  int column = 0;
  ColumnView sigma;  // the standard deviation of each cell; 0 for an exact one
};

struct FormOptions {
  std::vector<FormConstant> constants;  // empty for no starts and no bounds
  Loss loss = Loss::squared;
  ColumnView sigma;   // optional, for the squared and robust losses: the standard deviation of each row's target
  ColumnView groups;  // optional: an id for each row. Rows of one group may share their errors.
  double effort = 1;  // how long to search, as a multiple of the usual
  bool tune = true;   // false takes the starts as fitted, and only measures their errors
  ColumnView trials;  // optional, for the logistic loss: how many trials each target is the proportion of
  std::vector<ColumnErrors> column_errors;  // with `sigma` and the squared loss: orthogonal distance regression
};

// Where the standard errors take the size of the noise from.
enum class NoiseModel {
  residuals,      // their scatter, with the loss's own variance function
  sigma,          // the given standard deviations
  counts,         // the binomial or Poisson variance
  overdispersed,  // as `sandwich`, but never less than that variance, which the counts significantly exceed
  sandwich,       // each row's own residual
  groups,         // each group's residuals together
};

struct FormFit {
  // Empty if no values that were tried make the form defined on every row.
  std::vector<double> constants;
  // Infinite for a constant that others can make up for exactly, and 0 for a fixed one. NaN without `freedom`, and for
  // one that only moves a step.
  std::vector<double> standard_errors;
  // The degrees of freedom of Student's t for each standard error; infinite if the size of the noise is known.
  std::vector<double> error_freedoms;
  // A matrix L, with a row for each constant and stored by column, whose L L' estimates the covariance.
  std::vector<double> covariance_root;
  // Other constants that give the same curve, beyond the same parts under other names.
  std::vector<std::vector<double>> other_solutions;
  NoiseModel noise = NoiseModel::residuals;
  double deviance = 0;        // the weighted loss: the residual sum of squares, or with `sigma` chi-square
  double dispersion = 0;      // the residuals' variance, as a multiple of the loss's own
  double scale = 1;           // the robust loss's ordinary error; the size below which relative errors stop shrinking
  int rank = 0;               // how many constants the rows determine
  double freedom = 0;         // observations less that
  std::vector<int> outliers;  // rows that the robust loss all but ignores, ascending
  bool converged = false;
  bool in_range = true;  // whether every value is one that the loss allows: a probability, or a count
};

// A formula of the constants whose interval is wanted.
struct FormQuantity {
  Product formula;    // it reads no column, and its names are positions in the list of constants
  double margin = 0;  // its standard error times a quantile: half the interval's width, if the form were linear
};

// An end is infinite if the data accept every value on that side. Both are NaN where there is no profile: the
// constants are not at a minimum, or the fit is exact.
struct FormInterval {
  double low = std::numeric_limits<double>::quiet_NaN(), high = low;
};

struct FormScore {
  std::vector<double> predictions;  // for the folds' test rows in order; NaN where the form is undefined
  double explained = 0;             // the share of the loss of the training mean that the form removes
};

}  // namespace termwise
