// The order of the steps within each vocabulary.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

// Grows the archive over a vocabulary, with this share of the usual work. `linear` is the best model of plain columns.
void grow_stage(Grower& grower, Vocabulary vocabulary, const Model& linear, double share);

// Tries the waves that periodograms find in the model's residual; see `propose_waves`.
void seek_waves(Grower& grower, const Model& model, bool afresh, int paired = 6);

}  // namespace termwise
