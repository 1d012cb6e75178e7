// Which terms the user's settings admit, and which may stand together.
#pragma once

#include "model/model.hpp"

namespace termwise {

// With more constants, weights and intercept among them, a close fit says nothing.
inline bool has_rows_to_spare(int rows, int constants) { return 2 * constants <= rows + 1; }

// The operators, the size limit and the units.
bool obeys_settings(const Regression& regression, const Term& term);

// Shared by terms over the same two or more features; otherwise 0, as it is when the user lifts that rule.
std::uint64_t group_of(const Regression& regression, const Product& product);

// Two terms that may not stand together, if there are any: they are of one group, or nearly collinear. A law may hold
// collinear terms, as a polynomial does, unless their weights cancel.
std::optional<std::pair<int, int>> clash_in(const Regression& regression, const Model& model);
// The correlation beyond which two terms are nearly collinear.
double most_correlation(const Regression& regression);
// Whether every term is allowed and has a weight of the right sign, and none clash.
bool obeys_masks(const Regression& regression, const Model& model);

// Sets the sign that the term's weight needs for the monotone columns, or disallows the term if neither sign serves.
// A sum of such terms is then monotone on the whole box.
void require_direction(const Regression& regression, Term& term);

}  // namespace termwise
