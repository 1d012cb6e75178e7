// Rounds of growth: propose terms against the residual, search subsets of them, and tune the best.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

struct RoundPlan {
  Vocabulary vocabulary;
  bool multiplies;  // if not, only functions of one column are proposed
  int rounds;       // at most; they end sooner when they stop paying
};

void run_rounds(Grower& grower, const RoundPlan& plan);

// Searches subsets of the plain columns, their lookups and the user's terms, up to this length.
void grow_linear(Grower& grower, int longest);

}  // namespace termwise
