// Finding a system. The weak form proposes the first models. Each is fitted to the trajectories, and the regression
// that linearises the best fit proposes the next, until none has a shorter description.
#pragma once

#include "dynamics/shooting.hpp"

namespace termwise::dynamics {

Solution discover(const Record& record, const DynamicsOptions& options, Monitor& monitor);

}  // namespace termwise::dynamics
