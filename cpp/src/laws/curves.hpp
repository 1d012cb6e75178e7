// The named curves, as formulas to search from.
#pragma once

#include "laws/formula.hpp"
#include "runtime/monitor.hpp"

namespace termwise::laws {

// Those of the user's named curves in this column that fit the view's rows best.
std::vector<Formula> named_curves(const View& view, int column, Monitor& monitor);

}  // namespace termwise::laws
