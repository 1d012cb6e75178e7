// The one-column factors by which terms are multiplied.
#pragma once

#include "model/term.hpp"

namespace termwise {

constexpr int kRowsPerCode = 4;  // whole values that recur this often may be codes

struct Atom {
  Factor factor;
  int column;
  TermPtr term;  // of the factor alone, for its cost; it keeps no values
  Arr values;    // scaled to a root mean square of 1
  Arr squares;   // of the values
  double scale;
};

// Each vocabulary holds those before it.
enum Vocabulary : int { kLinear, kPlain, kDeep };

// The terms of a column that a linear model holds, but for a lookup: itself, or the indicators of its commonest
// categories.
std::vector<Factor> plain_factors(const SearchSample& sample, int column);

// The logarithm of a skewed column, shifted if the column reaches zero.
Factor natural_logarithm(const SearchSample& sample, int column);

// A logarithm that multiplies something needs a scale, since the column's unit is no more than a habit. This gives a
// free one to each that lacks it, and makes log(c*x) + d into log(c*exp(d)*x).
Product with_scaled_logarithms(const SearchSample& sample, Product product);

class Dictionary {
 public:
  Dictionary(const Regression& regression)
      : regression_(regression), atoms_(regression.sample.width()), extent_(atoms_.size(), -1) {}

  // The column's factors within a vocabulary, the column itself first. A later call may move them.
  void append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out);

 private:
  const Regression& regression_;
  std::vector<std::vector<std::pair<Vocabulary, Atom>>> atoms_;
  Indices extent_;  // the last vocabulary listed for each column
};

}  // namespace termwise
