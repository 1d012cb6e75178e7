// Limits at a pole: 1/(1 + (K/x)^b) is 0 at x = 0, although K/x has no value there.
//
// Division by an exact zero, and its logarithm, give an infinity that arithmetic and the functions with a
// `LimitRule` carry on. What ends finite is the limit. An overflow or an infinite cell gives none; nor does a form such
// as 0/0, or a function such as exp(1/x) whose limits from the two sides differ.
#pragma once

#include "expression/evaluation.hpp"

namespace termwise {

// Whether the factor could make something finite of a pole within it. It looks only at the tree.
bool may_take_limit(const Factor& factor);

// The product's value or limit on each row, and NaN where it has neither. Without the factor `skip`, if that is given.
Arr limit_of(const Columns& columns, const Product& product, const Factor* skip = nullptr);

}  // namespace termwise
