// From a model to the draft of an equation: its penalty, its intercept and its bounds.
#pragma once

#include "fit/draft.hpp"

namespace termwise {

Draft finished(const Regression& regression, const Model& model);

}  // namespace termwise
