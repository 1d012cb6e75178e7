#include "dynamics/integrator.hpp"

namespace termwise::dynamics {
namespace {

// Dormand and Prince's tableau. The last row gives the solution, so the last stage is the next step's first.
constexpr double kNodes[] = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
constexpr double kTableau[7][6] = {{},
                                   {1. / 5},
                                   {3. / 40, 9. / 40},
                                   {44. / 45, -56. / 15, 32. / 9},
                                   {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
                                   {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
                                   {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}};
constexpr double kErrorWeights[] = {71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40};

constexpr double kSafety = 0.9, kMostGrowth = 5, kMostShrinkage = 0.1;  // of the step
constexpr double kStretch = 1.05;                                       // a step may be this much longer to reach a row
// The product of the step and the largest eigenvalue. The explicit pair is stable up to about 3.3, and where it nears
// that, accuracy is not what limits it.
constexpr double kStiffProduct = 2;
constexpr int kStepsToSwitch = 15;
// Errors are relative down to these shares of a state's own peak, and of the largest peak of any state.
constexpr double kOwnFloor = 1e-3, kSharedFloor = 1e-12;
constexpr double kDifferenceStep = 1e-8;  // about the root of the rounding error
constexpr double kRunaway = 1e100;        // beyond which a cube overflows
constexpr std::int64_t kStepsPerCheck = 4096;

}  // namespace

void Steps::clear(int columns, int expected_steps) {
  lengths.clear();
  rows.clear();
  points.resize(columns);
  for (std::vector<double>& column : points) column.clear(), column.reserve(std::size_t{2} * expected_steps);
}

Integrator::Integrator(const Form& rates, const Record& record, double tolerance, Monitor& monitor)
    : record_(record),
      monitor_(monitor),
      program_(rates, record.time_column() + 1),
      size_(record.states()),
      tolerance_(tolerance),
      inputs_(record.inputs.rows()),
      least_inputs_(record.inputs.rows()),
      state_(size_),
      next_(size_),
      error_(size_),
      peaks_(size_),
      stages_(kStages * size_),
      sixth_point_(size_),
      lu_(size_) {}

void Integrator::enter(const Window& window, int row) {
  row_ = row;
  elapsed_ = 0;
  for (int input = 0; input < count(inputs_); ++input) {
    bool is_negative = false;
    const auto point = [&](int at) {
      is_negative = is_negative || record_.inputs(input, at) < 0;
      return std::pair{record_.times[at] - record_.times[row], record_.inputs(input, at)};
    };
    const int points = contains(record_.stepped_inputs, input) ? 1 : 4;
    inputs_[input] = Interpolant(points, record_.runs[window.run], record_.runs[window.run + 1], row, point);
    least_inputs_[input] = is_negative ? -kInfinity : 0;  // a cubic must not overshoot out of a root's domain
  }
}

void Integrator::set_drivers(double elapsed) {
  double* drivers = program_.point() + size_;
  for (int input = 0; input < count(inputs_); ++input) {
    drivers[input] = std::max(inputs_[input].at(elapsed)[0], least_inputs_[input]);
  }
  drivers[count(inputs_)] = record_.times[row_] + elapsed;
}

void Integrator::evaluate(const double* state, double elapsed, double* rates) {
  for (int i = 0; i < size_; ++i) program_.point()[i] = state[i];
  set_drivers(elapsed);
  program_.run(rates);
}

void Integrator::explicit_step(double length) {
  double* const point = program_.point();
  const double* const rates = stages_.data();
#pragma GCC unroll 6
  for (int s = 1; s < kStages; ++s) {
    for (int i = 0; i < size_; ++i) {
      double sum = 0;
#pragma GCC unroll 6
      for (int m = 0; m < s; ++m) sum += kTableau[s][m] * rates[m * size_ + i];
      point[i] = state_[i] + length * sum;
      if (s >= kStages - 2) (s == kStages - 1 ? next_ : sixth_point_)[i] = point[i];
    }
    set_drivers(elapsed_ + kNodes[s] * length);
    program_.run(stage(s));
  }
  for (int i = 0; i < size_; ++i) {
    double sum = 0;
    for (int m = 0; m < kStages; ++m) sum += kErrorWeights[m] * rates[m * size_ + i];
    error_[i] = length * sum;
  }
}

void Integrator::stiff_step(double length) {
  jacobian_.resize(size_ * size_);
  tableau_.resize(kStiffOrder * size_);
  double *const change = stage(1), *const drift = stage(2);
  for (int j = 0; j < size_; ++j) {
    next_ = state_;
    const double scale = std::abs(state_[j]) + kOwnFloor * peaks_[j];
    const double shift = kDifferenceStep * (scale > 0 ? scale : 1);
    next_[j] += shift;
    evaluate(next_.data(), elapsed_, change);
    for (int i = 0; i < size_; ++i) jacobian_[i * size_ + j] = (change[i] - stage(0)[i]) / shift;
  }
  const double delay = std::sqrt(kDifferenceStep) * length;
  evaluate(state_.data(), elapsed_ + delay, drift);
  for (int i = 0; i < size_; ++i) drift[i] = (drift[i] - stage(0)[i]) / delay;

  for (int parts = 1; parts <= kStiffOrder; ++parts) {
    const double part = length / parts;
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < size_; ++j) lu_(i, j) = (i == j) - part * jacobian_[i * size_ + j];
    }
    lu_.factor();
    double* const end = &tableau_[(parts - 1) * size_];
    std::copy_n(state_.data(), size_, end);
    for (int taken = 0; taken < parts; ++taken) {
      if (taken > 0) evaluate(end, elapsed_ + taken * part, change);
      for (int i = 0; i < size_; ++i) change[i] = part * ((taken > 0 ? change : stage(0))[i] + part * drift[i]);
      lu_.solve(change);
      for (int i = 0; i < size_; ++i) end[i] += change[i];
    }
    for (int fewer = parts - 1; fewer >= 1; --fewer) {  // Aitken and Neville's recurrence, to parts of no length
      double* const coarse = &tableau_[(fewer - 1) * size_];
      const double* const fine = coarse + size_;
      for (int i = 0; i < size_; ++i) coarse[i] = fine[i] + (fine[i] - coarse[i]) * fewer / (parts - fewer);
    }
  }
  for (int i = 0; i < size_; ++i) next_[i] = tableau_[i], error_[i] = tableau_[i] - tableau_[size_ + i];
  evaluate(next_.data(), elapsed_ + length, stage(kStages - 1));
}

double Integrator::error_ratio() const {
  double largest = 0, ratio = 0;
  for (int i = 0; i < size_; ++i) largest = std::max(largest, peaks_[i]);
  for (int i = 0; i < size_; ++i) {
    if (!std::isfinite(error_[i] + next_[i] + stages_[(kStages - 1) * size_ + i])) return kInfinity;
    const double size = std::max(std::abs(state_[i]), std::abs(next_[i])) + kOwnFloor * peaks_[i];
    if (error_[i] != 0) ratio = std::max(ratio, std::abs(error_[i]) / (size + kSharedFloor * largest));
  }
  return ratio / tolerance_;
}

void Integrator::detect_stiffness(double length) {
  double rate = 0;  // of the fastest mode
  if (is_stiff_) {
    // This bounds the sum of the squared eigenvalues, whatever the states' units.
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < size_; ++j) rate += std::abs(jacobian_[i * size_ + j] * jacobian_[j * size_ + i]);
    }
  } else {
    double distance = 0;  // between the last two stages, which are at the same time
    for (int i = 0; i < size_; ++i) {
      if (peaks_[i] == 0) continue;
      const double rise = (stage(6)[i] - stage(5)[i]) / peaks_[i], run = (next_[i] - sixth_point_[i]) / peaks_[i];
      rate += rise * rise;
      distance += run * run;
    }
    rate = distance > 0 ? rate / distance : 0;
  }
  const bool looks_stiff = length * length * rate > kStiffProduct * kStiffProduct;
  contrary_steps_ = std::max(0, contrary_steps_ + (looks_stiff != is_stiff_ ? 1 : -1));
  if (contrary_steps_ == kStepsToSwitch) is_stiff_ = !is_stiff_, contrary_steps_ = 0;
}

