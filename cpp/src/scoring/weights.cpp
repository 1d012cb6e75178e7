#include "scoring/weights.hpp"

#include <optional>

#include "linalg/dots.hpp"
#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr int kMostSteps = 60;    // Newton's method needs about six; separable classes never converge
constexpr int kRobustRounds = 6;  // of fitting the weights and then the size of an ordinary error
// Rounding alone may raise the loss by this share, which is no reason to shorten a step.
constexpr double kLossNoise = 1e-12;
// After a step that changes the loss by less than this share, a linear problem is solved to full precision.
constexpr double kSmallStep = 0.5;

// The normal equations for a step, with the terms measured from an origin so that a large offset costs no digits.
class NormalEquations {
 public:
  NormalEquations(const Objective& objective, const WeightOptions& options, const Coefficients* at)
      : objective_(objective), options_(options), at_(at) {}

  void add(const Block& block) {
    const Arr predictor = at_ ? at_->predictor(block) : objective_.start(block.targets);
    const WorkingProblem working = objective_.linearise(block.targets, predictor);
    const Arr gap = at_ ? Arr(working.response - predictor) : working.response;
    const int size = count(block.terms);
    if (gram_.size() == 0) begin(block, gap, working.weights);

    const Index rows = gap.size();
    const Arr roots = working.weights.sqrt();
    Mat columns(round_up(rows, kLanes), size + 2);
    columns.bottomRows(columns.rows() - rows).setZero();
    for (int t = 0; t < size; ++t) columns.col(t).head(rows) = (block.terms[t] - origin_[t]) * roots;
    columns.col(size).head(rows) = (gap - origin_[size]) * roots;
    columns.col(size + 1).head(rows) = roots;
    Pointers pointers;
    for (int j = 0; j < size + 2; ++j) pointers.push_back(&columns(0, j));
    gram_ += gram_of(pointers, columns.rows());
    if (at_ && !objective_.is_linear()) {
      const Arr losses = objective_.deviance(block.targets, objective_.mean(block.targets, predictor));
      deviance += (block.targets.weights > 0).select(losses * block.targets.weights, 0).sum();
    }
  }

  // Sets `step`, `gain` and `squares`, and `penalties` unless they are set.
  void solve() {
    const int size = count(origin_) - 1;
    const double total = gram_(size + 1, size + 1);
    const Vec means = gram_.col(size + 1).head(size + 1) / total;
    Mat moments = gram_.topLeftCorner(size + 1, size + 1);
    squares = moments(size, size);
    if (options_.intercept) moments -= total * means * means.transpose();
    if (options_.shrinkage.size() == 0) penalties.setZero(size);
    if (penalties.size() < size) penalties = moments.diagonal().head(size).cwiseProduct(options_.shrinkage);
    Vec units(size), descent = moments.col(size).head(size);
    for (int t = 0; t < size; ++t) {
      const bool varies = moments(t, t) > 1e-28 * total * std::pow(origin_[t] + means[t], 2) && moments(t, t) > 0;
      units[t] = varies ? 1 / std::sqrt(moments(t, t)) : 0;
    }
    if (at_) descent -= penalties.cwiseProduct(at_->weights);
    Mat curvature = moments.topLeftCorner(size, size);
    curvature.diagonal() += penalties;
    curvature = units.asDiagonal() * curvature * units.asDiagonal();
    step.weights = size > 0 ? Vec(solve_ridge(curvature, descent.cwiseProduct(units), 0).cwiseProduct(units)) : Vec{};
    gain = step.weights.dot(descent);
    if (!options_.intercept) return;
    const Vec centres = origin_ + means;
    step.intercept = centres[size] - step.weights.dot(centres.head(size));
    gain += total * centres[size] * centres[size];
    squares += total * centres[size] * centres[size];
  }

  Coefficients step;
  double gain = 0, squares = 0;  // the fall in loss that the step promises, and the working loss before it
  double deviance = 0;
  Vec penalties;  // on each weight's square

 private:
  void begin(const Block& block, const Arr& gap, const Arr& weights) {
    const int size = count(block.terms);
    gram_.setZero(size + 2, size + 2);
    origin_.setZero(size + 1);
    const double total = weights.sum();
    if (!options_.intercept || !(total > 0)) return;
    for (int t = 0; t < size; ++t) origin_[t] = (block.terms[t] * (weights / total)).sum();
    origin_[size] = gap[0] + ((gap - gap[0]) * (weights / total)).sum();
  }

  const Objective& objective_;
  const WeightOptions& options_;
  const Coefficients* at_;
  Vec origin_;  // of each term, and last of the gap
  Mat gram_;    // of those, and last of the roots of the weights
};

