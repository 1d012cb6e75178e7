// The rows on which one growth runs, with the target on its transformed scale.
#pragma once

#include "growth/evaluation.hpp"

namespace termwise {

// The power of y that a transform fits, with 0 for the logarithm.
inline int exponent_of(Transform transform) {
  constexpr int kExponents[] = {1, 0, -1, 2, -2};
  return kExponents[static_cast<int>(transform)];
}

// Shares of the target's variance. An error below the first suggests a law, and below the second shows one.
constexpr double kLawlikeError = 0.03, kLawError = 0.01;

struct Feature {
  double low = 0, high = 0, mean = 0, spread = 0;
  bool number = false;  // a varying column of numbers, as opposed to an indicator or a given term
  bool two_valued = false;
  bool clear = false;  // zero lies well outside its values
};

class Frame {
 public:
  // Takes at most about `max_rows` of `candidates`: a fixed scatter of them, and those where a column is extreme.
  Frame(const Data& data, const Indices& candidates, const GrowthOptions& options, Transform transform, int max_rows);
  Frame(const Frame&) = delete;

  Index length() const { return columns.length(); }
  const ColumnInfo& info(int column) const { return options.columns[column]; }
  // Whether any power of the column is defined.
  bool is_positive(int column) const { return features[column].number && features[column].low > 0; }

  double evidence_at(double error) const { return error < kLawError ? law_evidence : evidence; }

  // Values times the roots of the weights, less their mean, which is returned.
  double centre(Arr& values) const;
  // The largest share of a unit column's variance that lies in one group, beyond that group's share of the rows.
  double group_leverage(const Arr& unit) const;
  // The target, given its transformed value.
  Arr restore(const Arr& transformed) const;

  const Data& data;
  const GrowthOptions& options;
  const Transform transform;
  const Indices rows;  // in no order, so any leading part is a fair sample
  const Columns columns;
  Arr weights, roots;  // the weights sum to 1; guard points and padding have none
  Arr modesty;         // the mean weight over each row's, but at most 1
  Arr original, original_weights;
  Arr target;  // centred and scaled to length 1
  double target_mean = 0, target_spread = 0;
  double evidence = 0;  // the number of rows that a fall in error is credited with
  // Below kLawError it is credited with fewer: what is left matters little, and a law should be stated plainly.
  double law_evidence = 0;
  double column_cost = 0;  // naming one column out of d is as much a free choice as the best of d tries
  bool lawful = false;     // a law is sought or in sight, so a term may be bold near zero and at the extremes
  Arr noise;  // each row's squared error under a first model, over the mean; empty where noise is no concern
  std::vector<Feature> features;
  // The work done on these rows, in about nanoseconds. It bounds a search as a clock would, but repeatably.
  mutable double effort = 0;

 private:
  int groups_ = 0;
};

}  // namespace termwise
