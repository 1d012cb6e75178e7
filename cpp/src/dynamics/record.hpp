// The trajectories as the fit holds them, and ways to cut them up.
#pragma once

#include "runtime/numeric.hpp"
#include "termwise/dynamics.hpp"

namespace termwise::dynamics {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// The upper of the two, for an even number of values.
inline double median_of(std::vector<double> values) {
  std::nth_element(values.begin(), values.begin() + count(values) / 2, values.end());
  return values[count(values) / 2];
}

// Matrices have a column for each row of the table.
struct Record {
  Arr times;
  Mat values;    // of the states; NaN where missing
  Mat inputs;    // finite
  Indices runs;  // the first row of each, and then the number of rows
  Indices stepped_inputs;
  Mat initial;  // a column for each run; NaN where unknown
  int order = 1;
  bool from_first_row = false;  // whether a run is solved from its first row even if nothing is observed there

  double patience = 1;        // a multiple of the usual limit on the steps of a solution
  double least_variance = 0;  // of the weighted residuals: what the numerical method may itself contribute

  // What `smooth` adds.
  Mat smoothed, slopes;         // the states and their rates; 0 for a hidden state
  std::vector<char> supported;  // rows on which every observed state has observations close by
  Mat weights;                  // 0 where missing; inversely proportional, within a state, to the size of the noise
  Vec sizes, ranges;            // each state's root mean square and range; 0 for a hidden state
  double time_scale = 0;        // in which the quickest state travels its range: half an oscillation
  double smoothing_rows = 1;    // how many neighbouring rows the smoother blends

  int rows() const { return static_cast<int>(times.size()); }
  int states() const { return static_cast<int>(values.rows()); }
  int run_count() const { return count(runs) - 1; }
  int time_column() const { return states() + static_cast<int>(inputs.rows()); }
  double observations() const { return (weights.array() > 0).cast<double>().sum(); }
  int observed_in(int row) const;
  // Whether the smoother knows nothing of the state.
  bool is_hidden(int state) const { return ranges[state] == 0 && sizes[state] == 0; }
  bool has_hidden_states() const;
  double longest_run() const;
  double rows_per_time_scale() const;
};

inline double weighted_residual(const Record& record, const Mat& path, int state, int row) {
  return record.weights(state, row) * (record.values(state, row) - path(state, row));
}

// Checks the trajectories, and copies them.
Record record_of(const Trajectories& data);

// Rows of one run, `last` included, that are solved from one starting state.
struct Window {
  int run, first, last;
  bool operator==(const Window& other) const { return first == other.first && last == other.last; }
};

// The fewest observed values in a window, so that they do more than fix its start.
inline int least_observations(const Record& record) { return 3 * record.states(); }

// Windows of about this duration that cover the observed rows.
std::vector<Window> windows_of(const Record& record, double span);

// A record whose runs are these windows, thinned to every `stride`th row. It keeps what `smooth` added.
Record excerpt(const Record& record, const std::vector<Window>& windows, int stride = 1);

// About `most` rows that stand for a longer record, thinned where it is oversampled and then in stretches.
Record sample_of(const Record& record, int most);

}  // namespace termwise::dynamics
