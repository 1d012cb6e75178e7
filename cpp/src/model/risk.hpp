// What the data cannot vouch for: how a term behaves on new rows, and how easily it fits noise.
#pragma once

#include "model/term.hpp"

namespace termwise {

// Raises the term's cost, and disallows an approximation that may be undefined within the box of training ranges.
// `seen` is the range of its values on the sample.
void charge_risk(const Regression& regression, const Interval& seen, Term& term);

}  // namespace termwise