void Integrator::note(double length, int row, Steps& steps) {
  steps.lengths.push_back(length);
  steps.rows.push_back(row);
  for (int i = 0; i < size_; ++i) {
    // On the parabola that has the final slope; in a stiff step that slope would magnify the state's error.
    const double rise = next_[i] - state_[i], bend = is_stiff_ ? 0 : rise - length * stage(kStages - 1)[i];
    steps.points[i].push_back(state_[i] + rise / 3 + 2. / 9 * bend);
    steps.points[i].push_back(next_[i]);
  }
  for (double share : {1. / 3, 1.}) {
    set_drivers(elapsed_ + share * length);
    for (int j = size_; j < count(steps.points); ++j) steps.points[j].push_back(program_.point()[j]);
  }
}

Integrator::Outcome Integrator::solve(const Window& window, Mat& path, std::int64_t most_steps, Steps* steps) {
  for (int i = 0; i < size_; ++i) state_[i] = path(i, window.first), peaks_[i] = std::abs(state_[i]);
  is_stiff_ = false;
  contrary_steps_ = 0;
  double proposed = kInfinity;
  std::int64_t attempts = 0;
  for (int row = window.first; row < window.last; ++row) {
    enter(window, row);
    if (row == window.first || !record_.stepped_inputs.empty()) evaluate(state_.data(), 0, stage(0));
    const double interval = record_.times[row + 1] - record_.times[row];
    while (elapsed_ < interval) {
      if (++attempts > most_steps) return Outcome::too_many_steps;
      if (attempts % kStepsPerCheck == 0) monitor_.check();
      const bool is_last = kStretch * proposed >= interval - elapsed_;
      const double length = is_last ? interval - elapsed_ : proposed;
      is_stiff_ ? stiff_step(length) : explicit_step(length);
      const double ratio = error_ratio();
      // A step that reached a row with error to spare says nothing against the proposed length.
      if (!is_last || ratio > kSafety / 2 || proposed < kStretch * length) {
        proposed = length * std::clamp(kSafety * std::pow(ratio, -0.2), kMostShrinkage, kMostGrowth);
      }
      if (ratio > 1) {
        const bool is_stuck = elapsed_ + proposed == elapsed_ || proposed < interval / kRunaway;
        if (is_stuck) return ratio < kInfinity ? Outcome::ran_away : Outcome::undefined;
        continue;
      }
      if (steps) note(length, is_last ? row + 1 : -1, *steps);
      if (!is_last || is_stiff_) detect_stiffness(length);
      const bool is_stuck = elapsed_ + length == elapsed_;
      elapsed_ = is_last ? interval : elapsed_ + length;
      state_.swap(next_);
      for (int i = 0; i < size_; ++i) {
        stage(0)[i] = stage(kStages - 1)[i];
        peaks_[i] = std::max(peaks_[i], std::abs(state_[i]));
        if (peaks_[i] > kRunaway || is_stuck) return Outcome::ran_away;
      }
    }
    for (int i = 0; i < size_; ++i) path(i, row + 1) = state_[i];
  }
  return Outcome::solved;
}

int Integrator::fastest_state() const {
  for (int i = 0; i < count(stages_); ++i) {
    if (!std::isfinite(stages_[i])) return i % size_;
  }
  int fastest = 0;
  double most = 0;
  for (int i = 0; i < size_; ++i) {
    if (const double speed = std::abs(stages_[i]) / peaks_[i]; speed > most) most = speed, fastest = i;
  }
  return fastest;
}

}  // namespace termwise::dynamics
