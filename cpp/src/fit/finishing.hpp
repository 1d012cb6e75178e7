// From a model to the draft of an equation: its penalty, its intercept and its bounds.
#pragma once

#include "model/draft.hpp"

namespace termwise {

// `error` is what the model is expected to leave on new rows.
Draft finished(const Regression& regression, const Model& model, double error);

// The draft's bounds, with the limits that the target keeps to and that the equation would pass: zero, the 1 of a
// proportion, or a highest value at which many rows pile up. There are none of those under plain squared error.
Interval bounds_of(const Problem& problem, const Draft& draft, const Coefficients& coefficients, const Blocks& blocks);

}  // namespace termwise
