#include "dynamics/dynamics.hpp"

#include "dynamics/discovery.hpp"
#include "dynamics/forecasts.hpp"
#include "dynamics/known.hpp"
#include "dynamics/lengthening.hpp"
#include "dynamics/smoothing.hpp"
#include "runtime/checks.hpp"

namespace termwise::dynamics {
namespace {

constexpr int kSearchedRecordRows = 6000;  // searches and folds see a sample of a longer record; the last fit sees all
constexpr int kStartedRows = 1000;         // the same for the many descents of a given system
constexpr double kKnownPatience = 6;       // a given system may well be faster than its rows
constexpr int kMostOthers = 3;             // of the solutions that fit as well, to report
constexpr double kAmpleWindows = 100;
constexpr double kSimulationTolerance = 1e-9;
constexpr std::int64_t kSimulationSteps = 20'000'000, kSimulationStepsPerRow = 20;  // a few seconds

void require_valid_rates(const Form& rates, const Record& record) {
  require_length(rates.size(), record.states(), "rates", "states");
  for (const Product& rate : rates) require_valid(rate, record.time_column() + 1);
}

void require_valid_options(const DynamicsOptions& options, const Record& record) {
  require(options.order == 1 || (options.order == 2 && record.states() % 2 == 0),
          "order must be 1, or 2 with a velocity for each state");
  require_at_least(options.max_degree, 0, "max_degree");
  require(options.effort > 0 && options.effort <= 1e4, "effort must be above 0 and at most 10,000");
  require(options.folds == 0 || (options.folds >= 2 && options.folds <= record.rows()),
          "folds must be 0, or from 2 to the number of rows");
  require(record.longest_run() > 0 && !record.values.array().isNaN().all(), "some run needs two rows, and values");
  if (options.rates.empty()) return;
  require_valid_rates(options.rates, record);
  Form rates = options.rates;
  const Indices names = names_of(rates);
  require_indices(names, count(names), "the names of the free constants");
}

// The same system, fitted to the whole record of which `solution` saw a sample.
Solution extended(const Record& record, const Record& sample, const Solution& solution, double span, Monitor& monitor) {
  if (sample.rows() == record.rows() || !solution.exists()) return solution;
  Mat path = record.smoothed;
  for (int state = 0; state < record.states(); ++state) {
    if (record.is_hidden(state)) path.row(state).setConstant(solution.path(state, 0));
  }
  // Among very many long windows some would be lost, and so many rows fix the constants in short ones.
  const double duration = record.time_scale * record.rows() / record.rows_per_time_scale();
  const double target = std::min(span, std::max(record.time_scale, duration / kAmpleWindows));
  Solution whole =
      solution_from(record, solution.rates, std::move(path),
                    record.has_hidden_states() ? span : std::min(target, kShortestSpan * record.time_scale));
  whole.observations = solution.observations;
  whole.variances = solution.variances;
  carry_hidden_states(record, whole, monitor);
  RefineOptions options;
  options.steps = record.has_hidden_states() ? 6 : 1;
  options.negligible = 1;
  refine(record, whole, monitor, options);
  options.steps = 3;
  lengthen(record, whole, target, monitor, options);
  return whole;
}

// Fits a given system, and lists the constants of any other fit that is as good.
Solution fit_known(Record& record, const DynamicsOptions& options, Monitor& monitor, std::vector<Vec>* others) {
  Record sample = sample_of(record, kStartedRows);
  std::vector<Solution> found = search_constants(sample, options, monitor);
  if (found.empty()) return {};
  Solution solution = extended(record, sample, found[0], found[0].span, monitor);
  if (solution.exists()) finish_constants(record, solution, monitor);
  for (int i = 1; others && i < std::min(count(found), 1 + kMostOthers); ++i) {
    finish_constants(sample, found[i], monitor);
    others->push_back(constants_of(found[i].rates).values());
  }
  return solution;
}

void describe_constants(const Record& record, Solution& solution, const std::vector<Vec>& others, DynamicsFit& result,
                        Monitor& monitor) {
  const Indices names = names_of(solution.rates);
  const int size = count(names);
  const auto by_name = [&](const Vec& values) {
    std::vector<double> ordered(size);
    for (int i = 0; i < size; ++i) ordered[names[i]] = values[i];
    return ordered;
  };
  result.constants = by_name(constants_of(solution.rates).values());
  for (const Vec& other : others) result.others.push_back(by_name(other));
  const Uncertainty uncertainty = uncertainty_of(record, solution, monitor);
  result.covariance.resize(size * size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) result.covariance[names[i] * size + names[j]] = uncertainty.covariance(i, j);
  }
  result.initial_errors.assign(record.initial.size(), kUnknown);
  for (int w = 0; w < count(solution.windows); ++w) {
    const Window& window = solution.windows[w];
    if (window.first != record.runs[window.run]) continue;
    std::copy_n(&uncertainty.start_errors(0, w), record.states(), &result.initial_errors[window.run * record.states()]);
  }
  result.freedom = uncertainty.freedom;
  result.converged = uncertainty.converged;
}

void describe_path(const Record& record, const Solution& solution, DynamicsFit& result) {
  result.rates = solution.rates;
  result.path.assign(solution.path.size(), kUnknown);
  Vec squares = Vec::Zero(record.states());
  for (const Window& window : solution.windows) {
    result.windows.insert(result.windows.end(), {window.first, window.last});
    for (Index row = window.first; row <= window.last; ++row) {
      for (int state = 0; state < record.states(); ++state) {
        const double value = result.path[row * record.states() + state] = solution.path(state, row);
        if (record.weights(state, row) > 0) squares[state] += std::pow(record.values(state, row) - value, 2);
      }
    }
  }
  for (int state = 0; state < record.states(); ++state)
    result.noise.push_back(std::sqrt(squares[state] / solution.observations[state]));
}

}  // namespace

