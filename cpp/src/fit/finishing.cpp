#include "fit/finishing.hpp"

#include "fit/choice.hpp"

namespace termwise {
namespace {

// An intercept goes if it is within so many standard errors of zero, and the error rises by less than this without it.
constexpr double kInterceptErrors = 3, kInterceptLoss = 1e-3;
constexpr double kRoundingError = 1e-22;

bool is_intercept_idle(const Regression& regression, const Model& model, const Draft& draft) {
  if (model.size() == 0 || regression.objective.function().is_of_chance() || regression.target_spread == 0)
    return false;
  if (draft.shrinkage > 0 || !draft.own_shrinkage.isZero(0)) return false;
  Mat origin(model.size(), 1);  // where the standardised terms are 0
  for (int t = 0; t < model.size(); ++t) origin(t, 0) = model.terms[t]->mean / model.terms[t]->spread;
  Mat solved = origin;
  model.solve(solved);
  const double rise =
      std::pow(draft.start.intercept / regression.target_spread, 2) / (1 + origin.col(0).dot(solved.col(0)));
  const double noise = model.rss / std::max(regression.sample.observations - model.size() - 1, 1.0);
  return rise <= std::min(kInterceptErrors * kInterceptErrors * noise, kInterceptLoss) + kRoundingError;
}

}  // namespace

Draft finished(const Regression& regression, const Model& model) {
  Draft draft(regression, model, shrinkage_of(regression, model));
  if (draft.objective.loss == Loss::robust) settle_draft(regression.sample, draft);
  if (regression.objective.transform == Transform::log && !regression.suggests_law(model.rss) && model.size() > 1) {
    Interval reach{draft.start.intercept, draft.start.intercept};
    for (int t = 0; t < model.size(); ++t)
      reach = reach + draft.start.weights[t] * range_of(draft.terms[t], regression.sample.wide_box);
    const double highest = (regression.sample.targets.values / regression.sample.targets.exposure).maxCoeff();
    if (!(reach.high < std::log(KNOB(reach, 3) * highest))) draft.bounds.high = KNOB(cap, 1.1) * highest;
  }
  if (draft.intercept && is_intercept_idle(regression, model, draft)) draft.intercept = false;
  return draft;
}

}  // namespace termwise
