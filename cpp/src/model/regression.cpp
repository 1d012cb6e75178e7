#include "model/regression.hpp"

#include "linalg/design.hpp"

namespace termwise {
namespace {

// A row that the model is sure of has almost no weight and, if the model is wrong there, a wild response. More weight
// and a nearer response keep its pull, and stop it from passing for all of the error.
void restrain(WorkingProblem& working, const Arr& predictor, const Arr& row_weights) {
  constexpr double kLongestStep = 8;     // in log odds or log rate
  constexpr double kLeastWeight = 0.03;  // of the mean
  const Arr steps = working.response - predictor;
  const Arr weights =
      (working.weights * (steps.abs() / kLongestStep).max(1)).max(kLeastWeight * working.weights.sum() * row_weights);
  working = {predictor + (weights > 0).select(steps * working.weights / weights, 0), weights};
}

}  // namespace

Regression::Regression(const SearchSample& data, Objective goal, const Arr& predictor, bool has_intercept)
    : sample(data),
      problem(data.problem),
      columns(data.columns),
      objective(goal),
      intercept(has_intercept && problem.options.intercept) {
  constexpr double kMostRows = 3000;  // more would let ever longer terms pay for ever smaller gains
  const bool has_model = predictor.size() > 0;
  const bool follows_model = has_model && !objective.is_linear_enough();
  WorkingProblem working =
      objective.linearise(sample.targets, follows_model ? predictor : objective.start(sample.targets));
  if (has_model && objective.function().is_of_chance()) restrain(working, predictor, sample.targets.weights);
  weights = working.weights / working.weights.sum();
  sqrt_weights = weights.sqrt();
  weight_discounts = (sample.targets.weights * sample.size()).max(1).inverse();
  target = working.response;
  target_mean = centre(target);
  // Errors are shares of the variance even where only this model has no intercept.
  const bool is_about_mean = problem.options.intercept && !intercept;
  target_spread = (target - is_about_mean * (target * sqrt_weights).sum() * sqrt_weights).matrix().norm();
  if (!std::isfinite(target_spread) || is_constant(target_mean, target_spread * target_spread)) target_spread = 0;
  target = target_spread > 0 ? Arr(target / target_spread) : Arr::Zero(length());

  effective_rows = sample_size = std::min(kMostRows, sample.observations);
  if (has_model) study_noise(working.weights * (working.response - predictor).square(), predictor);
}

void Regression::study_noise(const Arr& squares, const Arr& predictor) {
  const LossFunction& loss = objective.function();
  const double total = squares.sum();
  // Under a loss of chance the weights are the noise's own, so every row is expected to add the same.
  const Arr& expected = loss.is_of_chance() ? sample.targets.weights : weights;
  if (total > 0) noise = (expected > 0).select(squares / (expected * total), 0);
  if (!loss.is_of_chance()) return;
  deviance = average(objective.deviance(sample.targets, objective.mean(sample.targets, predictor))) + kExactError;
  // The noise of a proportion or a rate depends on how many outcomes it is the mean of.
  const bool are_outcomes = (sample.targets.values == sample.targets.values.round()).all();
  dispersion = are_outcomes ? loss.dispersion(total + kExactError) : total + kExactError;
  effective_rows *= std::clamp(total / dispersion, 0.6, 1.0);
}

double Regression::average(const Arr& values) const {
  const Arr& shares = sample.targets.weights;
  const double mean = (shares > 0).select(values * shares, 0).sum();
  return std::isfinite(mean) ? mean : kInfinity;
}

double Regression::centre(Arr& values) const {
  if (!intercept) {
    values *= sqrt_weights;
    return 0;
  }
  // The second pass restores the digits that a large mean costs.
  const double origin = (values * weights).sum(), shift = ((values - origin) * weights).sum();
  values = (values - origin - shift) * sqrt_weights;
  return origin + shift;
}

}  // namespace termwise
