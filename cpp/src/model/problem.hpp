// What every search of one fit shares: the rows drawn from the table, and the columns as growth sees them.
#pragma once

#include "expression/dimensions.hpp"
#include "expression/ranges.hpp"
#include "model/digits.hpp"
#include "scoring/objective.hpp"
#include "termwise/fit_options.hpp"

namespace termwise {

// A column that has no gaps: one of the table's with its gaps filled, one that marks them, or one that counts from an
// origin near the data.
struct Leaf {
  Factor source;  // over the table's columns
  int feature;    // the table's column that it comes from
  ColumnInfo info;
  int shifted = -1, unshifted = -1;  // link a leaf that lies far from zero with its copy that counts from an origin
};

struct Problem {
  explicit Problem(const FitOptions& settings) : options(settings) {}

  int size() const { return count(targets.values); }
  // Whether growth may use this family of operators.
  bool allows(const char* family) const {
    return *family == '\0' || contains(options.operators, std::string_view(family));
  }
  // Whether a step of the search is to be taken, as it always is outside an ablation.
  bool takes(const char* step) const { return !contains(options.ablate, std::string_view(step)); }

  const FitOptions& options;
  std::vector<Leaf> leaves;
  int width = 0;                      // how many leaves come before the shifted ones
  std::vector<Dimension> dimensions;  // of the leaves; empty without units
  Form required, extra;               // the user's terms, over the leaves
  double table_rows = 0;              // of positive weight
  int sign = 1;                       // -1 if the targets below are the table's negated, to be positive

  // The rows: first the `certain` ones, which stand for themselves alone, and then the rest in a random order.
  int certain = 0;
  Mat values;  // of the leaves
  Targets targets;
  Recording recording;  // of the targets
  Arr precisions;       // each row's weight in the table over `usual_weight`, but at most 1
  double usual_weight = 1;
  Indices sources;    // the table's row
  Indices originals;  // ids in the order of the target, equal for neighbours that are copies of one observation
  Indices groups;     // empty, or ids from 0
};

}  // namespace termwise
