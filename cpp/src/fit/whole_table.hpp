// Passes over every row of the table, of which a search may have seen only some.
#pragma once

#include "fit/search.hpp"
#include "termwise/table.hpp"

namespace termwise {

// The values of terms over the table's columns, with the target times `sign`. Rows among the ascending `left_out` get
// no weight. A row without weight holds harmless values. The arguments must outlive the result.
Blocks table_blocks(const Observations& data, const Form& terms, int sign, const Indices& left_out, Monitor& monitor);

// How a draft, fitted on a sample, does on every row.
struct Inspection {
  Inspection(const Observations& data, const Problem& problem, const Draft& draft, const Interval& ordinary,
             double least_share, Monitor& monitor);

  Indices gross;      // the table's rows, ascending, whose errors are not ordinary or whose prediction is undefined
  Indices undefined;  // the latter alone
  Indices worst;      // the worst gross ones, if they hold over `least_share` of the loss
};

}  // namespace termwise
