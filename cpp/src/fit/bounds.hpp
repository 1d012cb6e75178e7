// Holding predictions to what the target can be.
#pragma once

#include "fit/draft.hpp"

namespace termwise {

// Zero, if the target never crosses it but the equation would on these rows. Otherwise the whole line, as it is when
// the user asks for plain squared error.
Interval bounds_of(const Problem& problem, const Draft& draft, const Coefficients& coefficients, const Blocks& blocks);

}  // namespace termwise
