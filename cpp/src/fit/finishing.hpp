// From a model to the draft of an equation: its penalty, its intercept and its bounds.
#pragma once

#include "fit/draft.hpp"

namespace termwise {

// `doubts_intercept` is for a law that was found to need none.
Draft finished(const Regression& regression, const Model& model, bool doubts_intercept = false);

}  // namespace termwise
