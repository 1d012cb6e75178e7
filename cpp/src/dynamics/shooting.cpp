#include "dynamics/shooting.hpp"

#include <utility>

#include "linalg/descent.hpp"
#include "linalg/dots.hpp"
#include "linalg/ridge.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kToleranceShare = 1e-3, kLoosestTolerance = 1e-5;  // the first is a share of the noise
// At the loosest tolerance. A solution that needs more steps moves far faster than the rows can show.
constexpr double kStepsPerRow = 4, kSpareSteps = 100;
constexpr double kLeastDamping = 1e-13;  // keeps undetermined directions from dividing by rounding errors
constexpr double kUndetermined = 1e10;   // a variance that collinearity has inflated so much is infinite
constexpr double kConvergedGain = 0.05;
constexpr double kLargestLogStep = 2;
constexpr int kBlockRows = 200;  // no power of 2, at which the entries of a row would compete for one set of the cache

std::int64_t most_steps(const Record& record, const Window& window, double tolerance) {
  const double steps = kStepsPerRow * (window.last - window.first) + kSpareSteps;
  return static_cast<std::int64_t>(record.patience * steps * std::pow(kLoosestTolerance / tolerance, 0.2));
}

double tolerance_for(const Solution& solution) {
  double tolerance = kLoosestTolerance;
  for (int state = 0; state < solution.variances.size(); ++state) {
    if (solution.observations[state] == 0) continue;
    tolerance = std::min(tolerance, kToleranceShare * std::sqrt(solution.variances[state]));
  }
  return tolerance;
}

// Solves with a symmetric matrix, to whose diagonal something is added.
class DampedSolver {
 public:
  DampedSolver(const Mat& matrix, int size, const Vec& added) : size_(size), factor_(matrix.topLeftCorner(size, size)) {
    for (int i = 0; i < size; ++i) {
      double& entry = factor_(i, i);
      entry = entry > 0 ? entry * (1 + kLeastDamping) + added[i] : 1;
    }
    Vec scratch(size + kLanes);
    if (size > 0) factor_ldlt(factor_.data(), size, scratch.data());
  }
  Mat solve(Mat right) const {
    for (Index j = 0; j < right.cols() && size_ > 0; ++j) solve_ldlt(factor_.data(), size_, size_, &right(0, j));
    return right;
  }

 private:
  int size_;
  Mat factor_;
};

// The least-squares problem, as `descend` takes it.
class Shooting {
 public:
  Shooting(const Record& record, Solution& solution, Monitor& monitor, const RefineOptions& options = {},
           const std::vector<PlacedTerm>* terms = nullptr)
      : record_(record),
        solution_(solution),
        monitor_(monitor),
        options_(options),
        terms_(terms),
        states_(record.states()),
        constants_(constants_of(solution.rates)),
        tolerance_(tolerance_for(solution)) {
    trial_path_ = solution.path;
    solution.deviance = kInfinity;
    keep_if_better();
  }

  double tolerance() const { return tolerance_; }
  double loss() const { return solution_.deviance; }
  double negligible() const { return options_.negligible; }

  bool linearise() {
    if (!solution_.exists()) return false;
    monitor_.check();
    if (!sensitivities_) sensitivities_.emplace(solution_.rates, terms_);
    sensitivities_->begin(steps_, constants_.values());
    const int size = sensitivities_->unknowns() + 1, shared = size - states_;
    block_.resize(kBlockRows, size);
    shared_.setZero(shared, shared);
    local_.resize(solution_.windows.size());
    for (int w = 0; w < count(local_); ++w) {
      const Mat gram = window_gram(solution_.windows[w]);
      local_[w] = gram.topRows(states_);
      shared_ += gram.bottomRightCorner(shared, shared);
    }
    return terms_ || shared_.allFinite();
  }

  // The Gram matrix of the constants and the residuals, with every window's start eliminated.
  Mat reduced(double damping) {
    Mat result = shared_;
    const Index shared = shared_.rows();
    responses_.resize(local_.size());
    for (int w = 0; w < count(local_); ++w) {
      const Mat& local = local_[w];
      responses_[w] = DampedSolver(local, states_, damping * local.diagonal()).solve(local.rightCols(shared));
      for (int state = 0; state < states_; ++state) {
        const Vec products = local.row(state).tail(shared);
        for (Index j = 0; j < shared; ++j) result.col(j) -= responses_[w](state, j) * products;
      }
    }
    return result;
  }

