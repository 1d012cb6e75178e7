// A form on its way to an equation.
#pragma once

#include <map>

#include "model/model.hpp"
#include "scoring/weights.hpp"

namespace termwise {

// All that is needed to fit an equation's weights on any rows.
struct Draft {
  Draft() = default;
  Draft(const Regression& regression, const Model& model, double shrinkage);

  Objective objective;
  Form terms;  // over the leaves
  Coefficients start;
  double shrinkage = 0;  // the ridge penalty for each unit of row weight
  Vec own_shrinkage;     // of each term, besides
  Indices signs;         // that the weights must have; 0 for either
  bool intercept = true;
  Interval bounds = kWholeLine;
};

// The draft's weights on these rows. A term whose weight would go against a monotone column gets none.
Coefficients fit_draft(const Draft& draft, const Blocks& blocks, double tolerance);
// Moves the draft's start to its weights on the sample, roughly, and fits the scale of a robust loss to its errors.
// Returns the predictor.
Arr settle_draft(const SearchSample& sample, Draft& draft);
// The prediction for a block of rows, with the problem's sign not yet applied.
Arr predict_draft(const Draft& draft, const Coefficients& coefficients, const Block& block);

// Blocks of one set of rows, for forms that share many terms.
class BlockCache {
 public:
  // The columns must outlive this object.
  BlockCache(const Columns& columns, Targets targets) : columns_(columns), block_{{}, std::move(targets)} {}
  // Holds until the next call.
  const Block& operator()(const Form& terms);

 private:
  const Columns& columns_;
  std::map<std::uint64_t, Arr> values_;
  Block block_;
};

}  // namespace termwise
