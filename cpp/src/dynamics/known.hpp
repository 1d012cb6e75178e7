// Fitting the constants of a given system, with no starting values.
#pragma once

#include "dynamics/shooting.hpp"

namespace termwise::dynamics {

// For each free constant of the rates, in the order of `FreeConstants`, its name.
Indices names_of(Form& rates);

// The best fits that descents from many starts find: one, or several that fit equally well. Of those, the one whose
// hidden states are smallest comes first. Empty if the system could not be solved from any start.
std::vector<Solution> search_constants(const Record& record, const DynamicsOptions& options, Monitor& monitor);

// Lengthens the windows to whole runs unless the system is too sensitive for that, weighs the rows by the residuals,
// and converges fully.
void finish_constants(Record& record, Solution& solution, Monitor& monitor);

}  // namespace termwise::dynamics
