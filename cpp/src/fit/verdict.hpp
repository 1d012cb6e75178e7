// Comparing models that were fitted under different objectives, by how they predict each row when it is left out.
#pragma once

#include "model/model.hpp"

namespace termwise {

struct Verdict {
  Verdict(const Regression& regression, const Model& model);

  Objective objective;
  Arr predictions;           // on the target's own scale
  double deviance = 0;       // their mean loss
  double likelihood = 0;     // -2 log of it, for each unit of evidence
  double squared_error = 0;  // as a share of the target's variance
  double unevenness = 1;     // how many times the mean those errors are where the target is far from its own
  double cost = 0, evidence = 0;
};

// Whether a model under a less plain objective has earned the place of `plainer`.
bool is_preferred(const Verdict& rival, const Verdict& plainer);

}  // namespace termwise
