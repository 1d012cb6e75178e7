// What can be said of the trajectories without a model: smooth curves, the noise around them, and their time scale.
#pragma once

#include "dynamics/record.hpp"

namespace termwise::dynamics {

// Fills the second half of the record.
void smooth(Record& record);

// Sets the weights from the residuals about `path`. Each state's noise has a constant part and one in proportion to
// the state, and the second needs evidence. Returns whether any state has it.
bool weigh(Record& record, const Mat& path);

}  // namespace termwise::dynamics
