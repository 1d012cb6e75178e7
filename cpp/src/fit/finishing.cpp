#include "fit/finishing.hpp"

#include "fit/choice.hpp"

namespace termwise {
namespace {

constexpr double kRoundingError = 1e-22;
constexpr double kDoubtedRise = 4;  // times the error; beyond this the terms are not the ones that were judged

bool is_intercept_idle(const Regression& regression, const Model& model, const Draft& draft, bool is_doubted) {
  if (model.size() == 0 || regression.objective.function().is_of_chance() || regression.target_spread == 0)
    return false;
  if (draft.shrinkage > 0 || !draft.own_shrinkage.isZero(0)) return false;
  Mat origin(model.size(), 1);  // where the standardised terms are 0
  for (int t = 0; t < model.size(); ++t) origin(t, 0) = model.terms[t]->mean / model.terms[t]->spread;
  Mat solved = origin;
  model.solve(solved);
  const double rise =
      std::pow(draft.start.intercept / regression.target_spread, 2) / (1 + origin.col(0).dot(solved.col(0)));
  if (is_doubted && rise < kDoubtedRise * model.rss) return true;
  const double noise = model.rss / std::max(regression.sample.observations - model.size() - 1, 1.0);
  return rise <=
         std::min(std::pow(kPolicy.choice.intercept_errors, 2) * noise, kPolicy.choice.intercept_loss) + kRoundingError;
}

// A law is left to extrapolate, as are a plain sum, a single term, a power law, and a form of the user's.
bool may_run_away(const Regression& regression, const Model& model, const Draft& draft) {
  const Problem& problem = regression.problem;
  const Transform transform = regression.objective.transform;
  if (model.size() < 2 || regression.shows_law(model.rss) || !problem.required.empty()) return false;
  if (problem.options.loss == Loss::squared || !problem.takes("ceilings")) return false;
  const auto is_line = [&](const Product& term) { return is_plain(regression.sample, term); };
  const auto is_logarithm = [](const Product& term) {
    return count(term) == 1 && term[0].function == Function::log && term[0].offset == 0;
  };
  if (transform == Transform::log) return !std::all_of(draft.terms.begin(), draft.terms.end(), is_logarithm);
  return transform == Transform::identity && !std::all_of(draft.terms.begin(), draft.terms.end(), is_line);
}

// A number with few digits, about `margin` past `end`.
double round_beyond(double end, double margin) {
  const double digit = std::floor(std::log10(std::abs(margin))), unit = std::pow(10, std::abs(digit));
  return digit < 0 ? std::round((end + margin) * unit) / unit : std::round((end + margin) / unit) * unit;
}

// Columns that have never been extreme together may take an approximation far beyond any target. It is then held near
// their range.
Interval ceiling_of(const SearchSample& sample, const Draft& draft) {
  Interval reach{draft.start.intercept, draft.start.intercept};
  for (int t = 0; t < count(draft.terms); ++t)
    reach = reach + draft.start.weights[t] * range_of(draft.terms[t], sample.wide_box);
  const Arr rates = sample.targets.values / sample.targets.exposure;
  const Interval seen{rates.minCoeff(), rates.maxCoeff()};
  if (draft.objective.transform == Transform::log) reach = {seen.low, std::exp(reach.high)};
  const double far = kPolicy.choice.runaway * seen.width(), margin = kPolicy.choice.ceiling * seen.width();
  const bool may_sink = reach.low<seen.low - far, may_soar = reach.high> seen.high + far;
  // With both signs, a form that runs away on one side is likely to on the other, only further out.
  const bool is_loose = (may_sink || may_soar) && seen.low < 0 && seen.high > 0;
  return {may_sink || is_loose ? round_beyond(seen.low, may_sink ? -margin : -seen.width()) : -kInfinity,
          may_soar || is_loose ? round_beyond(seen.high, may_soar ? margin : seen.width()) : kInfinity};
}

}  // namespace

Draft finished(const Regression& regression, const Model& model, bool doubts_intercept) {
  Draft draft(regression, model, shrinkage_of(regression, model));
  if (draft.objective.loss == Loss::robust) settle_draft(regression.sample, draft);
  if (may_run_away(regression, model, draft)) draft.bounds = ceiling_of(regression.sample, draft);
  if (draft.intercept && is_intercept_idle(regression, model, draft, doubts_intercept)) draft.intercept = false;
  return draft;
}

}  // namespace termwise
