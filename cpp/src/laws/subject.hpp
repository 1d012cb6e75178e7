// What of a sample the search for a law looks at: which columns, which rows, and with what weights.
#pragma once

#include "laws/view.hpp"

namespace termwise::laws {

// Whether a law may have the column. A date's zero means nothing, so it is left to growth, which knows its seasons.
inline bool is_read(const SearchSample& sample, int column) {
  return sample.features[column].number && !sample.is_date(column);
}

// `given` holds the user's required terms, and any others that are to stand beside the law. Where there are too many
// columns, the `preferred` ones come first.
Subject subject_of(RegressionPtr regression, Units units, const Proposal& given = {}, const Indices& preferred = {});
// The subject with each column that lies far from zero counted from an origin.
Subject with_origins(Subject subject);

// So many of the sample's rows, and other ones for each `draw`.
Indices draw_view_rows(const SearchSample& sample, int most, int draw);

// Whether the target's sizes differ so much that its largest rows would hide all the others.
bool spans_decades(const Subject& subject);

// Weights under which these rows count alike, whatever the size of the target near them.
Arr levelling_weights(const Subject& subject, const Indices& rows);

}  // namespace termwise::laws
