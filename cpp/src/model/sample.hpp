// The rows on which one search runs.
#pragma once

#include <map>

#include "expression/evaluation.hpp"
#include "model/groups.hpp"
#include "model/policy.hpp"
#include "model/problem.hpp"

namespace termwise {

struct Feature {
  double low = 0, high = 0, mean = 0, spread = 0;
  bool number = false;  // it varies, and holds neither categories nor the mark of a missing value
  bool two_valued = false;
  bool is_skewed = false;  // it has a long upper tail and no negative value, so its logarithm is as plain as it is

  bool is_continuous() const { return number && !two_valued; }
};

class SearchSample {
 public:
  // Takes at most about `most` of the `candidates`, which are ascending rows of the problem, with copies merged.
  SearchSample(const Problem& problem, Indices candidates, int most = kSearchRows);
  SearchSample(const SearchSample&) = delete;

  int size() const { return count(rows); }
  // The rows, and padding of weight 0 up to a multiple of kLanes.
  Index length() const { return columns.length(); }
  // The columns, but for the shifted copies that follow them.
  int width() const { return problem.width; }
  const Leaf& leaf(int column) const { return problem.leaves[column]; }
  // The column's copy that counts from an origin, or the column that it is such a copy of; else the column itself.
  int shifted(int column) const { return leaf(column).shifted < 0 ? column : leaf(column).shifted; }
  int unshifted(int column) const { return leaf(column).unshifted < 0 ? column : leaf(column).unshifted; }
  // The columns that the terms read, ascending, with each shifted one as its original.
  Indices read_by(const Form& terms) const;
  // Whether any power of the column is defined on these rows.
  bool is_positive(int column) const { return features[column].number && features[column].low > 0; }
  bool is_date(int column) const { return !leaf(column).info.periods.empty(); }

  // The first kPilotRows rows, by ascending value. Memoised, so one thread at a time may ask for it.
  const Indices& order(int column) const;
  // The least distance between two of those rows' values.
  double spacing(int column) const;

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
  Groups groups;

  mutable std::map<Indices, Indices> neighbours;  // memoised by model/residuals.cpp

 private:
  void draw(int most);
  void describe(int column);

  mutable std::vector<Indices> orders_;
};

// Of values whose weights sum to 1.
double skewness_of(const Arr& values, const Arr& weights);
// A variable is skewed from here on: about where a normal model of it puts 1% of its values below zero.
constexpr double kSkewed = 0.6;

}  // namespace termwise
