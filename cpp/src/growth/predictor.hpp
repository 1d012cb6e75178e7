// Predictions for other rows from a frame's forms.
#pragma once

#include <map>

#include "growth/model.hpp"

namespace termwise {

class Predictor {
 public:
  Predictor(const Frame& frame, const Columns& test) : frame_(frame), test_(test) {}

  // On the scale of the target itself, one for each shrinkage.
  std::vector<Arr> operator()(const Terms& terms, const std::vector<double>& shrinkages);

 private:
  const Arr& standardised(const Term& term);

  const Frame& frame_;
  const Columns& test_;
  std::map<std::uint64_t, Arr> cache_;
};

// A model's mean squared error on the scale of the target itself, as a share of the target's variance.
double original_error(const Frame& frame, const Model& model);

}  // namespace termwise
