// Cross-validation by forecasts.
#pragma once

#include "dynamics/shooting.hpp"

namespace termwise::dynamics {

// Deals whole runs to the folds, or with fewer runs than folds, stretches of each run in turn.
class HeldOutStretches {
 public:
  HeldOutStretches(const Record& record, int folds);

  // The record without the fold's values, smoothed afresh.
  Record training(int fold) const;

  // Scores the forecasts of each fold's system. The state from which one starts is fitted to the rows before it;
  // `guide` only gives that fit its first guess.
  Forecasts score(const std::vector<Solution>& by_fold, const Solution& guide, Monitor& monitor) const;

 private:
  // The last rows seen before a forecast, and the rows that it predicts.
  struct Piece {
    Window rows;
    int first_unseen;
  };
  std::vector<Piece> pieces_of(int fold, double history) const;

  const Record& record_;
  const int folds_;
  const bool by_run_;
  std::vector<Window> stretches_;  // the ith belongs to fold i mod `folds_`
  double horizon_;
};

}  // namespace termwise::dynamics
