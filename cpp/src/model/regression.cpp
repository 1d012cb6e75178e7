#include "model/regression.hpp"

#include "linalg/design.hpp"

namespace termwise {
namespace {

// A row that the model is sure of has almost no weight and, if the model is wrong there, a wild response. More weight
// and a nearer response keep its pull, and stop it from passing for all of the error.
void restrain(WorkingProblem& working, const Arr& predictor, const Arr& row_weights) {
  const Arr steps = working.response - predictor;
  const Arr weights = (working.weights * (steps.abs() / kPolicy.chance.longest_step).max(1))
                          .max(kPolicy.chance.least_weight * working.weights.sum() * row_weights);
  working = {predictor + (weights > 0).select(steps * working.weights / weights, 0), weights};
}

}  // namespace

Regression::Regression(const SearchSample& rows, Objective goal, Aim purpose, WorkMeter& meter, const Arr& predictor)
    : sample(rows), problem(rows.problem), columns(rows.columns), objective(goal), aim(purpose), work(meter) {
  const bool has_model = predictor.size() > 0;
  const bool follows_model = has_model && !objective.is_linear_enough();
  WorkingProblem working =
      objective.linearise(sample.targets, follows_model ? predictor : objective.start(sample.targets));
  if (has_model && objective.function().is_of_chance()) restrain(working, predictor, sample.targets.weights);
  weights = working.weights / working.weights.sum();
  roots = weights.sqrt();
  modesty = (sample.targets.weights * sample.size()).max(1).inverse();
  target = working.response;
  target_mean = centre(target);
  target_spread = target.matrix().norm();
  if (!std::isfinite(target_spread) || is_constant(target_mean, target_spread * target_spread)) target_spread = 0;
  target = target_spread > 0 ? Arr(target / target_spread) : Arr::Zero(length());

  evidence = std::min(kPolicy.most_evidence, sample.observations);
  if (has_model) study_noise(working.weights * (working.response - predictor).square());
  law_evidence = std::min({evidence, std::max(kPolicy.few_law_rows, evidence / 2), kPolicy.most_law_evidence});
  groups = Groups(sample, weights);
}

void Regression::study_noise(const Arr& squares) {
  const bool is_of_chance = objective.function().is_of_chance();
  const double total = squares.sum();
  // Under a loss of chance the weights are the noise's own, so every row is expected to add the same.
  const Arr& expected = is_of_chance ? sample.targets.weights : weights;
  if (total > 0) noise = (expected > 0).select(squares / (expected * total), 0);
  if (objective.loss == Loss::logistic) {
    dispersion = std::clamp(total, kPolicy.chance.least_dispersion, 1.0);
    evidence *= dispersion;
  } else if (is_of_chance) {
    dispersion = kPolicy.chance.count_dispersion * std::max(total, kPolicy.exact_error);
  }
}

double Regression::curve_price() const {
  if (aim == Aim::law) return 1;
  const double cells = sample.observations * sample.columns.size();
  return std::clamp(cells / kPolicy.risk.ample_cells, kPolicy.risk.least_curve_price, 1.0);
}

double Regression::centre(Arr& values) const {
  if (!problem.options.intercept) {
    values *= roots;
    return 0;
  }
  // The second pass restores the digits that a large mean costs.
  const double origin = (values * weights).sum(), shift = ((values - origin) * weights).sum();
  values = (values - origin - shift) * roots;
  return origin + shift;
}

}  // namespace termwise
