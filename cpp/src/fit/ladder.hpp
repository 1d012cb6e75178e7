// The models that a search returns: the chosen one, and one of each other length.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

// The model with its constants tuned and rounded, and alike levels merged.
Model polished(const Grower& grower, const Model& model);

// A model of each length up to a little beyond the chosen one, ascending. A shorter one never takes more to state than
// a longer. With `rounds`, their constants are rounded.
std::vector<Model> ladder_around(const Grower& grower, const Model& chosen, bool rounds);

}  // namespace termwise
