// From a model to the draft of an equation: its penalty, its intercept and its bounds.
#pragma once

#include "fit/draft.hpp"
#include "growth/grower.hpp"

namespace termwise {

Draft finished(const Regression& regression, const Model& model);
Draft blended(const Grower& grower, const Model& model, const Model& linear);

}  // namespace termwise
