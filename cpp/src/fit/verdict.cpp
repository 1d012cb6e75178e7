#include "fit/verdict.hpp"

#include "fit/choice.hpp"
#include "model/cost.hpp"

namespace termwise {

Verdict::Verdict(const Regression& regression, const Model& model)
    : objective(regression.objective),
      cost(choice_cost(regression, model)),
      evidence(regression.evidence_at(model.rss)) {
  if (model.size() > 0 && objective.transform != Transform::identity) {
    cost += regression.suggests_law(model.rss) ? transform_cost(objective.transform) : kPolicy.objectives.transform;
  }
  const Targets& targets = regression.sample.targets;
  const Arr& y = targets.values;
  const Arr shift = (leave_one_out_residual(regression, model) - model.residual) * regression.target_spread;
  predictions = objective.mean(
      targets, predictor_of(regression, model) - (regression.roots > 0).select(shift / regression.roots, 0));
  const auto average = [&](const Arr& values) {
    const double mean = (targets.weights > 0).select(values * targets.weights, 0).sum();
    return std::isfinite(mean) ? mean : kInfinity;
  };
  const Arr usual = targets.usual();
  const double variance = average((y - usual).square());
  // The extended quasi-likelihood, in which a count of 0 is taken as a sixth.
  const Arr at = objective.loss == Loss::poisson ? Arr(y + 1.0 / 6) : y;
  deviance = average(objective.deviance(targets, predictions));
  likelihood = std::log(deviance / variance) + average(objective.function().variance(y, at, objective.scale).log());
  if (model.is_exact() || likelihood < std::log(kPolicy.exact_error)) likelihood = std::log(kPolicy.exact_error);
  // The relative loss fits the median, which the equation then scales to the mean.
  const double factor = objective.loss == Loss::relative ? 1 + std::min(deviance, 1.0) / 2 : 1;
  const Arr squares = (y - factor * predictions).square() / variance;
  squared_error = average(squares);
  unevenness = average((y - usual).square() / variance * squares) / squared_error;
}

bool is_preferred(const Verdict& rival, const Verdict& plainer) {
  const double evidence = std::min(rival.evidence, plainer.evidence);
  const double price = (rival.cost - plainer.cost) / evidence;
  const double likelier = plainer.likelihood - rival.likelihood - price;
  if (!(likelier > 0)) return false;
  const Policy::Objectives& policy = kPolicy.objectives;
  const bool is_logarithm = rival.objective.transform == Transform::log;
  const bool is_close = rival.deviance < (is_logarithm ? policy.decisive_log_deviance : policy.decisive_deviance);
  if (rival.objective.loss == Loss::relative && likelier > policy.decisive && is_close) return true;
  if (plainer.objective.loss != Loss::squared || plainer.squared_error < kPolicy.exact_error) return true;
  // Where a few extreme rows hold the squared error, a search under it owes the more of its lead to luck with them.
  const double luck = policy.uneven_luck * std::max(0.0, plainer.unevenness - 1) * plainer.cost / evidence;
  const double closer =
      std::log(plainer.squared_error / rival.squared_error) - price + std::min(luck, policy.most_luck);
  const double trust = rival.objective.loss == Loss::poisson ? policy.count_trust : policy.relative_trust;
  return closer + trust * std::min(likelier, 1.0) > 0;
}

}  // namespace termwise
