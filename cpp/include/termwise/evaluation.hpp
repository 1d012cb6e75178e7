// What an evaluation of terms on a table is told, and what it tells.
#pragma once

#include <utility>

#include "termwise/expression.hpp"
#include "termwise/table.hpp"

namespace termwise {

// Empty, or each column's lowest and highest usual value.
using UsualRanges = std::vector<std::pair<double, double>>;

struct EvaluationCounts {
  std::ptrdiff_t undefined = 0;  // values that are NaN
  std::ptrdiff_t unusual = 0;    // cells that were read and lie outside their column's usual range
};

}  // namespace termwise
