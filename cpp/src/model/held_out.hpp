// A model's errors on rows that its fit has not seen, from the leverages and without refitting.
#pragma once

#include "model/model.hpp"

namespace termwise {

// Each row's residual when it, or its whole group, is left out of the fit of the weights. With `with_constants` the
// inner constants move too, to first order.
Arr held_out_residual(const Regression& regression, const Model& model, bool with_constants = false);

inline double held_out_error(const Regression& regression, const Model& model) {
  return held_out_residual(regression, model).square().sum();
}

}  // namespace termwise
