#include "dynamics/record.hpp"

#include "runtime/checks.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kAmpleRowsPerTimeScale = 200;  // more add precision, but show nothing new
constexpr double kSampledTimeScales = 16;       // the length of a sample's stretches: several oscillations

constexpr double kLargestState = 1e70;  // so that its fourth power is a number

// Shares of a state's size. The Selector resolves no finer differences than the first. An input that errs by more than
// the second is noisy, and the residuals measure that.
constexpr double kLeastNoise = 1e-7, kMostInputError = 1e-3;
constexpr double kInputMargin = 10;  // so that explaining that error gains too little to pay for a term

// The largest relative error, among the inputs, of a cubic between rows. It is 3/128 of the fourth difference.
double interpolation_error(const Record& record) {
  double largest = 0;
  for (int input = 0; input < record.inputs.rows(); ++input) {
    if (contains(record.stepped_inputs, input)) continue;
    const auto u = record.inputs.row(input);
    double squares = 0;
    for (int run = 0; run < record.run_count(); ++run) {
      for (int i = record.runs[run] + 2; i + 2 < record.runs[run + 1]; ++i) {
        squares += std::pow(u[i - 2] - 4 * u[i - 1] + 6 * u[i] - 4 * u[i + 1] + u[i + 2], 2);
      }
    }
    largest = std::fmax(largest, kInputMargin * 3. / 128 * std::sqrt(squares) / u.norm());
  }
  return largest;
}

Mat read_columns(const Table& table, int first, int size) {
  Mat result(size, table.rows);
  for (int j = 0; j < size; ++j) {
    for (Index row = 0; row < table.rows; ++row) result(j, row) = table.columns[first + j].value_or(row, kUnknown);
  }
  return result;
}

Mat columns_at(const Mat& matrix, const Indices& rows) {
  Mat result(matrix.rows(), count(rows));
  for (int i = 0; i < count(rows) && matrix.size() > 0; ++i) result.col(i) = matrix.col(rows[i]);
  return result;
}

}  // namespace

int Record::observed_in(int row) const {
  int observed = 0;
  for (int state = 0; state < states(); ++state) observed += !std::isnan(values(state, row));
  return observed;
}

bool Record::has_hidden_states() const {
  for (int state = 0; state < states(); ++state) {
    if (is_hidden(state)) return true;
  }
  return false;
}

double Record::longest_run() const {
  double longest = 0;
  for (int run = 0; run < run_count(); ++run) longest = std::max(longest, times[runs[run + 1] - 1] - times[runs[run]]);
  return longest;
}

double Record::rows_per_time_scale() const {
  double duration = 0;
  for (int run = 0; run < run_count(); ++run) duration += times[runs[run + 1] - 1] - times[runs[run]];
  return time_scale * rows() / duration;
}

Record record_of(const Trajectories& data) {
  const Table& table = data.table;
  const int inputs = count(table.columns) - data.states - 1;
  require(data.states >= 1 && inputs >= 0, "trajectories need a column for each state, and one for the time");
  require(table.rows >= 1 && table.rows < std::numeric_limits<int>::max(), "the number of rows is out of range");
  require_indices(data.runs, table.rows, "runs");
  require(!data.runs.empty() && data.runs[0] == 0 &&
              std::adjacent_find(data.runs.begin(), data.runs.end(), std::greater_equal<>()) == data.runs.end(),
          "runs must ascend from row 0");
  require_indices(data.stepped_inputs, inputs, "stepped_inputs");

  Record record;
  record.values = read_columns(table, 0, data.states);
  record.inputs = read_columns(table, data.states, inputs);
  record.times = Eigen::Map<const Arr>(read_columns(table, data.states + inputs, 1).data(), table.rows);
  require(record.times.allFinite() && record.inputs.allFinite(), "times and inputs must be finite");
  for (int state = 0; state < data.states; ++state) {
    double largest = 0;
    for (Index row = 0; row < table.rows; ++row) largest = std::fmax(largest, std::abs(record.values(state, row)));
    require(largest == 0 || (largest < kLargestState && largest > 1 / kLargestState),
            "the size of a state must lie between 1e-70 and 1e70; change its units");
  }
  record.runs = data.runs;
  record.runs.push_back(record.rows());
  for (int run = 0; run < record.run_count(); ++run) {
    for (int row = record.runs[run] + 1; row < record.runs[run + 1]; ++row) {
      require(record.times[row] > record.times[row - 1], "times must rise within a run");
    }
  }
  record.stepped_inputs = data.stepped_inputs;
  record.least_variance = std::pow(std::clamp(interpolation_error(record), kLeastNoise, kMostInputError), 2);
  record.initial.setConstant(data.states, record.run_count(), kUnknown);
  if (!data.initial.empty()) {
    require_length(data.initial.size(), record.initial.size(), "initial", "states of all runs");
    std::copy(data.initial.begin(), data.initial.end(), record.initial.data());
  }
  return record;
}

