// Turning fitted constants into structure: exponents become simple fractions, and coefficients 0 or 1.
#pragma once

#include "laws/formula.hpp"

namespace termwise::laws {

// Snaps every constant for which that lowers the score. With `all_powers`, every exponent becomes a multiple of a half,
// whatever the score.
Fitted snapped(Workspace& space, Fitted candidate, bool all_powers = false);

}  // namespace termwise::laws