  double propose(double damping) {
    const Mat gram = reduced(damping);
    const int size = constants_.size();
    solution_.information = gram.diagonal().head(size);
    Vec added = damping * solution_.information;
    if (options_.in_logarithms && size > 0) {  // alike for every logarithm, so that none with little effect runs off
      const Arr squares = constants_.values().array().square() + std::numeric_limits<double>::min();
      added = (added.array() * squares).maxCoeff() / squares;
    }
    step_ = DampedSolver(gram, size, added).solve(gram.col(size).head(size));
    const double gain = shared_(size, size) - gram(size, size) + step_.dot(gram.col(size).head(size));
    return gain;
  }

  bool accept() {
    const Vec before = constants_.values();
    Vec after = before + step_;
    for (int i = 0; i < before.size() && options_.in_logarithms; ++i) {
      if (before[i] != 0)
        after[i] = before[i] * std::exp(std::clamp(step_[i] / before[i], -kLargestLogStep, kLargestLogStep));
    }
    constants_.set(after);
    trial_path_ = solution_.path;
    for (int w = 0; w < count(local_); ++w) {
      auto start = trial_path_.col(solution_.windows[w].first);
      start += responses_[w].col(step_.size());
      for (int i = 0; i < step_.size(); ++i) start -= step_[i] * responses_[w].col(i);
    }
    if (keep_if_better()) return true;
    constants_.set(before);
    return false;
  }

  Uncertainty uncertainty() {
    const bool converged = propose(1 / kUndetermined) < kConvergedGain;
    const int size = constants_.size();
    const Mat gram = reduced(0);
    Uncertainty result{DampedSolver(gram, size, Vec::Zero(size)).solve(Mat::Identity(size, size)),
                       Mat::Zero(states_, count(local_)), solution_.observations.sum() - size, converged};
    for (int w = 0; w < count(local_); ++w) {
      const Mat own = DampedSolver(local_[w], states_, Vec::Zero(states_)).solve(Mat::Identity(states_, states_));
      const std::vector<char> is_free = free_states(solution_.windows[w]);
      for (int state = 0; state < states_; ++state) {
        if (!is_free[state]) continue;
        const Vec response = responses_[w].row(state).head(size);
        double variance = own(state, state);
        for (int i = 0; i < size; ++i) variance += response[i] * result.covariance.col(i).dot(response);
        result.start_errors(state, w) = determined(variance, local_[w](state, state));
        result.freedom -= local_[w](state, state) > 0;
      }
    }
    for (int i = 0; i < size; ++i) result.covariance(i, i) = determined(result.covariance(i, i), shared_(i, i));
    const double unbiasing = result.freedom > 0 ? solution_.observations.sum() / result.freedom : kUnknown;
    result.covariance *= unbiasing;
    result.start_errors = (unbiasing * result.start_errors).cwiseSqrt();
    return result;
  }

 private:
  static double determined(double variance, double information) {
    return information > 0 && variance > 0 && variance * information < kUndetermined ? variance : kInfinity;
  }

  std::vector<char> free_states(const Window& window) const {
    std::vector<char> is_free(states_, true);
    for (int state = 0; state < states_ && window.first == record_.runs[window.run]; ++state) {
      is_free[state] = std::isnan(record_.initial(state, window.run));
    }
    return is_free;
  }

  // Solves from the starts in the trial path, and makes that the solution if it fits better.
  bool keep_if_better() {
    Integrator integrator(solution_.rates, record_, tolerance_, monitor_);
    steps_.clear(record_.time_column() + 1, record_.rows() + record_.rows() / 8);
    Vec squares = Vec::Zero(states_), observations = squares;
    for (const Window& window : solution_.windows) {
      if (integrator.solve(window, trial_path_, most_steps(record_, window, tolerance_), &steps_) !=
          Integrator::Outcome::solved)
        return false;
      for (int row = window.first; row <= window.last; ++row) {
        for (int state = 0; state < states_; ++state) {
          if (record_.weights(state, row) == 0) continue;
          const double residual = weighted_residual(record_, trial_path_, state, row);
          squares[state] += residual * residual;
          ++observations[state];
        }
      }
    }
    Vec variances = Vec::Ones(states_);
    double deviance = 0;
    for (int state = 0; state < states_; ++state) {
      if (observations[state] == 0) continue;
      const Vec* known = options_.variances;
      variances[state] = known ? (*known)[state] : squares[state] / observations[state] + record_.least_variance;
      deviance += known ? squares[state] / variances[state] : observations[state] * std::log(variances[state]);
    }
    if (!(deviance < solution_.deviance)) return false;
    solution_.deviance = deviance;
    solution_.observations = std::move(observations);
    solution_.variances = std::move(variances);
    solution_.path.swap(trial_path_);
    return true;
  }

