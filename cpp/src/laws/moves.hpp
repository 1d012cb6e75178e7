// The changes that may be made to a formula, and the choice of those that are worth tuning.
//
// A change at one place in the tree alters the formula, to first order, by the derivative by that place times the
// change. So each place is one vector, and every atom is priced there by dot products, with all constants adjusting.
#pragma once

#include "laws/vocabulary.hpp"

namespace termwise::laws {

struct Reach {
  std::vector<const AtomTable*> everywhere;  // the atoms that are priced at every place,
  std::vector<const AtomTable*> at_addends;  // and those that are priced only for whole addends
  bool reuses = false;                       // whether functions of the formula's own parts are priced too
  bool outermost = false;                    // whether only the outermost sum is changed
  bool keeps_columns = false;                // whether a column with a free power is left to tuning
  double breadth = 1;                        // how many times the usual number of changes are returned
};

// The most promising formulas that have an atom inserted or put in place of a part. They are not tuned.
std::vector<Formula> insertions(Workspace& space, const Formula& formula, const Reach& reach);

// The formula with one addend, factor or function less, in every way.
std::vector<Formula> removals(const Formula& formula);

}  // namespace termwise::laws
