// Fitting, simplifying and rounding the constants inside terms.
#pragma once

#include "model/model.hpp"

namespace termwise {

// Levenberg-Marquardt steps on the free constants of every term, or of the one at `only`, with the weights solved
// exactly at each step. The result is never worse.
Model tuned(const Regression& regression, Model model, int steps, int only = -1);

// Turns constants into structure where that lowers the score: exponents become half-integers, and offsets and
// coefficients vanish.
Model simplified(const Regression& regression, Model model);

// Gives each constant its simplest value that the data cannot tell from the fitted one. A `caution` below 1
// keeps the values closer.
Model rounded(const Regression& regression, Model model, double caution = 1);

}  // namespace termwise
