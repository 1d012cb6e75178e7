// A form on rows that are sorted by level, with a set of constants for each level.
#pragma once

#include "expression/constants.hpp"
#include "expression/evaluation.hpp"
#include "scoring/objective.hpp"
#include "termwise/mixed.hpp"

namespace termwise::mixed {

// Constants come as a matrix with a column for each level, and a positive one as its logarithm.
class LevelRows {
 public:
  LevelRows(Product form, const Observations& data, const MixedOptions& options);
  LevelRows(const LevelRows&) = delete;

  int size() const { return count(order); }
  int constants() const { return count(options_.constants); }
  int levels() const { return options_.levels; }
  int first_of(int level) const { return firsts_[level]; }
  int size_of(int level) const { return firsts_[level + 1] - firsts_[level]; }
  bool is_positive(int constant) const { return options_.constants[constant].positive; }

  Arr evaluate(const Mat& by_level);
  // `scale` times the derivative by each constant, in a column for each.
  Mat slopes(const Mat& by_level, const Arr& scale);

  Indices order;  // the table's row for each of these; those of weight 0 are left out
  Targets targets;

 private:
  Columns with_constants(const Mat& by_level);

  const MixedOptions& options_;
  Product form_;  // in which each constant reads a column of its own, after the table's
  FreeConstants places_;
  Indices firsts_;
  Mat cells_;
};

}  // namespace termwise::mixed
