// The losses and transforms that a fit tries, given its target and the user's settings.
#pragma once

#include "model/sample.hpp"

namespace termwise {

// Those under which approximations are grown, the plainest first.
std::vector<Objective> growth_objectives(const SearchSample& sample);
// Those under which a law may be stated, the plainest first; none where the target is an outcome of chance.
std::vector<Objective> law_objectives(const SearchSample& sample);

}  // namespace termwise
