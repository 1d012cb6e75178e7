#include "dynamics/forecasts.hpp"

#include "dynamics/smoothing.hpp"

namespace termwise::dynamics {
namespace {

// A run is cut into at least so many stretches, so that a fold's training rows cover most of the states visited.
constexpr int kFewestStretches = 6;
constexpr double kHorizon = 2;   // in time scales: one oscillation
constexpr int kMostPieces = 24;  // in a fold

}  // namespace

HeldOutStretches::HeldOutStretches(const Record& record, int folds)
    : record_(record), folds_(folds), by_run_(record.run_count() >= folds) {
  std::vector<double> durations;
  for (int run = 0; run < record.run_count(); ++run) {
    const std::int64_t begin = record.runs[run], rows = record.runs[run + 1] - begin;
    const std::int64_t parts = by_run_ ? 1 : std::min<std::int64_t>(rows, round_up(kFewestStretches, folds));
    for (std::int64_t part = 0; part < parts; ++part) {
      const int first = static_cast<int>(begin + rows * part / parts),
                last = static_cast<int>(begin + rows * (part + 1) / parts - 1);
      stretches_.push_back({run, first, last});
      durations.push_back(record.times[last] - record.times[std::max<int>(first - 1, begin)]);
    }
  }
  horizon_ = std::min(kHorizon * record.time_scale, median_of(durations));
}

Record HeldOutStretches::training(int fold) const {
  Record rest = record_;
  for (int i = fold; i < count(stretches_); i += folds_) {
    rest.values.middleCols(stretches_[i].first, stretches_[i].last - stretches_[i].first + 1).setConstant(kUnknown);
  }
  rest.from_first_row = rest.from_first_row && !rest.initial.array().isNaN().all();
  smooth(rest);
  return rest;
}

std::vector<HeldOutStretches::Piece> HeldOutStretches::pieces_of(int fold, double history) const {
  constexpr double kWarmUp = 0.25;   // the share of a horizon that is seen before a run's first forecast
  constexpr double kLongestGap = 4;  // in horizons; no forecast is made across a longer one
  constexpr int kShortRun = 3;       // rows
  constexpr double kRounding = 1 + 1e-9;
  const Arr& times = record_.times;
  std::vector<Piece> all, kept;
  for (int i = fold; i < count(stretches_); i += folds_) {
    const Window& stretch = stretches_[i];
    const int begin = record_.runs[stretch.run];
    // A run too short for the usual history still gives a forecast, from as many values as there are states.
    const bool is_short = record_.runs[stretch.run + 1] - begin <= kShortRun;
    const int least = is_short ? record_.states() : least_observations(record_);
    for (int unseen = std::max(stretch.first, begin + 1); unseen <= stretch.last;) {
      int first = unseen, seen = 0, last = unseen;
      while (first > begin && (seen < least || times[unseen - 1] - times[first - 1] <= history))
        seen += record_.observed_in(--first);
      const bool is_warm = seen >= least && (is_short || times[unseen - 1] - times[begin] >= kWarmUp * horizon_);
      if (is_warm && times[unseen] - times[first] <= history + kLongestGap * horizon_) {
        while (last < stretch.last && times[last + 1] - times[unseen - 1] <= kRounding * horizon_) ++last;
        all.push_back({{stretch.run, first, last}, unseen});
      }
      unseen = last + 1;
    }
  }
  const int wanted = std::min(count(all), kMostPieces);
  for (int i = 0; i < wanted; ++i) kept.push_back(all[i * count(all) / wanted]);
  return kept;
}

Forecasts HeldOutStretches::score(const std::vector<Solution>& by_fold, const Solution& guide, Monitor& monitor) const {
  const int states = record_.states();
  Vec errors = Vec::Zero(states), persistence = errors, totals = errors;
  std::vector<double> leads;
  for (int fold = 0; fold < folds_; ++fold) {
    const Solution& fitted = by_fold[fold];
    Vec sums = Vec::Zero(states), counts = sums;
    for (int i = 0; i < count(stretches_); ++i) {
      for (int row = stretches_[i].first; row <= stretches_[i].last && i % folds_ != fold; ++row) {
        for (int state = 0; state < states; ++state) {
          if (record_.weights(state, row) > 0) sums[state] += record_.values(state, row), ++counts[state];
        }
      }
    }
    const Form rates = frozen(fitted.rates);
    // Hidden states show only over a long history.
    for (const Piece& piece : pieces_of(fold, record_.has_hidden_states() ? guide.span : horizon_)) {
      const int seen = piece.first_unseen - piece.rows.first, ahead = piece.rows.last - piece.first_unseen + 1;
      Record part = excerpt(record_, {piece.rows});
      part.weights.rightCols(ahead).setZero();
      Solution forecast;
      if (fitted.exists()) {
        forecast = solution_from(part, rates, guide.path.middleCols(piece.rows.first, seen + ahead), kInfinity);
        forecast.windows = {{0, 0, seen - 1}};
        RefineOptions options;
        options.variances = &fitted.variances;
        refine(part, forecast, monitor, options);
        forecast.windows = {{0, 0, seen + ahead - 1}};
        options.steps = 0;
        if (forecast.exists()) refine(part, forecast, monitor, options);
      }
      leads.push_back(part.times[seen + ahead - 1] - part.times[seen - 1]);
      for (int state = 0; state < states; ++state) {
        if (counts[state] == 0) continue;
        const double mean = sums[state] / counts[state];
        double last_seen = mean;
        for (int row = 0; row < seen + ahead; ++row) {
          const double value = part.values(state, row);
          if (std::isnan(value)) continue;
          if (row < seen) {
            last_seen = value;
            continue;
          }
          // A forecast that fails or runs off counts as wrong by the state's whole range.
          const double worst = std::max(record_.ranges[state], 2 * std::abs(value - mean));
          errors[state] +=
              std::pow(forecast.exists() ? std::min(std::abs(forecast.path(state, row) - value), worst) : worst, 2);
          persistence[state] += std::pow(last_seen - value, 2);
          totals[state] += std::pow(mean - value, 2);
        }
      }
    }
  }
  if (leads.empty()) return {};
  Forecasts result{{}, {}, median_of(leads), by_run_};
  for (int state = 0; state < states; ++state) {
    result.r2.push_back(totals[state] > 0 ? 1 - errors[state] / totals[state] : kUnknown);
    result.persistence_r2.push_back(totals[state] > 0 ? 1 - persistence[state] / totals[state] : kUnknown);
  }
  return result;
}

}  // namespace termwise::dynamics
