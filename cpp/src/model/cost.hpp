// What it takes to state a term, in chi-square.
#pragma once

#include "model/term.hpp"

namespace termwise {

// Counts the columns, functions, powers and constants that a search had to choose.
double statement_cost(const Regression& regression, const Product& product);
// A user's term was one choice among those given, however long it is.
double given_cost(const Regression& regression, const Term& term);
// A transform of the target is as much to read as a function with a constant in it.
double transform_cost(Transform transform);

}  // namespace termwise
