// Lookups: one term that holds a shrunken value for each level of a column, alone or as the slope of another term.
#pragma once

#include "model/model.hpp"

namespace termwise {

// How many levels a lookup of the column has: its categories, or its whole values if they are few and recur. Otherwise
// 0.
int count_levels(const SearchSample& sample, int column);

// The term `parent` * lookup(column) that does most for the model `rest`; null if the levels do not differ. The values
// are those that a random effect predicts, so a rare level stays near the default.
TermPtr fit_lookup(const Regression& regression, const Model& rest, int column, const Product& parent);

// The model with each of its lookups fitted again beside the other terms. With `merge`, levels that the data cannot
// tell apart share a value.
Model with_fresh_lookups(const Regression& regression, Model model, bool merge = false);

}  // namespace termwise
