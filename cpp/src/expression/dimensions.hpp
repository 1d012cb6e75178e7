// Physical dimensions of expressions.
#pragma once

#include "expression/tree.hpp"

namespace termwise {

// The exponents of the base units.
using Dimension = std::vector<double>;

// Whether `a` is `b` to the given power.
bool same_dimension(const Dimension& a, const Dimension& b, double power = 1);

// Empty if a sum mixes dimensions, or a function's argument has one that it must not have. A constant takes whatever
// dimension its place needs. `columns` has an entry for each column, and all are of one length.
std::optional<Dimension> dimension_of(const Product& product, const std::vector<Dimension>& columns);

}  // namespace termwise
