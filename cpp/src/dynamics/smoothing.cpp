#include "dynamics/smoothing.hpp"

#include <utility>

#include "dynamics/interpolant.hpp"

namespace termwise::dynamics {
namespace {

constexpr int kOrder = 3;  // of the penalised differences, so that accelerations are smooth too
// The range of the smoother's reach, in rows: from interpolation to where its equations lose their precision.
constexpr double kShortestReach = 0.41, kLongestReach = 64, kReachFactor = 1.4;
constexpr double kHopelessReach = 200;  // a rise in deviance after which no longer reach is tried
constexpr double kLongGap = 6;          // in typical steps; a curve is not trusted across it
constexpr double kNoiseSwing = 2;       // in standard deviations; a smaller swing is not travel
// Levels, as shares of a state's size, below which its noise stops shrinking with it.
constexpr double kNoiseFloors[] = {1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001};

// A sum of logarithms that takes few of them.
class LogSum {
 public:
  void add(double value) {
    product_ *= value;
    if (product_ > 1e100 || product_ < 1e-100) sum_ += std::log(std::exchange(product_, 1.0));
  }
  double value() const { return sum_ + std::log(product_); }

 private:
  double sum_ = 0, product_ = 1;
};

// The mean without the longest twentieth, which may be gaps. The median would be tiny where readings come in bursts.
double typical_step(std::vector<double> steps) {
  const int kept = count(steps) - (count(steps) + 18) / 20;
  std::nth_element(steps.begin(), steps.begin() + kept - 1, steps.end());
  return std::accumulate(steps.begin(), steps.begin() + kept, 0.0) / kept;
}

// Whittaker's smoother for one state, in Reinsch's form. With D for divided differences within runs, D y has the
// covariance D D' + P / reach^6 in units of the noise, where P is diagonal. The reach maximises that likelihood.
class Smoother {
 public:
  Smoother(const Record& record, int state, bool logarithms) : in_logarithms(logarithms) {
    std::vector<double> steps;
    for (int run = 0; run < record.run_count(); ++run) {
      runs.push_back(count(rows));
      for (int row = record.runs[run]; row < record.runs[run + 1]; ++row) {
        if (std::isnan(record.values(state, row))) continue;
        if (count(rows) > runs.back()) steps.push_back(record.times[row] - record.times[rows.back()]);
        rows.push_back(row);
        curve.push_back(in_logarithms ? std::log(record.values(state, row)) : record.values(state, row));
      }
    }
    runs.push_back(count(rows));
    if (steps.empty()) return;
    step = typical_step(std::move(steps));
    drop_repeats(record.times);
    take_differences(record.times);
    if (differences_.empty()) return;
    for (double tried = kShortestReach; tried <= kLongestReach; tried *= kReachFactor) {
      const double found = factor(tried);
      if (found < deviance) deviance = found, reach = tried;
      if (found > deviance + kHopelessReach) break;
    }
    if (in_logarithms) deviance += 2 * count(differences_) * as_vector(curve).mean();  // the change of variable
    if (deviance < kInfinity) remove_noise();
  }

  bool in_logarithms;
  Indices rows, runs;         // the observed rows, and where in them each run starts
  std::vector<double> curve;  // the smoothed value on each
  double step = 0, reach = 1, noise = 0, deviance = kInfinity;

 private:
  struct Difference {
    int first;
    double weights[kOrder + 1], value, prior;
    double products[kOrder + 1];  // with itself and the differences before it
    double lower[kOrder + 1], pivot, solved;
  };

  // Passes over readings that all but repeat a time, since dividing by their distance would lose all precision.
  void drop_repeats(const Arr& times) {
    constexpr double kRepeat = 1e-3;  // as a share of the steps around
    constexpr int kAround = 8;
    const Indices all = rows;
    int kept = 0;
    for (int run = 0; run + 1 < count(runs); ++run) {
      const int begin = std::exchange(runs[run], kept), end = runs[run + 1];
      for (int i = begin; i < end; ++i) {
        const double around = times[all[std::min(i + kAround, end - 1)]] - times[all[std::max(i - kAround, begin)]];
        if (i > begin && times[all[i]] - times[all[i - 1]] < kRepeat * std::min(step, around / kAround)) continue;
        rows[kept] = all[i];
        curve[kept++] = curve[i];
      }
    }
    rows.resize(runs.back() = kept);
    curve.resize(kept);
  }

