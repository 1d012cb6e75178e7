// What of a sample the search for a law looks at: which columns, which rows, and with what weights.
#pragma once

#include "laws/view.hpp"

namespace termwise::laws {

// Whether a law may have the column. A date's zero means nothing, so it is left to growth, which knows its seasons.
inline bool is_read(const SearchSample& sample, int column) {
  return sample.features[column].number && sample.leaf(column).info.periods.empty();
}

Subject subject_of(const Regression& regression, Units units);

// So many of the sample's rows, and other ones for each `draw`.
Indices draw_view_rows(const SearchSample& sample, int most, int draw);

// Whether the target's sizes differ so much that its largest rows would hide all the others.
bool spans_decades(const Subject& subject);

// Weights under which these rows count alike, whatever the size of the target near them.
Arr levelling_weights(const Subject& subject, const Indices& rows);

}  // namespace termwise::laws
