// Scoring a search by running it in every fold.
#pragma once

#include "fit/search.hpp"
#include "termwise/fit.hpp"
#include "termwise/validation.hpp"

namespace termwise {

class Validation {
 public:
  // The folds are of the problem's rows.
  Validation(const Problem& problem, Folds folds);

  // How many searches the folds need. Where there are many folds, one search serves several: it sees none of their
  // test rows, and each fold then fits its own weights.
  int searches() const { return count(batches_); }
  // Runs one of them, in place of any earlier run. Threads may run different ones at once. With `if_whole`, one that
  // the time limit cuts short is dropped.
  void run(int search, const Hints& hints, bool if_whole, Monitor& monitor);
  // The form that each search chose.
  std::vector<Proposal> forms() const;

  // Sets the fit's scores, given its equations and its outliers, and the draft of the chosen one.
  void score(const Draft& chosen, Fit& fit) const;

 private:
  struct Prediction {
    Form terms;
    Arr values;
  };
  struct FoldOutcome {
    std::vector<Prediction> lengths;  // ascending
    int chosen = 0;
    Prediction linear;
    Arr usual;       // the best constant prediction
    Interval range;  // of the training targets
  };

  void predict(int fold, const Discovery& found);
  // `fitted` are the predictions of the same way of fitting on all the rows, or empty if the error is not needed in
  // full.
  Score pooled(const Objective& objective, const Indices& outliers, const Arr& fitted,
               const std::function<const Prediction&(const FoldOutcome&)>& select) const;

  const Problem& problem_;
  const Folds folds_;
  std::vector<Indices> batches_;  // the folds that each search serves
  std::vector<FoldOutcome> outcomes_;
  std::vector<std::optional<Proposal>> forms_;
};

}  // namespace termwise