  void take_differences(const Arr& times) {
    for (int run = 0; run + 1 < count(runs); ++run) {
      for (int first = runs[run]; first + kOrder < runs[run + 1]; ++first) {
        Difference next{};
        next.first = first;
        const auto time = [&](int j) { return times[rows[first + j]]; };
        for (int j = 0; j <= kOrder; ++j) {
          double divisor = 1;
          for (int m = 0; m <= kOrder; ++m) divisor *= m == j ? 1 : (time(j) - time(m)) / step / (m + (m < j));
          next.weights[j] = 1 / divisor;
        }
        // The weights sum to zero, so an offset costs no precision.
        for (int j = 1; j <= kOrder; ++j) next.value += next.weights[j] * (curve[first + j] - curve[first]);
        next.prior = kOrder * step / (time(kOrder) - time(0));
        for (int lag = 0; lag <= std::min(kOrder, first - runs[run]); ++lag) {
          const double* other = lag == 0 ? next.weights : differences_[count(differences_) - lag].weights;
          for (int j = lag; j <= kOrder; ++j) next.products[lag] += other[j] * next.weights[j - lag];
        }
        differences_.push_back(next);
      }
    }
  }

  // Factors the banded covariance as L D L', solves with L, and returns minus twice the log likelihood.
  double factor(double tried) {
    const double signal = std::pow(tried, -2 * kOrder);
    LogSum determinant;
    double squares = 0;
    for (int i = 0; i < count(differences_); ++i) {
      Difference& here = differences_[i];
      double pivot = here.products[0] + signal * here.prior, scaled[kOrder + 1] = {};
      here.solved = here.value;
      for (int lag = std::min(i, kOrder); lag >= 1; --lag) {
        const Difference& before = differences_[i - lag];
        scaled[lag] = here.products[lag];
        for (int far = lag + 1; far <= kOrder; ++far) scaled[lag] -= scaled[far] * before.lower[far - lag];
        here.lower[lag] = scaled[lag] / before.pivot;
        pivot -= scaled[lag] * here.lower[lag];
        here.solved -= here.lower[lag] * before.solved;
      }
      if (!(pivot > 0)) return kInfinity;
      here.pivot = pivot;
      determinant.add(pivot);
      squares += here.solved * here.solved / pivot;
    }
    noise = std::sqrt(squares / count(differences_));
    return count(differences_) * std::log(squares + std::numeric_limits<double>::min()) + determinant.value();
  }

  void remove_noise() {
    factor(reach);
    for (int i = count(differences_) - 1; i >= 0; --i) {
      Difference& here = differences_[i];
      here.solved /= here.pivot;
      for (int lag = 1; lag <= kOrder && i + lag < count(differences_); ++lag) {
        here.solved -= differences_[i + lag].lower[lag] * differences_[i + lag].solved;
      }
      for (int j = 0; j <= kOrder; ++j) curve[here.first + j] -= here.weights[j] * here.solved;
    }
  }

