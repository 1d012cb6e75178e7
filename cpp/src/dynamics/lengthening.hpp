// From a fit in short windows to one in long windows.
#pragma once

#include "dynamics/shooting.hpp"

namespace termwise::dynamics {

// Refines the solution in ever longer windows, until they last `span`. A window that passes close to a saddle may be
// too sensitive to fit from one start, and would spoil the constants; such a one stays in its parts.
void lengthen(const Record& record, Solution& solution, double span, Monitor& monitor,
              const RefineOptions& options = {});

}  // namespace termwise::dynamics
