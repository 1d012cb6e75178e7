#include "fit/finishing.hpp"

#include "model/criterion.hpp"

namespace termwise {
namespace {

// Whether the intercept is within three standard errors of zero, and explains under a thousandth of the variance.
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
  return rise <= std::min(kThreeErrors * noise, 1e-3) + kRoundedError;
}

// A law is left to extrapolate, as are a forecast, a plain sum, a single term, a power law, and a form of the user's.
bool may_run_away(const Regression& regression, const Draft& draft, double error) {
  const Problem& problem = regression.problem;
  const Transform transform = regression.objective.transform;
  if (count(draft.terms) < 2 || regression.shows_law(error) || !problem.required.empty()) return false;
  if (problem.options.loss == Loss::squared || !problem.takes("ceilings")) return false;
  for (int column : columns_in(draft.terms)) {
    if (problem.leaves[column].info.is_time) return false;
  }
  const auto is_line = [&](const Product& term) { return is_plain(regression.sample, term); };
  const auto is_power = [](const Product& term) {
    return count(term) == 1 && term[0].function == Function::log && term[0].offset == 0;
  };
  if (transform == Transform::log) return !std::all_of(draft.terms.begin(), draft.terms.end(), is_power);
  return transform == Transform::identity && !std::all_of(draft.terms.begin(), draft.terms.end(), is_line);
}

// A long tail brings a row so many margins of the wide box out now and then.
constexpr double kFarReach = 8;

// The wide box, taken several times as far beyond the training ranges. Its ends keep their signs. A date has no
// tail, and a forecast must be free to leave the range.
Box far_box(const SearchSample& sample) {
  const auto further = [](double end, double wide) {
    return wide / end > 0 && wide / end < 1 ? end * std::pow(wide / end, kFarReach) : end + kFarReach * (wide - end);
  };
  Box box = sample.wide_box;
  for (int j = 0; j < count(box); ++j) {
    if (sample.is_date(j)) continue;
    box[j] = {further(sample.box[j].low, box[j].low), further(sample.box[j].high, box[j].high)};
  }
  return box;
}

// Columns that have never been extreme together may take an approximation far beyond any target. So may a term
// that outgrows a line, far out in a column's tail. If it can pass their range by twice its width, it is held near it.
Interval ceiling_of(const SearchSample& sample, const Draft& draft) {
  const Box tails = far_box(sample);
  Interval reach{draft.start.intercept, draft.start.intercept};
  for (int t = 0; t < count(draft.terms); ++t) {
    const double usual = range_of(draft.terms[t], sample.box).width();
    const Interval wide = range_of(draft.terms[t], sample.wide_box), widest = range_of(draft.terms[t], tails);
    const bool is_line = draft.objective.transform != Transform::log &&
                         widest.width() - usual < 1.2 * kFarReach * (wide.width() - usual);
    reach = reach + draft.start.weights[t] * (is_line ? wide : widest);
  }
  const Arr rates = sample.targets.values / sample.targets.exposure;
  const Interval seen{rates.minCoeff(), rates.maxCoeff()};
  Interval bounds = kWholeLine;
  const double room = kRareShare * seen.width();
  if (draft.objective.transform == Transform::log) reach = {seen.low, std::exp(reach.high)};
  if (reach.low < seen.low - 2 * seen.width()) bounds.low = roundest_between(seen.low - 2 * room, seen.low - room / 2);
  if (reach.high > seen.high + 2 * seen.width())
    bounds.high = roundest_between(seen.high + room / 2, seen.high + 2 * room);
  return bounds;
}

}  // namespace

Draft finished(const Regression& regression, const Model& model, double error) {
  Draft draft(regression, model, shrinkage_of(regression, model));
  if (draft.objective.function().scale_follows_errors()) settle_draft(regression.sample, draft);
  if (may_run_away(regression, draft, error)) draft.bounds = ceiling_of(regression.sample, draft);
  if (draft.intercept && is_intercept_idle(regression, model, draft)) draft.intercept = false;
  return draft;
}

Interval bounds_of(const Problem& problem, const Draft& draft, const Coefficients& coefficients, const Blocks& blocks) {
  constexpr double kPile = 0.05;  // of the rows at the highest value, or twice as many within so much of 1
  if (draft.objective.function().is_of_chance() || problem.options.loss == Loss::squared) return draft.bounds;
  // The sample holds both ends of the target's range.
  const Arr &y = problem.targets.values, shares = problem.targets.weights / problem.targets.weights.sum();
  const Interval targets{y.minCoeff(), y.maxCoeff()};
  const bool is_proportion =
      targets.high <= 1 && targets.low >= -1 && (y > 1 - kPile).select(shares, 0).sum() > 2 * kPile;
  const bool is_piled = (y == targets.high).select(shares, 0).sum() > kPile && (y == targets.high).count() > 2;
  const bool may_cross_zero = draft.objective.transform == Transform::identity;
  if (!is_proportion && !is_piled && !(may_cross_zero && (y < 0).count() < kPile * y.size())) return draft.bounds;

  Interval seen{kInfinity, -kInfinity}, fitted = seen;
  double worst = 0;
  blocks([&](const Block& block) {
    const auto counts = block.targets.weights > 0;
    const Arr values = untransformed(draft.objective.transform, coefficients.predictor(block));
    seen = hull(seen, {counts.select(block.targets.values, kInfinity).minCoeff(), block.targets.values.maxCoeff()});
    fitted = hull(fitted, {values.minCoeff(), values.maxCoeff()});
    worst = std::max(worst, (values - block.targets.values).abs().maxCoeff());
  });
  Interval bounds = draft.bounds;
  if (worst < kNegligible * seen.width()) return bounds;  // an exact law needs none
  if (may_cross_zero && seen.low >= 0 && (fitted.low < 0 || bounds.low > -kInfinity))
    bounds.low = std::max(bounds.low, 0.0);
  if (is_proportion) bounds.high = 1;
  if (is_piled && fitted.high > targets.high) bounds.high = targets.high;
  return bounds;
}

}  // namespace termwise