  // Of the derivatives by the start and by the constants, and of the residuals, all in units of the noise.
  Mat window_gram(const Window& window) {
    const int unknowns = sensitivities_->unknowns();
    const Vec precisions = solution_.variances.cwiseSqrt().cwiseInverse();
    Pointers columns;
    for (int j = 0; j <= unknowns; ++j) columns.push_back(&block_(0, j));
    Mat gram = Mat::Zero(unknowns + 1, unknowns + 1);
    int filled = 0;
    const auto flush = [&] {
      const Index length = round_up(filled, kLanes);
      block_.middleRows(filled, length - filled).setZero();
      if (filled > 0) gram += gram_of(columns, length);
      filled = 0;
    };
    sensitivities_->restart(free_states(window));
    for (int row = window.first; row <= window.last; ++row) {
      if (row > window.first) sensitivities_->advance();
      for (int state = 0; state < states_; ++state) {
        const double weight = record_.weights(state, row) * precisions[state];
        if (weight == 0) continue;
        sensitivities_->write(state, weight, &block_(filled, 0), kBlockRows);
        block_(filled, unknowns) = weight * (record_.values(state, row) - solution_.path(state, row));
        if (++filled == kBlockRows) flush();
      }
    }
    flush();
    return gram;
  }

  const Record& record_;
  Solution& solution_;
  Monitor& monitor_;
  const RefineOptions options_;
  const std::vector<PlacedTerm>* terms_;
  const int states_;
  FreeConstants constants_;
  const double tolerance_;
  std::optional<Sensitivities> sensitivities_;
  Steps steps_;  // of the last trial, which is the solution whenever `linearise` is called
  Mat trial_path_, block_;
  Mat shared_;                  // the sum over windows of the Gram matrix of the constants and the residuals
  std::vector<Mat> local_;      // for each window, the rows of its Gram matrix that belong to its start
  std::vector<Mat> responses_;  // for each window, the regressions of the shared columns on those of its start
  Vec step_;
};

}  // namespace

FreeConstants constants_of(Form& rates) {
  FreeConstants constants;
  for (Product& rate : rates) constants.add(rate);
  return constants;
}

Form frozen(Form rates) {
  for (Product& rate : rates) {
    for_each_factor(rate, [](Factor& factor) {
      factor.free_offset = factor.free_power = false;
      for (Addend& addend : factor.addends) addend.free = false;
    });
  }
  return rates;
}

Solution solution_from(const Record& record, Form rates, Mat path, double span) {
  Solution solution;
  solution.rates = std::move(rates);
  solution.path = std::move(path);
  solution.span = span;
  solution.windows = windows_of(record, span);
  for (int run = 0; run < record.run_count(); ++run) {
    for (int state = 0; state < record.states(); ++state) {
      if (!std::isnan(record.initial(state, run))) solution.path(state, record.runs[run]) = record.initial(state, run);
    }
  }
  return solution;
}

void carry_hidden_states(const Record& record, Solution& solution, Monitor& monitor) {
  if (!record.has_hidden_states()) return;
  Integrator integrator(solution.rates, record, kLoosestTolerance, monitor);
  for (int w = 1; w < count(solution.windows); ++w) {
    const Window &before = solution.windows[w - 1], &window = solution.windows[w];
    if (before.run != window.run) continue;
    const Window bridge{window.run, before.first, window.first};
    const Vec start = solution.path.col(window.first);
    integrator.solve(bridge, solution.path, most_steps(record, bridge, kLoosestTolerance));
    for (int state = 0; state < record.states(); ++state) {
      if (!record.is_hidden(state)) solution.path(state, window.first) = start[state];
    }
  }
}

void refine(const Record& record, Solution& solution, Monitor& monitor, const RefineOptions& options) {
  constexpr double kTightening = 10;  // of the tolerance that the fit now deserves, for which it is repeated
  DescentOptions descent;
  descent.steps = options.steps;
  descent.attempts = 7;
  descent.first_damping = options.in_logarithms ? 1e-2 : 1e-7;
  descent.least_after_failure = 1e-5;
  for (double tolerance = kInfinity; tolerance > kTightening * tolerance_for(solution);) {
    Shooting problem(record, solution, monitor, options);
    descend(problem, descent);
    tolerance = problem.tolerance();
  }
}

Mat linearised_gram(const Record& record, Solution solution, const std::vector<PlacedTerm>& terms, Monitor& monitor) {
  Shooting problem(record, solution, monitor, {}, &terms);
  return problem.linearise() ? problem.reduced(0) : Mat::Constant(count(terms) + 1, count(terms) + 1, kUnknown);
}

Uncertainty uncertainty_of(const Record& record, Solution solution, Monitor& monitor) {
  Shooting problem(record, solution, monitor);
  if (problem.linearise()) return problem.uncertainty();
  const int size = constants_of(solution.rates).size();
  return {Mat::Constant(size, size, kUnknown), Mat::Constant(record.states(), count(solution.windows), kUnknown), 0};
}

}  // namespace termwise::dynamics
