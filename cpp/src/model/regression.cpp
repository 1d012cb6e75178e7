#include "model/regression.hpp"

#include "linalg/design.hpp"

namespace termwise {

Regression::Regression(const SearchSample& rows, Objective goal, Aim purpose, WorkMeter& meter, const Arr& predictor)
    : sample(rows), problem(rows.problem), columns(rows.columns), objective(goal), aim(purpose), work(meter) {
  const bool has_model = predictor.size() > 0;
  WorkingProblem working = objective.linearise(sample.targets, has_model && !objective.is_linear_enough() ? predictor : objective.start(sample.targets));
  if (has_model && objective.function().is_of_chance()) {
    // A row that the model is sure of has almost no weight, and if the model is wrong there, a wild response. More
    // weight and a nearer response keep its pull, and stop it from passing for all of the error.
    const Arr floored = (working.weights * ((working.response - predictor).abs() / KNOB(step, 8)).max(1))
                            .max(KNOB(floor, 0.03) * working.weights.sum() * sample.targets.weights);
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
  if (has_model && objective.function().is_of_chance()) {
    const double seen = (working.weights * (working.response - predictor).square()).sum();
    dispersion = objective.loss == Loss::logistic ? 1 : std::max(seen, kPolicy.exact_error) * KNOB(disp, 1);
    // The size of its errors is known, so where they are smaller than that, a gain is not the surer.
    if (objective.loss == Loss::logistic) {
      dispersion = std::clamp(seen, KNOB(leastpearson, 0.6), 1.0);
      evidence *= dispersion;
    }
  }
  law_evidence = std::min(evidence < 40 ? evidence : std::max(40.0, evidence / 2), kPolicy.most_law_evidence);
  if (has_model) {
    const Arr squares = (working.response - predictor).square() * weights;
    // Under a loss of chance the weights are the noise's own, so every row is expected to add the same.
    const Arr expected = objective.function().is_of_chance() ? sample.targets.weights : weights;
    if (squares.sum() > 0) noise = (expected > 0).select(squares / (expected * squares.sum()), 0);
  }
  if (problem.groups.empty()) return;
  group_weights_.setZero(*std::max_element(problem.groups.begin(), problem.groups.end()) + 1);
  for (int i = 0; i < sample.size(); ++i) group_weights_[problem.groups[sample.rows[i]]] += weights[i];
  groups = static_cast<int>((group_weights_ > 0).count());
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

double Regression::between_groups(const Arr& centred) const {
  Arr totals = Arr::Zero(group_weights_.size());
  for (int i = 0; i < sample.size(); ++i) totals[problem.groups[sample.rows[i]]] += centred[i] * roots[i];
  return (group_weights_ > 0).select(totals.square() / group_weights_, 0).sum();
}

}  // namespace termwise
