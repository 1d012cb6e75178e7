// The outcome of a fit.
#pragma once

#include "termwise/fit_options.hpp"
#include "termwise/table.hpp"

namespace termwise {

// How well one way of fitting predicts rows that it has not seen.
struct Score {
  double explained = 0;        // the share of the loss of the training mean that it removes
  double explained_error = 0;  // the standard error of that
  double r2 = 0;               // on the target's own scale, over every row
  double r2_search_error = 0;  // the part of its standard error that comes from the search's own luck
  // One for each held-out row; NaN where the equation is undefined, which is scored as the worst in range.
  std::vector<double> predictions;
  std::vector<std::vector<Product>> fold_terms;  // empty for the linear model
};

// The held-out rows, fold after fold.
struct HeldOut {
  std::vector<int> rows, folds;
  std::vector<double> weights;          // a row of a sample stands for those that were not drawn
  std::vector<double> lowest, highest;  // of each fold's training targets
};

// A form that the data leave probable.
struct ProbableForm {
  Equation equation;
  Loss loss = Loss::squared;
  double probability = 1;
  // The position of the first form that agrees with this one beyond the data. Those that name themselves are the
  // rivals: the forms that really differ.
  int rival = 0;
};

struct Fit {
  Equation equation;
  std::vector<Equation> equations;  // the best of each length, ascending

  // Each fold repeats the whole search, with all of its choices.
  Score score;
  std::vector<Score> curve;  // for each of `equations`, with every fold held to that length
  Score linear;              // of a ridge model on the plain columns
  HeldOut held_out;

  Loss loss = Loss::squared;
  double penalty = 0;
  std::vector<int> outliers;           // rows that the fit discounted, ascending; `explained` leaves them out
  std::vector<ProbableForm> ensemble;  // the chosen one first; their probabilities sum to 1
  bool is_law = false;                 // the data single the form out
  bool is_exact = false;               // it is a law that leaves only rounding
  // In chi-square units. It can be compared between fits on the same rows; less is better.
  double description_length = 0;
  bool folds_reuse_form = false;  // the form is so sure that shuffled folds only fitted its constants again
  // The observations from which the terms and the scores come, in an order that does not depend on the table's: a row
  // for each, and its weight. Copies of a row are one observation, and a count of discrete outcomes is so many.
  std::vector<int> sample;
  std::vector<double> sample_weights;
  std::vector<int> drawn;  // all the rows that those stand for, ascending
  bool stopped_early = false;
};

}  // namespace termwise