NormalEquations solved_at(const Blocks& blocks, const Objective& objective, const WeightOptions& options,
                          const Coefficients* at, const Vec& penalties) {
  NormalEquations equations(objective, options, at);
  equations.penalties = penalties;
  blocks([&](const Block& block) { equations.add(block); });
  equations.solve();
  return equations;
}

Coefficients moved(const Coefficients& from, const Coefficients& step, double share) {
  return {from.intercept + share * step.intercept, from.weights + share * step.weights};
}

}  // namespace

Arr Coefficients::predictor(const Block& block) const {
  Arr sum = Arr::Constant(block.targets.values.size(), intercept);
  for (int t = 0; t < count(block.terms); ++t) sum += weights[t] * block.terms[t];
  return sum;
}

Coefficients fit_weights(const Blocks& blocks, const Objective& objective, const WeightOptions& options,
                         const Coefficients* start) {
  // The terms are standardised at the objective's start, so that the penalties stay the same from step to step.
  Vec penalties;
  Coefficients best;
  if (!start || (!objective.is_linear() && !options.shrinkage.isZero(0))) {
    const NormalEquations first = solved_at(blocks, objective, options, nullptr, penalties);
    best = first.step;
    penalties = first.penalties;
  }
  if (start) best = *start;
  Coefficients trial = best, step;
  double best_deviance = kInfinity, share = 1;
  const auto penalised = [&](double deviance, const Coefficients& at) {
    return deviance + at.weights.cwiseAbs2().dot(penalties);
  };
  for (int pass = 0; pass < kMostSteps; ++pass) {
    const NormalEquations here = solved_at(blocks, objective, options, &trial, penalties);
    penalties = here.penalties;
    const bool improves = penalised(here.deviance, trial) <= penalised(best_deviance, best) * (1 + kLossNoise);
    if (!std::isfinite(here.gain) && pass == 0) break;
    if (pass > 0 && !objective.is_linear() && !(improves && std::isfinite(here.gain))) {
      share /= 4;
      if (share < kNegligiblePivot) break;
      trial = moved(best, step, share);
      continue;
    }
    best = trial;
    best_deviance = std::isnan(here.deviance) ? kInfinity : here.deviance;
    step = here.step;
    share = 1;
    trial = moved(best, step, 1);
    const double tolerance = objective.is_linear() ? kSmallStep : options.tolerance;
    if (here.gain <= tolerance * here.squares || (objective.is_linear() && pass > 0)) return trial;
  }
  return best;
}

Coefficients fit_weights(const Block& rows, const Objective& objective, const WeightOptions& options,
                         const Coefficients* start) {
  return fit_weights(only(rows), objective, options, start);
}

Coefficients fit_weights_and_scale(const Blocks& blocks, Objective& objective, const WeightOptions& options,
                                   const Coefficients* start) {
  std::optional<Coefficients> fitted;
  if (start) fitted = *start;
  const bool has_scale = objective.loss == Loss::robust || objective.loss == Loss::relative;
  for (int round = 0; round < (objective.loss == Loss::robust ? kRobustRounds : 1); ++round) {
    std::vector<double> values, weights, means;
    const auto append = [](std::vector<double>& to, const Arr& from) { to.insert(to.end(), from.begin(), from.end()); };
    if (has_scale) {
      blocks([&](const Block& block) {
        append(values, block.targets.values);
        append(weights, block.targets.weights);
        if (fitted) append(means, objective.mean(block.targets, fitted->predictor(block)));
      });
      objective = make_objective(objective.loss, objective.transform, {as_vector(values), as_vector(weights), {}},
                                 as_vector(means));
    }
    fitted = fit_weights(blocks, objective, options, fitted ? &*fitted : nullptr);
  }
  return *fitted;
}

void calibrate(const Blocks& blocks, const Objective& objective, const WeightOptions& options, Coefficients& fitted) {
  if (objective.loss != Loss::relative) return;
  double observed = 0, predicted = 0;
  blocks([&](const Block& block) {
    const Targets& targets = block.targets;
    const Arr mean = objective.mean(targets, fitted.predictor(block));
    const Arr lean = targets.weights * mean / objective.function().variance(targets.values, mean, objective.scale);
    observed += (targets.weights > 0).select(lean * targets.values, 0).sum();
    predicted += (targets.weights > 0).select(lean * mean, 0).sum();
  });
  const double ratio = observed / predicted;
  if (!(ratio > 0 && std::isfinite(ratio))) return;
  if (const int exponent = exponent_of(objective.transform); exponent != 0) {
    fitted = moved(fitted, fitted, std::pow(ratio, exponent) - 1);
  } else if (options.intercept) {
    fitted.intercept += std::log(ratio);
  }
}

}  // namespace termwise
