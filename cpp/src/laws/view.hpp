// The data as the search for a law sees them: a few columns, some rows, and one weighting.
#pragma once

#include "laws/policy.hpp"
#include "model/criterion.hpp"

namespace termwise::laws {

// A constant of 1 costs nothing to state, so what a search finds depends on the units in which it sees the data. In the
// table's own, a law's constants are often round. Standard ones, in which every column is of size 1, are the same for
// everybody.
enum class Units { own, standard };

// What is to be explained, on all the rows of a sample.
struct Subject {
  RegressionPtr regression;  // for the sample and the user's settings
  Indices columns;           // of numbers, those that matter most first
  Units units;
  Arr response;                // in those units
  Proposal given;              // terms that stand beside every formula
  std::vector<Arr> tangents;   // their values, and their derivatives by their constants
  bool is_restricted = false;  // whether the user has given units, or left out an operator

  // What a column is divided by.
  double unit_of(int column) const {
    const Feature& feature = sample().features[column];
    return units == Units::own ? 1 : std::hypot(feature.mean, feature.spread);
  }
  // Standard values keep only single precision, or the last digits that a change of unit leaves would break ties.
  Arr in_units(const Arr& values, double unit) const {
    return units == Units::own ? values : Arr((values / unit).cast<float>().cast<double>());
  }
  const SearchSample& sample() const { return regression->sample; }
  const Problem& problem() const { return regression->problem; }
};

class View {
 public:
  // `rows` are positions in the sample, and `weights` has an entry for each of the sample's rows.
  View(const Subject& subject, Indices rows, const Arr& weights);
  View(const View&) = delete;

  int size() const { return size_; }
  // The rows, and padding of weight 0 up to a multiple of kLanes and of 4.
  Index length() const { return sqrt_weights.size(); }
  const Problem& problem() const { return subject.problem(); }
  // These hold on every row of the sample.
  bool is_positive(int column) const { return subject.sample().is_positive(column); }
  bool is_nonnegative(int column) const { return subject.sample().features[column].low >= 0; }
  bool divides(int column) const { return divides_[column]; }

  const Subject& subject;
  Columns columns;              // numbered as the sample's
  std::vector<Arr> logarithms;  // of the columns' sizes, and 0 where those are 0
  Arr response;
  Arr sqrt_weights;        // of the weights, scaled so that the best constant leaves an error of 1
  Arr target;              // the response times the square roots of the weights
  std::vector<Arr> given;  // the subject's tangents, times the square roots of the weights
  double exact_error = kRoundingError;
  Prices prices;

 private:
  int size_;
  Mat values_;
  std::vector<bool> divides_;
};

// One thread's hold on a view.
struct Workspace {
  const View& view;
  double effective_rows;  // the number of rows that a fall in error is credited with
  WorkMeter work{};

  // Counts so many passes over the rows, each as long as a multiplication.
  void count_passes(double passes) { work.add(passes * (12 + 0.09 * view.length())); }
};

}  // namespace termwise::laws
