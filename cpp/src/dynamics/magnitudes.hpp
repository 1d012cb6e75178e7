// Plausible sizes for the constants and hidden states of a given system.
#pragma once

#include "dynamics/record.hpp"
#include "expression/tree.hpp"

namespace termwise::dynamics {

struct Magnitudes {
  Vec constants;  // by name
  Vec states;
};

// The sizes at which, as nearly as can be, the addends of every sum are alike, the arguments of functions are near 1,
// and each state changes on the record's time scale. They follow the units of the data, whatever those are.
Magnitudes natural_magnitudes(const Record& record, const Form& rates, int constants);

}  // namespace termwise::dynamics
