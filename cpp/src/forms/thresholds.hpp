// Constants inside `step` and `sign`. The loss jumps as they pass each row, and is flat between, so no gradient helps.
#pragma once

#include "forms/tuner.hpp"

namespace termwise {

// Whether the name stands inside such a function.
bool is_threshold(const Curve& curve, int name);

// Moves each such constant to the middle of the best gap between rows, and tunes the others again.
void scan_thresholds(Curve& curve, const Columns& columns, FormTuner& tuner, Estimate& estimate);

}  // namespace termwise
