// A formula as the terms of an equation.
#pragma once

#include "laws/formula.hpp"

namespace termwise::laws {

// In the table's own units, with common factors taken out, variable exponents written as such, and terms joined where
// the settings ask for it.
Form worded(const View& view, const Formula& formula);

}  // namespace termwise::laws
