// The small expressions over a view's columns that moves and pursuits draw on.
#pragma once

#include "laws/atoms.hpp"

namespace termwise::laws {

struct Vocabulary {
  // A vocabulary that is not `rich` holds only the simple atoms, and curves of the leading columns.
  Vocabulary(Workspace& space, bool rich);

  AtomTable simple;     // 1, powers and functions of one column, and products and ratios of two
  AtomTable curves;     // functions of one column, with a free scale and shift
  AtomTable monomials;  // all but the simple ones, up to a cost
  AtomTable plain;      // functions of small sums and products, with no constant to fit
  AtomTable shaped;     // functions of the same, with a free scale and shift
};

// Sums of two parts with no constant to fit, such as a - b, 1 + a*b and a^2 + b^2; the cheapest first.
Form small_sums(const View& view);
// Products of powers of the columns, the cheapest first.
Form monomials_of(const View& view, int most);

}  // namespace termwise::laws
