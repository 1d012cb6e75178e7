// What the data cannot vouch for: how a term behaves on new rows, and how easily it fits noise.
#pragma once

#include "model/term.hpp"

namespace termwise {

// Sets the term's risk, and disallows it if it may be undefined within the user's domain. `seen` is the range of its
// values on the sample.
void assess_risk(const Regression& regression, const Interval& seen, Term& term);

}  // namespace termwise
