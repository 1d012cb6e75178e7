// The one-column factors by which terms are multiplied.
#pragma once

#include "model/regression.hpp"

namespace termwise {

struct Atom {
  Factor factor;
  int column;
  double cost;
  Arr values;   // scaled to a root mean square of 1
  Arr squares;  // of the values
  double scale;
};

// Each vocabulary holds those before it.
enum Vocabulary : int { kLinear, kPlain, kDeep };

// The terms of a column that a linear model holds, but for a lookup: itself, or the indicators of its commonest labels.
std::vector<Factor> plain_factors(const SearchSample& sample, int column);

// A logarithm that multiplies something needs a scale, since the column's unit is no more than a habit. This gives a
// free one to each that lacks it, and makes log(c*x) + d into log(c*exp(d)*x).
Product with_scaled_logarithms(const SearchSample& sample, Product product);

class Dictionary {
 public:
  Dictionary(const Regression& regression)
      : regression_(regression), atoms_(regression.columns.size()), extent_(atoms_.size(), -1) {}

  // The column's factors within a vocabulary, the column itself first. A later call may move them.
  void append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out);

 private:
  const Regression& regression_;
  std::vector<std::vector<std::pair<Vocabulary, Atom>>> atoms_;
  Indices extent_;  // the last vocabulary listed for each column
};

}  // namespace termwise
