// Choosing among models. Each is judged by how it predicts each row when that is left out, and by its cost, which
// allows for the search that found it. No fold is needed, so the folds are free to score the whole choice.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

// Among the models of one regression, the least is the best.
double criterion(const Regression& regression, const Model& model);
// The archive's best by that, or the one of the length that the user asked for.
const Model& choose_model(const Grower& grower);

// Whether a model that keeps every column, and shrinks them all, should predict better than one that chose its terms.
bool is_steadier(const Regression& regression, const Model& dense, const Model& sparse);

// The ridge penalty for each unit of row weight: the user's, or one that suits the strength of the evidence.
double shrinkage_of(const Regression& regression, const Model& model);

// A model on the target's own scale, where it can be compared with one under another objective.
struct Verdict {
  Verdict(const Regression& regression, const Model& model);

  Objective objective;
  Arr predictions;           // of each row when it is left out
  double likelihood = 0;     // -2 log of it, for each unit of evidence
  double squared_error = 0;  // as a share of the target's variance
  double deviance = 0;
  double cost = 0, evidence = 0;
};

// Whether a model under a less plain objective has earned the place of `plainer`.
bool is_preferred(const SearchSample& sample, const Verdict& rival, const Verdict& plainer);

}  // namespace termwise
