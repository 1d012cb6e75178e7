// The ways in which laws are proposed.
#pragma once

#include <functional>

#include "model/model.hpp"

namespace termwise {

// Power laws from a regression of log|y| on the logarithms of the columns.
Form propose_power_laws(const Regression& regression, const Indices& columns);

// The same times powers of one or two functions of a monomial, with no exponent rounded. The columns are positive.
Form propose_bent_laws(const Regression& regression, const Indices& columns);

// The sums and differences of two of the columns that are positive throughout.
Product sums_of_pairs(const Regression& regression, const Indices& columns);

// Products of up to four columns and their reciprocals, and the squares of those of up to two.
Form small_monomials(const Indices& columns);

// Sums of power laws and, if `nested`, power laws times a function of another, by freeing all exponents, tuning them,
// and rounding them again. The search starts from each of `starts`.
std::vector<Form> propose_laws(const Regression& regression, const Indices& columns, const std::vector<Form>& starts,
                               bool nested, const std::function<bool()>& is_spent);

}  // namespace termwise
