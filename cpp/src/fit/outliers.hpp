// Telling mistakes in the table from the tail of ordinary errors.
//
// Discounting a row changes what is predicted, so it needs evidence of a mistake: a code for a missing value, a slipped
// decimal point, a lone few rows, or gross errors on both sides, which leave the mean alone. Large values that recur on
// one side belong to the target.
#pragma once

#include "model/sample.hpp"

namespace termwise {

// Rows that hold this share of the loss draw a search to themselves.
constexpr double kDominantLoss = 0.4;

// Errors on the scale on which the objective takes them to be of one size. `precisions` are as in `Problem`.
Arr scaled_errors(const Objective& objective, const Targets& targets, const Arr& precisions, const Arr& mean);

// The errors that are not gross. Each side of the bulk is continued as a lognormal tail of the same shape, so the
// long tail of a skewed target lies within it. `rows` is the size of the whole table.
Interval ordinary_errors(const Objective& objective, const Targets& targets, const Arr& errors, double rows);

// How some predictions do on a sample. Lists of rows are the problem's, ascending.
class GrossErrors {
 public:
  GrossErrors(const SearchSample& sample, const Objective& objective, Arr predictions);

  // The rows whose errors pass this share of the ordinary ones and look like mistakes. A model that reads these columns
  // may explain a row by a flag, or lack a pattern that its neighbours share.
  Indices mistakes(const Indices& columns, const Indices& strays, double reach = 1) const;
  // Of the squared errors but those of the rows `apart`.
  double share_of_loss(const Indices& rows, const Indices& apart) const;

  Interval ordinary;

 private:
  bool is_shared(const Indices& columns, int row) const;
  Arr marks_of(const Indices& rows) const;

  const SearchSample& sample_;
  const Arr predictions_, errors_;
};

// The rows where the target is a code for a missing value, or a column has a value far from all its others.
Indices stray_rows(const SearchSample& sample);
// The rows where the target alone is so far out that a first search should not see it.
Indices wild_targets(const SearchSample& sample);

}  // namespace termwise
