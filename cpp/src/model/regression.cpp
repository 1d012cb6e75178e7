#include "model/regression.hpp"

#include "linalg/design.hpp"

namespace termwise {

Regression::Regression(const SearchSample& rows, Objective goal, Aim purpose, WorkMeter& meter, const Arr& predictor)
    : sample(rows), problem(rows.problem), columns(rows.columns), objective(goal), aim(purpose), work(meter) {
  const bool has_model = predictor.size() > 0;
  WorkingProblem working = objective.linearise(sample.targets, has_model ? predictor : objective.start(sample.targets));
  if (has_model && objective.function().is_of_chance()) {
    // A row that the model is sure of has almost no weight, and if the model is wrong there, a wild response. More
    // weight and a nearer response keep its pull, and stop it from passing for all of the error.
    const Arr floored = working.weights.max(KNOB(floor, 0.1) * working.weights.sum() * sample.targets.weights);
    working.response = predictor + (floored > 0).select((working.response - predictor) * working.weights / floored, 0);
    working.weights = floored;
  }
  weights = working.weights / working.weights.sum();
  roots = weights.sqrt();
  modesty = (sample.targets.weights * sample.size()).max(1).inverse();
  target = working.response;
  target_mean = centre(target);
  target_spread = target.matrix().norm();
  if (!std::isfinite(target_spread) || is_constant(target_mean, target_spread * target_spread)) target_spread = 0;
  target = target_spread > 0 ? Arr(target / target_spread) : Arr::Zero(length());
  evidence = std::min(kPolicy.most_evidence, sample.observations);
  if (objective.loss == Loss::logistic && has_model) {
    // The size of its errors is known, so where they are smaller than chance makes them, a gain is not the surer.
    evidence *=
        std::clamp((working.weights * (working.response - predictor).square()).sum(), KNOB(leastpearson, 0.6), 1.0);
  }
  law_evidence = std::min(evidence < 40 ? evidence : std::max(40.0, evidence / 2), kPolicy.most_law_evidence);
  for (int id : problem.groups) groups_ = std::max(groups_, id + 1);
  if (has_model) study_noise((working.response - predictor) * roots);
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

double Regression::squared_group_totals(const Arr& values) const {
  Arr totals = Arr::Zero(groups_);
  for (int i = 0; i < sample.size(); ++i) totals[problem.groups[sample.rows[i]]] += values[i];
  return totals.square().sum();
}

void Regression::study_noise(const Arr& residual) {
  const double squares = residual.square().sum();
  if (!(squares > 0 && std::isfinite(squares))) return;
  noise = residual.square() / (weights.max(std::numeric_limits<double>::min()) * squares);
  if (objective.function().is_of_chance()) noise = residual.square() * (sample.size() / squares);
  if (groups_ == 0) return;
  const double pairs = squared_group_totals(weights) - weights.square().sum();
  const double products = squared_group_totals(residual * roots) - (residual * roots).square().sum();
  if (pairs > 0) clustering = std::clamp(products / pairs / squares, 0.0, 1.0);
}

}  // namespace termwise