  std::vector<Difference> differences_;
};

// Fills the state's curve and slopes on every row, and at order 2 those of its velocity.
void interpolate(Record& record, int state, const Smoother& smoother) {
  const auto point = [&](int i) { return std::pair{record.times[smoother.rows[i]], smoother.curve[i]}; };
  const double mean = as_vector(smoother.curve).mean();
  for (int run = 0; run < record.run_count(); ++run) {
    const int begin = smoother.runs[run], end = smoother.runs[run + 1];
    for (int row = record.runs[run], before = begin; row < record.runs[run + 1]; ++row) {
      while (before + 1 < end && smoother.rows[before + 1] <= row) ++before;
      std::array<double, 3> found{mean, 0, 0};
      bool is_close = false;
      if (begin < end) {
        const bool is_inside = smoother.rows[before] < row && before + 1 < end;
        is_close = smoother.rows[before] == row ||
                   (is_inside && point(before + 1).first - point(before).first < kLongGap * smoother.step);
        const int points = is_close ? Interpolant::kMostPoints : is_inside ? 2 : 1;
        found = Interpolant(points, begin, end, before, point).at(record.times[row]);
      }
      if (smoother.in_logarithms) {
        const auto [logarithm, slope, curvature] = found;
        const double value = std::exp(logarithm);
        found = {value, value * slope, value * (curvature + slope * slope)};
      }
      record.supported[row] = record.supported[row] && is_close && end - begin > 1;
      for (int derivative = 0; derivative < record.order; ++derivative) {
        const int target = state + derivative * record.states() / 2;
        record.smoothed(target, row) = found[derivative];
        record.slopes(target, row) = found[derivative + 1];
      }
    }
  }
}

// The time in which the state travels a distance equal to its range.
double time_scale_of(const Record& record, int state, const Smoother& smoother) {
  double duration = 0, distance = 0, anchor = 0, lowest = kInfinity, highest = -kInfinity;
  for (int run = 0; run < record.run_count(); ++run) {
    for (int i = smoother.runs[run]; i < smoother.runs[run + 1]; ++i) {
      const double value = record.smoothed(state, smoother.rows[i]);
      const double step =
          i > smoother.runs[run] ? record.times[smoother.rows[i]] - record.times[smoother.rows[i - 1]] : 0;
      const double swing = step > 0 ? std::abs(value - anchor) : 0;
      duration += std::min(step, kLongGap * smoother.step);
      lowest = std::min(lowest, value), highest = std::max(highest, value);
      if (step > 0 && swing <= kNoiseSwing * smoother.noise * (smoother.in_logarithms ? value : 1)) continue;
      distance += swing;
      anchor = value;
    }
  }
  return distance > 0 ? duration * (highest - lowest) / distance : kInfinity;
}

// A positive state with spikes, or with noise in proportion to it, is smoother in logarithms.
Smoother likelier_smoother(const Record& record, int state) {
  Smoother plain(record, state, false);
  if ((record.values.row(state).array() <= 0).any()) return plain;
  Smoother logarithmic(record, state, true);
  return logarithmic.deviance < plain.deviance ? std::move(logarithmic) : std::move(plain);
}

}  // namespace

void smooth(Record& record) {
  record.smoothed.setZero(record.states(), record.rows());
  record.slopes = record.smoothed;
  record.supported.assign(record.rows(), true);
  record.time_scale = record.longest_run();
  record.smoothing_rows = kLongestReach;
  for (int state = 0; state < record.states() / record.order; ++state) {
    const Smoother smoother = likelier_smoother(record, state);
    if (smoother.rows.empty()) continue;
    interpolate(record, state, smoother);
    record.time_scale = std::min(record.time_scale, time_scale_of(record, state, smoother));
    record.smoothing_rows = std::clamp(smoother.reach, 1.0, record.smoothing_rows);
  }
  record.sizes = record.ranges = Vec::Zero(record.states());
  for (int state = 0; state < record.states(); ++state) {
    const Vec curve = record.smoothed.row(state);
    record.sizes[state] = curve.norm() / std::sqrt(record.rows());
    record.ranges[state] = curve.maxCoeff() - curve.minCoeff();
  }
  weigh(record, record.smoothed);
}

bool weigh(Record& record, const Mat& path) {
  bool is_proportional = false;
  record.weights.setZero(record.states(), record.rows());
  for (int state = 0; state < record.states(); ++state) {
    const double size = record.sizes[state] > 0 ? record.sizes[state] : 1;
    const auto variance = [&](int row, double floor) {
      const double level = path(state, row) / size;
      return floor < kInfinity ? floor * floor + level * level : 1;
    };
    const auto deviance = [&](double floor) {
      LogSum determinant;
      double squares = 0, observed = 0;
      for (int row = 0; row < record.rows(); ++row) {
        const double residual = record.values(state, row) - path(state, row);
        if (std::isnan(residual) || residual == 0) continue;  // a known initial value says nothing of the noise
        determinant.add(variance(row, floor));
        squares += residual * residual / variance(row, floor);
        ++observed;
      }
      // The floor is one more constant, at the price that the Bayesian information criterion gives it.
      return observed * std::log(squares) + determinant.value() + (floor < kInfinity) * std::log(observed);
    };
    double best = kInfinity, least = deviance(best);
    for (double floor : kNoiseFloors) {
      if (const double found = deviance(floor); found < least) least = found, best = floor;
    }
    is_proportional = is_proportional || best < kInfinity;
    for (int row = 0; row < record.rows(); ++row) {
      if (!std::isnan(record.values(state, row)))
        record.weights(state, row) = 1 / (size * std::sqrt(variance(row, best)));
    }
  }
  return is_proportional;
}

}  // namespace termwise::dynamics