std::vector<Window> windows_of(const Record& record, double span) {
  std::vector<Window> windows;
  const int least = least_observations(record);
  for (int run = 0; run < record.run_count(); ++run) {
    const int begin = record.runs[run], end = record.runs[run + 1];
    const double duration = record.times[end - 1] - record.times[begin];
    const double length = duration / std::max(1.0, std::round(duration / span));
    int left = 0, held = 0;
    for (int row = begin; row < end; ++row) left += record.observed_in(row);
    for (int row = begin; row < end; ++row) {
      const int observed = record.observed_in(row);
      if (observed == 0) continue;
      if (held == 0) {
        windows.push_back({run, record.from_first_row ? begin : row, row});
      } else if (held >= least && left >= least && record.times[row] - record.times[windows.back().first] > length) {
        windows.push_back({run, row, row});
        held = 0;
      }
      windows.back().last = row;
      held += observed;
      left -= observed;
    }
  }
  return windows;
}

Record excerpt(const Record& record, const std::vector<Window>& windows, int stride) {
  Record part;
  Indices rows;
  part.initial.setConstant(record.states(), count(windows), kUnknown);
  for (const Window& window : windows) {
    if (window.first == record.runs[window.run]) part.initial.col(count(part.runs)) = record.initial.col(window.run);
    part.runs.push_back(count(rows));
    for (int row = window.first; row <= window.last; row += stride) rows.push_back(row);
  }
  part.runs.push_back(count(rows));
  part.times.resize(count(rows));
  for (int i = 0; i < count(rows); ++i) part.times[i] = record.times[rows[i]];
  for (Mat Record::* matrix :
       {&Record::values, &Record::inputs, &Record::smoothed, &Record::slopes, &Record::weights}) {
    part.*matrix = columns_at(record.*matrix, rows);
  }
  part.supported = pick(record.supported, rows);
  part.stepped_inputs = record.stepped_inputs;
  part.least_variance = record.least_variance;
  part.patience = record.patience;
  part.order = record.order;
  part.from_first_row = record.from_first_row;
  part.sizes = record.sizes;
  part.ranges = record.ranges;
  part.time_scale = record.time_scale;
  part.smoothing_rows = std::max(1.0, record.smoothing_rows / stride);
  return part;
}

Record sample_of(const Record& record, int most) {
  if (record.rows() <= most) return record;
  // Thinning would lose what the inputs do between the rows that remain.
  const double oversampling = record.inputs.size() > 0 ? 1 : record.rows_per_time_scale() / kAmpleRowsPerTimeScale;
  const int stride = static_cast<int>(std::clamp(oversampling, 1.0, std::ceil(1.0 * record.rows() / most)));
  const std::vector<Window> all = windows_of(record, kSampledTimeScales * record.time_scale);
  const int wanted = static_cast<int>(std::min(1.0, 1.0 * most * stride / record.rows()) * (count(all) - 1)) + 1;
  std::vector<Window> chosen;
  for (std::int64_t i = 0; i < wanted; ++i) chosen.push_back(all[i * count(all) / wanted]);
  return excerpt(record, chosen, stride);
}

}  // namespace termwise::dynamics
