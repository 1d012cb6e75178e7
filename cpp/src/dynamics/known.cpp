#include "dynamics/known.hpp"

#include <utility>

#include "dynamics/lengthening.hpp"
#include "dynamics/magnitudes.hpp"
#include "dynamics/residuals.hpp"
#include "dynamics/smoothing.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kComparisonSpan = 4;  // of the windows in which descents are compared, in time scales
constexpr int kMostStarts = 40, kDrawsPerStart = 6;
constexpr int kRepeats = 3;  // a minimum that leaves no pattern is taken as the best once so many descents end in it
// Starts lie within this many e-folds of the natural magnitudes, and further out as more of them fail.
constexpr double kFirstSpread = 1.5, kSpreadGrowth = 0.1;
constexpr int kPositiveStarts = 8;  // only later starts have random signs, or depart from the given values
constexpr double kSameDeviance = 0.05, kSameConstant = 0.05;  // the second is relative
constexpr int kFewRows = 5000;    // on more, steps are dear, and a fit starts close to its minimum
constexpr double kLostTrack = 8;  // longer windows that multiply the variance by more than this have met chaos

class Search {
 public:
  Search(const Record& record, const DynamicsOptions& options, Monitor& monitor)
      : record_(record),
        options_(options),
        monitor_(monitor),
        rates_(options.rates),
        names_(names_of(rates_)),
        given_(constants_of(rates_).values()),
        natural_(natural_magnitudes(record, rates_, count(names_))),
        span_(kComparisonSpan * record.time_scale) {}

  std::vector<Solution> run() {
    for (int start = 0; start < kMostStarts * options_.effort || start == 0; ++start) {
      descend_from(best_draw(start));
      if (repeats_ >= kRepeats * options_.effort && !leaves_pattern(record_, best_[0])) break;
    }
    if (!best_.empty() && (record_.has_hidden_states() || leaves_pattern(record_, best_[0]))) try_exchanges(best_[0]);
    const auto hidden_size = [&](const Solution& solution) {
      double size = 0;
      for (int state = 0; state < record_.states(); ++state) {
        if (record_.is_hidden(state)) size += solution.path.row(state).cwiseAbs().maxCoeff() / natural_.states[state];
      }
      return size;
    };
    if (!options_.started.empty()) return std::move(best_);  // the first came from the starts
    std::stable_sort(best_.begin(), best_.end(),
                     [&](const Solution& a, const Solution& b) { return hidden_size(a) < hidden_size(b); });
    return std::move(best_);
  }

 private:
  double uniform() { return std::ldexp(static_cast<double>(scramble(++draws_) >> 11), -52) - 1; }

  Solution best_draw(int start) {
    // Short windows need every state to be seen; with hidden ones, half of the starts do without them.
    const double span = !record_.has_hidden_states() ? kShortestSpan * record_.time_scale
                        : start % 2                  ? record_.time_scale
                                                     : span_;
    Solution best;
    for (int draw = 0; draw < (start == 0 ? 1 : kDrawsPerStart); ++draw) {
      const double spread = start == 0 ? 0 : kFirstSpread + kSpreadGrowth * start;
      const auto around = [&](double size) {
        return size * std::exp(spread * uniform()) *
               (start >= kPositiveStarts && start % 4 < 2 && uniform() < 0 ? -1 : 1);
      };
      Vec values = given_;
      for (int i = 0; i < values.size(); ++i) {
        const bool is_started = contains(options_.started, names_[i]);
        if (!is_started || start >= kPositiveStarts)
          values[i] = around(is_started ? given_[i] : natural_.constants[names_[i]]);
      }
      constants_of(rates_).set(values);
      Mat path = record_.smoothed;
      for (int state = 0; state < record_.states(); ++state) {
        if (record_.is_hidden(state)) path.row(state).setConstant(around(natural_.states[state]));
      }
      Solution solution = solution_from(record_, rates_, std::move(path), span);
      carry_hidden_states(record_, solution, monitor_);
      RefineOptions scoring;
      scoring.steps = 0;
      options_.started.empty() ? refine(record_, solution, monitor_, scoring) : fit_starts(solution);
      if (solution.deviance < best.deviance) best = std::move(solution);
    }
    return best;
  }

  // Adapts the windows' starts to constants that are not to be disturbed by poor ones.
  void fit_starts(Solution& solution) {
    RefineOptions brief;
    brief.steps = 3;
    Form rates = std::exchange(solution.rates, frozen(solution.rates));
    refine(record_, solution, monitor_, brief);
    solution.rates = std::move(rates);
  }

