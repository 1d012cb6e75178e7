// Bounds on an expression over a whole box of column values, by interval arithmetic on the operator table.
#pragma once

#include "expression/tree.hpp"

namespace termwise {

// A range for each column.
using Box = std::vector<Interval>;

// Not finite if the product may be undefined somewhere in the box. Where a column stands in the product more than
// once, the bounds may be loose; they tighten as the box shrinks.
Interval range_of(const Product& product, const Box& box);
Interval argument_range(const Factor& factor, const Box& box);

// Of the derivative by one column. It is not finite across a step.
Interval slope_range(const Product& product, const Box& box, int column);

}  // namespace termwise
