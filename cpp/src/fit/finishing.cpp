#include "fit/finishing.hpp"

#include "fit/choice.hpp"

namespace termwise {
namespace {

constexpr const Policy::Ceilings& kCeilings = kPolicy.ceilings;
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

// On a few noisy rows of several columns, some long formula always fits closely enough to pass for a law.
bool is_sure_law(const Regression& regression, const Model& model) {
  const bool may_be_luck = model.rss > kPolicy.growth.precise_error &&
                           count(columns_in(products_of(model.terms))) > 1 &&
                           -regression.evidence * std::log(model.rss) < kCeilings.law_margin * model.cost;
  return regression.shows_law(model.rss) && !may_be_luck;
}

// A law is left to extrapolate, as are a plain sum, a single term, a power law, and a form of the user's.
bool may_run_away(const Regression& regression, const Model& model, const Draft& draft) {
  const Problem& problem = regression.problem;
  const Transform transform = regression.objective.transform;
  if (model.size() < 2 || is_sure_law(regression, model) || !problem.required.empty()) return false;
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

// The wide box, taken several times as far beyond the training ranges. Its ends keep their signs. A date has no
// tail, and a forecast must be free to leave the range.
Box far_box(const SearchSample& sample) {
  const auto further = [](double end, double wide) {
    const double reach = kCeilings.far_reach;
    return wide / end > 0 && wide / end < 1 ? end * std::pow(wide / end, reach) : end + reach * (wide - end);
  };
  Box box = sample.wide_box;
  for (int j = 0; j < count(box); ++j) {
    if (!sample.leaf(j).info.periods.empty()) continue;
    box[j] = {further(sample.box[j].low, box[j].low), further(sample.box[j].high, box[j].high)};
  }
  return box;
}

// Columns that have never been extreme together may take an approximation far beyond any target. It is then held near
// their range. One that runs away only far out in a column's tail, by a term that outgrows a line, is given more room.
Interval ceiling_of(const SearchSample& sample, const Draft& draft) {
  const Box tails = far_box(sample);
  Interval near{draft.start.intercept, draft.start.intercept}, far = near;
  for (int t = 0; t < count(draft.terms); ++t) {
    const double usual = range_of(draft.terms[t], sample.box).width();
    const Interval wide = range_of(draft.terms[t], sample.wide_box), widest = range_of(draft.terms[t], tails);
    const bool is_line = draft.objective.transform != Transform::log &&
                         widest.width() - usual < kCeilings.straight * kCeilings.far_reach * (wide.width() - usual);
    near = near + draft.start.weights[t] * wide;
    far = far + draft.start.weights[t] * (is_line ? wide : widest);
  }
  const Arr rates = sample.targets.values / sample.targets.exposure;
  const Interval seen{rates.minCoeff(), rates.maxCoeff()};
  Interval bounds = kWholeLine;
  const auto hold = [&](Interval reach, double runaway, double room) {
    if (draft.objective.transform == Transform::log) reach = {seen.low, std::exp(reach.high)};
    if (reach.low < seen.low - runaway * seen.width()) bounds.low = round_beyond(seen.low, -room * seen.width());
    if (reach.high > seen.high + runaway * seen.width()) bounds.high = round_beyond(seen.high, room * seen.width());
  };
  hold(far, kCeilings.far_runaway, kCeilings.far_room);
  hold(near, kCeilings.runaway, kCeilings.room);
  return bounds;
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
