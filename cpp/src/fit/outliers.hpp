// Telling gross errors from the tail of ordinary ones.
#pragma once

#include "model/sample.hpp"

namespace termwise {

// 1 for each of the sample's rows that is among these ascending ones of the problem; and their share of squared errors.
Arr marks_of(const SearchSample& sample, const Indices& rows);
double share_of_loss(const SearchSample& sample, const Arr& errors, const Indices& rows);

// Errors on the scale on which the objective takes them to be of one size.
Arr scaled_errors(const Objective& objective, const Targets& targets, const Arr& mean);

// The errors that are not gross. Each side of the bulk is continued as a lognormal tail of the same shape, so the
// long tail of a skewed target lies within it. `rows` is the size of the whole table.
Interval ordinary_errors(const Objective& objective, const Targets& targets, const Arr& errors, double rows);

// The problem's rows, ascending, whose errors are gross and are not shared by their neighbours in these columns.
Indices gross_rows(const SearchSample& sample, const Arr& errors, const Interval& ordinary, const Indices& columns);

// The problem's rows, ascending, that a first search should not see: where a column has a value far from all its
// others, as a code for a gap is, or where the target alone is so far out that it would draw the search to itself.
Indices stray_rows(const SearchSample& sample);

}  // namespace termwise
