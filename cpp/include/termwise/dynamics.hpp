// Ordinary differential equations: finding or fitting them from trajectories, and solving them.
//
// A system is one Product for each state, whose value is that state's rate. Rates read their variables as columns, in
// the order: states, inputs, time.
#pragma once

#include "termwise/expression.hpp"
#include "termwise/table.hpp"

namespace termwise {

struct Trajectories {
  // States, inputs, time. A hidden state is a view of no column, and NaN marks a state's missing value. Inputs and
  // times are finite, and times rise within a run.
  Table table;
  int states = 0;
  std::vector<int> runs{0};  // the first row of each, ascending
  // Inputs, numbered from 0, that keep their value until the next row. The others are interpolated by cubics.
  std::vector<int> stepped_inputs;
  // Empty, or the states at the first row of each run, run after run; NaN where unknown.
  std::vector<double> initial;
};

struct DynamicsOptions {
  // Empty to discover the system. Otherwise its constants, the free offsets named 0, 1, 2 and so on, are fitted.
  std::vector<Product> rates;
  std::vector<int> started;  // the names of those constants whose values are starts; the others need none
  // At order 2, the second half of the states are the velocities of the first half.
  int order = 1;
  bool polynomial = false;  // whether discovery is held to polynomials
  int max_degree = 4;       // of polynomial terms
  bool driven = false;      // whether the rates are expected to depend on time; if not, that needs more evidence
  double effort = 1;        // how long to search, as a multiple of the usual
  int folds = 3;            // at 0 nothing is validated
};

// Forecasts of rows that the fit behind them did not see, each from a state estimated from earlier rows.
struct Forecasts {
  std::vector<double> r2;              // for each state; NaN for a hidden one. Empty if nothing could be forecast.
  std::vector<double> persistence_r2;  // the same for repeating the last value seen
  double horizon = 0;                  // how far ahead the forecasts go
  bool by_run = false;                 // whether whole runs were held out, or else stretches of each
};

// Lists by row or by run hold all the states of one before those of the next.
struct DynamicsFit {
  // Empty if no constants were found with which the system can be solved over the data. A discovered rate is one
  // factor: a sum of weighted terms.
  std::vector<Product> rates;
  std::vector<double> path;   // the fitted states on each row; NaN outside the windows
  std::vector<int> windows;   // the first and last row of each stretch that is solved from a start of its own
  std::vector<double> noise;  // the root mean square of each state's residuals

  // For given rates only.
  std::vector<double> constants;            // by name
  std::vector<double> covariance;           // of those; infinite on the diagonal for one that the data do not determine
  std::vector<double> initial_errors;       // standard errors of the path at each run's first row
  std::vector<std::vector<double>> others;  // other values of the constants that fit as well
  double freedom = 0;                       // observations less fitted values
  bool converged = false;

  Forecasts forecasts;
};

struct Simulation {
  enum class Outcome { solved, ran_away, undefined, too_many_steps };
  std::vector<double> path;  // the states on each row; NaN after a failure
  Outcome outcome = Outcome::solved;
  double end = 0;  // the time at which a failure came
  int state = 0;   // the state that was then changing fastest for its size, or whose rate was undefined
};

}  // namespace termwise
