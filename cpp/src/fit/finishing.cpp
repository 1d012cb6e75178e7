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

// Where columns that have never been extreme together would take an approximation far beyond any target, it is held
// near their range. A law is left to extrapolate, as is a plain sum, and a curve that the data follow to its ends.
Interval ceiling_of(const Regression& regression, const Model& model, const Draft& draft) {
  const SearchSample& sample = regression.sample;
  const Transform transform = regression.objective.transform;
  const auto is_curved = [&](const Product& term) { return !is_plain(sample, term); };
  const bool may_run_off = transform == Transform::log
                               ? model.size() > 1
                               : transform == Transform::identity && KNOB(capid, 1) &&
                                     std::any_of(draft.terms.begin(), draft.terms.end(), is_curved);
  if (!may_run_off || regression.suggests_law(model.rss) || !regression.problem.required.empty()) return kWholeLine;
  Interval reach{draft.start.intercept, draft.start.intercept};
  for (int t = 0; t < model.size(); ++t)
    reach = reach + draft.start.weights[t] * range_of(draft.terms[t], sample.wide_box);
  const Arr rates = sample.targets.values / sample.targets.exposure;
  const Interval seen{rates.minCoeff(), rates.maxCoeff()};
  if (transform == Transform::log) reach = {seen.low, std::exp(reach.high)};
  const double far = (transform == Transform::log ? KNOB(reach, 2) : KNOB(reachid, 2)) * seen.width(),
               margin = KNOB(cap, 0.1) * seen.width();
  return {reach.low < seen.low - far ? seen.low - margin : -kInfinity,
          reach.high > seen.high + far ? seen.high + margin : kInfinity};
}

}  // namespace

Draft finished(const Regression& regression, const Model& model) {
  Draft draft(regression, model, shrinkage_of(regression, model));
  if (draft.objective.loss == Loss::robust) settle_draft(regression.sample, draft);
  draft.bounds = ceiling_of(regression, model, draft);
  if (draft.intercept && is_intercept_idle(regression, model, draft)) draft.intercept = false;
  return draft;
}

}  // namespace termwise
