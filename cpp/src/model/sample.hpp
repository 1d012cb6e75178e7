// The rows on which one search runs.
#pragma once

#include "expression/evaluation.hpp"
#include "model/problem.hpp"

namespace termwise {

struct Feature {
  double low = 0, high = 0, mean = 0, spread = 0;
  bool number = false;  // it varies, and holds neither labels nor the mark of a gap
  bool two_valued = false;
};

class SearchSample {
 public:
  // Takes at most about `most` of the `candidates`, which are ascending rows of the problem, with copies merged.
  SearchSample(const Problem& problem, Indices candidates, int most);
  SearchSample(const SearchSample&) = delete;

  int size() const { return count(rows); }
  // The rows, and padding of weight 0 up to a multiple of kLanes.
  Index length() const { return columns.length(); }
  const Leaf& leaf(int column) const { return problem.leaves[column]; }
  // Whether any power of the column is defined on these rows.
  bool is_positive(int column) const { return features[column].number && features[column].low > 0; }

  const Problem& problem;
  const Indices candidates;
  Indices rows;     // in a random order, so that any leading part is a fair sample
  Targets targets;  // the weights sum to 1
  Mat values;
  Columns columns;
  std::vector<Feature> features;
  // The ranges of all the candidates with the user's domain; and the same, widened to where new rows may lie.
  Box box, wide_box;
  double observations = 0;  // how many independent rows of equal weight these amount to

 private:
  void draw(int most);
  void describe(int column);
};

}  // namespace termwise
