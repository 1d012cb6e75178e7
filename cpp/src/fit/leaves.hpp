// Between the table's columns, which may have gaps, and the leaves from which terms grow, which have none.
#pragma once

#include "model/problem.hpp"
#include "termwise/table.hpp"

namespace termwise {

// What one pass over all the rows of positive weight shows.
struct Survey {
  explicit Survey(const Observations& data);

  std::vector<char> has_gaps;    // of each column
  std::vector<Interval> ranges;  // of each column, and last of the target
  Indices extremes;              // the rows at the ends of those ranges, and a row of each column's gaps
  Index rows = 0;
  double total_weight = 0;
};

// Sets the problem's leaves, their dimensions, and the user's terms over them. Leaf j is the table's column j. A gap in
// numbers is filled with the median and marked by a further leaf; in categories it is one more level.
void add_leaves(const Observations& data, const Survey& survey, Problem& problem);

// A term over the leaves as one over the table's columns.
Product over_table(const Problem& problem, Product term);

}  // namespace termwise
