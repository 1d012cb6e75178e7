// What of a sample the search for a law looks at: which columns, which rows, and with what weights.
#pragma once

#include "laws/view.hpp"

namespace termwise::laws {

Subject subject_of(const Regression& regression, Units units);

// So many of the sample's rows, and other ones for each `draw`.
Indices draw_view_rows(const SearchSample& sample, int most, int draw);

// Whether the target's sizes differ so much that its largest rows would hide all the others.
bool spans_decades(const Subject& subject);

// Weights under which these rows count alike, whatever the size of the target near them.
Arr levelling_weights(const Subject& subject, const Indices& rows);

}  // namespace termwise::laws
