// One way to write each term, so that equal terms have equal keys and no free constant repeats another's work.
#pragma once

#include "expression/tree.hpp"

namespace termwise {

// An offset beyond this stays inside its exponential, which would otherwise be huge or tiny, as one of a year is.
constexpr double kFarExponent = 20;

// The term with equal factors merged and sorted, idle parts gone, the first coefficient of a scale-free function fixed
// at 1 or -1, and phases near 0. It may differ from the original by a constant factor.
Product normalised(Product product);

// The same in place. Returns the factor by which the result must be multiplied to equal the original.
double normalise(Product& product);
// Normalises the addends of a factor's argument, whose value stays the same.
void normalise_argument(Factor& factor);
// Makes a whole term log(c*u + d) into log(u + d/c), which differs by a constant.
void drop_idle_scale(Product& term);

}  // namespace termwise
