// The stages of growth, from the plainest terms to the richest.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

enum class Stage {
  curves,    // functions of one column, which a greedy search for products would otherwise piece together
  waves,     // sines of a column, a sum or a product
  products,  // of the terms so far with further factors
  shapes,    // steps, peaks and lookups of numbers, alone and in products
};

// Grows the archive by one stage, with this share of the usual work.
void grow_stage(Grower& grower, Stage stage, double share);

}  // namespace termwise