  void descend_from(Solution solution) {
    if (!solution.exists()) return;
    RefineOptions options;
    options.in_logarithms = true;
    options.steps = 30;
    options.negligible = kSameDeviance / 20;
    refine(record_, solution, monitor_, options);
    options.in_logarithms = false;
    options.steps = 12;
    refine(record_, solution, monitor_, options);
    lengthen(record_, solution, span_, monitor_, options);
    keep(std::move(solution));
  }

  void keep(Solution solution) {
    if (!solution.exists()) return;
    if (best_.empty() || solution.deviance < best_[0].deviance - kSameDeviance) best_.clear(), repeats_ = 0;
    if (!best_.empty() && solution.deviance > best_[0].deviance + kSameDeviance) return;
    ++repeats_;
    const Arr values = constants_of(solution.rates).values();
    for (Solution& other : best_) {
      if (((constants_of(other.rates).values().array() - values).abs() <= kSameConstant * values.abs()).all()) return;
    }
    best_.push_back(std::move(solution));
  }

  // Two constants of the same dimension, such as two rates or frequencies, can often change places and fit about as
  // well.
  void try_exchanges(const Solution best) {
    constexpr double kSameMagnitude = 3;
    for (int i = 0, tried = 0; i < count(names_); ++i) {
      for (int j = 0; j < i && tried < kMostStarts; ++j) {
        const double ratio = natural_.constants[names_[i]] / natural_.constants[names_[j]];
        const bool is_started = contains(options_.started, names_[i]) || contains(options_.started, names_[j]);
        if (is_started || std::max(ratio, 1 / ratio) > kSameMagnitude) continue;
        ++tried;
        Solution exchanged = best;
        FreeConstants constants = constants_of(exchanged.rates);
        Vec values = constants.values();
        std::swap(values[i], values[j]);
        constants.set(values);
        fit_starts(exchanged);
        if (!record_.has_hidden_states()) {
          exchanged =
              solution_from(record_, std::move(exchanged.rates), record_.smoothed, kShortestSpan * record_.time_scale);
          refine(record_, exchanged, monitor_);
        }
        descend_from(std::move(exchanged));
      }
    }
  }

  const Record& record_;
  const DynamicsOptions& options_;
  Monitor& monitor_;
  Form rates_;
  const Indices names_;
  const Vec given_;
  const Magnitudes natural_;
  const double span_;
  std::vector<Solution> best_;
  int repeats_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace

Indices names_of(Form& rates) {
  const FreeConstants constants = constants_of(rates);
  Indices names;
  for (int i = 0; i < constants.size(); ++i)
    names.push_back(constants[i].kind == Constant::offset ? constants[i].owner->name : -1);
  return names;
}

std::vector<Solution> search_constants(const Record& record, const DynamicsOptions& options, Monitor& monitor) {
  return Search(record, options, monitor).run();
}

void finish_constants(Record& record, Solution& solution, Monitor& monitor) {
  RefineOptions patient;
  patient.steps = record.rows() > kFewRows ? 8 : 40;
  patient.negligible = kSameDeviance / 5;
  const auto take_if_tracking = [&](Solution& longer) {
    if (!(longer.deviance - solution.deviance < solution.observations.sum() * std::log(kLostTrack))) return false;
    const auto converged = [&](const Solution& fit) { return uncertainty_of(record, fit, monitor).converged; };
    if (!(longer.windows == solution.windows) && !converged(longer) && converged(solution)) return false;
    solution = std::move(longer);
    return true;
  };
  for (bool is_tracking = true; is_tracking && count(solution.windows) > count(windows_of(record, kInfinity));) {
    Solution longer = solution;
    if (solution.span < record.longest_run()) {
      lengthen(record, longer, kSpanFactor * solution.span, monitor, patient);
    } else {  // some runs were left in parts
      longer.windows = windows_of(record, kInfinity);
      refine(record, longer, monitor, patient);
    }
    is_tracking = take_if_tracking(longer);
  }
  RefineOptions precise;
  precise.steps = patient.steps;
  precise.negligible = record.rows() > kFewRows ? patient.negligible : 1e-5;
  // The weights depend on the fit, so the two are found in turn.
  for (int turn = 0; turn < 2; ++turn) {
    const bool is_proportional = weigh(record, solution.path);
    for (bool in_logarithms : {true, false}) {
      precise.in_logarithms = in_logarithms;
      refine(record, solution, monitor, precise);
    }
    if (!is_proportional) break;
  }
}

}  // namespace termwise::dynamics