DynamicsFit fit_system(const Trajectories& data, const DynamicsOptions& options, Monitor& monitor) {
  Record record = record_of(data);
  require_valid_options(options, record);
  const bool is_known = !options.rates.empty();
  record.order = options.order;
  record.from_first_row = is_known;
  record.patience = std::max(1.0, options.effort) * (is_known ? kKnownPatience : 1);
  smooth(record);
  const Record sample = sample_of(record, kSearchedRecordRows);
  const HeldOutStretches held_out(sample, std::max(options.folds, 1));

  // The first task fits the sample, and the others one fold each.
  Solution guide;
  std::vector<Solution> by_fold(options.folds);
  std::vector<Vec> others;
  monitor.expect(options.folds + 1);
  monitor.parallel_for(options.folds + 1, [&](int task) {
    Monitor nested(&monitor);
    Record rows = task == 0 ? sample : held_out.training(task - 1);
    if (!rows.values.array().isNaN().all()) {
      (task == 0 ? guide : by_fold[task - 1]) =
          is_known ? fit_known(rows, options, nested, task == 0 ? &others : nullptr) : discover(rows, options, nested);
    }
    if (task == 0 && rows.rows() == record.rows()) record.weights = std::move(rows.weights);
    monitor.advance();
  });

  DynamicsFit result;
  const double span = std::min(guide.span, sample.longest_run());
  Solution solution = extended(record, sample, guide, span, monitor);
  if (is_known && solution.exists() && sample.rows() < record.rows()) finish_constants(record, solution, monitor);
  if (solution.exists()) {
    describe_path(record, solution, result);
    if (is_known) describe_constants(record, solution, others, result, monitor);
    if (options.folds > 0) result.forecasts = held_out.score(by_fold, guide, monitor);
  }
  monitor.finish();
  return result;
}

Simulation simulate(const Form& rates, const Trajectories& data, Monitor& monitor) {
  const Record record = record_of(data);
  require_valid_rates(rates, record);
  require(record.run_count() == 1 && record.initial.allFinite(), "a simulation is one run, from finite initial values");
  Mat path = Mat::Constant(record.states(), record.rows(), kUnknown);
  path.col(0) = record.initial.col(0);
  Integrator integrator(rates, record, kSimulationTolerance, monitor);
  Simulation result;
  result.outcome =
      integrator.solve({0, 0, record.rows() - 1}, path, kSimulationSteps + kSimulationStepsPerRow * record.rows());
  result.path.assign(path.data(), path.data() + path.size());
  result.end = integrator.time();
  result.state = integrator.fastest_state();
  return result;
}

}  // namespace termwise::dynamics
