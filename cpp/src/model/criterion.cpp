#include "model/criterion.hpp"

#include "model/held_out.hpp"

namespace termwise {
namespace {

// Below this, an error that is no noise comes from how the data were made, as by finite differences, or belongs to a
// formula that was not found.
constexpr double kSlightError = 2e-3;
// The share of its cost that a form's structure pays where it need only predict; a law pays about twice as much.
constexpr double kStructureShare = 0.65;
// Of the price of a constant under Zellner's prior, which takes every constant to be determined as finely as the best.
constexpr double kPrecisionShare = 0.6;

double log_choose(double all, double some) {
  return std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
}

// What a model's terms add up to, but for those that the user requires.
struct Totals {
  explicit Totals(const Model& model) {
    for (const TermPtr& term : model.terms) {
      if (term->origin.required >= 0) continue;
      terms.push_back(term->product);
      structure += term->structure;
      levels += term->origin.levels_cost;
      optimism += term->optimism - term->origin.levels_cost;
      shared += term->shared;
      mentions += term->mentions;
      inner += term->constants;
    }
  }

  Form terms;
  double structure = 0, levels = 0, optimism = 0, shared = 0;
  int mentions = 0, inner = 0;
};

// That there is any term, so that noise seldom gets one; which columns the model reads; and which of those stands in
// each further place. The order of the terms says nothing.
double naming_cost(const SearchSample& sample, const Form& terms, int mentions) {
  const double width = sample.width(), used = std::max(count(sample.read_by(terms)), 1), size = count(terms);
  const double places = mentions * std::log(used) - std::lgamma(size + 1) - std::min(used, size);
  // A choice among few columns on many rows need only predict, and pays a quarter of its price.
  const double share = std::min(std::pow(width / sample.observations, 2), 1.0);
  const double subset = (2 * share + (1 - share) / 2) * log_choose(width, std::min(used, width / 2));
  // On few rows, a choice among the columns is less to be trusted than all of them shrunken, or none.
  constexpr double kScarceRows = 100;
  const double scarcity = (width > 1) * kConstantCost * kScarceRows / (sample.observations + kScarceRows);
  return 1 + scarcity + std::log(width) + subset + choice_cost(std::max(places, 0.0)) + mentions - size;
}

// What a constant costs beyond the 2 that leaving rows out charges, given this ratio of signal to noise for each.
double precision_cost(double ratio) { return std::max(std::log1p(ratio) - 2, 0.0); }

// As the observations to spare run out, chance explains ever more of what is left.
double crowding(double used, double observations) { return 1 / std::max(1 - used / observations, kCloseError); }

double null_deviance(const Regression& regression) {
  const Targets& targets = regression.sample.targets;
  const Objective& objective = regression.objective;
  const double at_mean = regression.average(objective.deviance(targets, targets.usual())) + kTiny * kTiny;
  if (!objective.function().fits_median()) return at_mean;
  const Arr median = Arr::Constant(regression.length(), weighted_median(targets.values, targets.weights));
  return std::min(at_mean, regression.average(objective.deviance(targets, median)) + kTiny * kTiny);
}

}  // namespace

Form Proposal::searched_terms() const {
  Form searched;
  for (int t = 0; t < count(terms); ++t) {
    if (origins.empty() || origins[t].required < 0) searched.push_back(terms[t]);
  }
  return searched;
}

double model_cost(const Regression& regression, const Model& model, double error, Candidate::Kind kind) {
  const SearchSample& sample = regression.sample;
  Totals totals(model);
  const int size = count(totals.terms), constants = size + totals.inner;
  if (size == 0) return 0;
  const Transform transform = regression.objective.transform;
  if (transform != Transform::identity && transform != Transform::logit) totals.structure += kNodeCost + kNumberCost;
  const double naming = naming_cost(sample, totals.terms, totals.mentions);
  const double ratio =
      regression.effective_rows / constants * std::max(1 - error, 0.0) / std::max(error, kPreciseError * kPreciseError);

  double form = (2 - doubt_of(error)) * kStructureShare * totals.structure + naming + 2 * totals.inner;
  // What rests on the groups alone pays again, with the groups for its observations.
  const double inflation = sample.groups.design_effect - 1;
  double by_groups = totals.optimism + inflation * totals.shared * precision_cost(ratio / (1 + inflation));
  // The search has lowered the error by chance, and only what is left of its smallness vouches for the form. For a term
  // that rests on a few rows, it must be small beside what that term explains.
  const double unsearched = error * std::exp((totals.structure + naming + totals.optimism) / regression.sample_size);
  double risk = 0;
  for (int t = 0; t < model.size(); ++t) {
    const Term& term = *model.terms[t];
    const double share = std::clamp(model.weights[t] * model.weights[t], kTiny, 1.0);
    if (term.origin.required < 0)
      risk += (term.risk - term.leverage) * doubt_of(unsearched) + term.leverage * doubt_of(unsearched / share);
  }
  if (kind == Candidate::named) form = std::min(form, naming_cost(sample, totals.terms, size) + kNodeCost);
  if (kind == Candidate::dense) std::tie(form, by_groups, risk) = std::tuple(kNodeCost, inflation, 0);
  if (inflation > 0) by_groups *= crowding(totals.shared + 2, sample.groups.size());

  const double precision = kPrecisionShare * precision_cost(ratio) * (constants - !regression.intercept);
  return (readability_of(regression, error) * (form + precision) + totals.levels + by_groups + risk) *
         crowding(constants - 1, sample.observations);
}

double shrinkage_of(const Regression& regression, const Model& model) {
  constexpr double kLeastShrinkage = 0.005;  // less changes no prediction, and is not worth explaining
  constexpr double kSeparation = 0.1;        // a penalty that keeps the weights finite where terms separate the classes
  const Problem& problem = regression.problem;
  if (problem.options.penalty) return *problem.options.penalty / problem.targets.weights.sum();
  if (count(problem.required) >= model.size()) return 0;
  const double rows = regression.sample.observations;
  const double least = regression.objective.function().may_separate() ? kSeparation / rows : 0;
  // The weights of a law, of a strong form of one or two terms and of the user's terms are taken as they are.
  const bool is_short = model.size() <= 2 && 2 * model.rss < 1;
  if (is_short || !problem.required.empty() || regression.suggests_law(model.rss)) return least;
  // The Bayes estimate, raised because weights that a search has chosen are too large.
  constexpr double kSelectionBias = 1.7;
  const double noise = model.size() * model.rss / std::max(rows - model.size(), 1.0);
  const double shrinkage = kSelectionBias * noise / std::max(1 - model.rss - noise, kRareShare / 2);
  return shrinkage < kLeastShrinkage ? least : std::min(shrinkage, 1.0);
}

Candidate::Candidate(RegressionPtr problem, Model fitted, Kind origin)
    : regression(std::move(problem)), model(std::move(fitted)), kind(origin) {
  const Regression& on = *regression;
  const Objective& objective = on.objective;
  const LossFunction& loss = objective.function();
  const Targets& targets = on.sample.targets;
  const Arr& y = targets.values;
  const Arr residual = held_out_residual(on, shrunken(on, model, shrinkage_of(on, model)), true);
  predictions = objective.mean(targets, predictor_of(on, residual));

  const double deviance = on.average(objective.deviance(targets, predictions)), null = null_deviance(on);
  const double total = on.average((y - targets.usual()).square()) + kTiny * kTiny;
  const Arr variance = loss.likelihood_variance(y, objective.scale);
  // A fit of the median is scaled to the mean in the end.
  const double to_mean = loss.fits_median() ? 1 + std::min(deviance, 1.0) / 2 : 1;
  error = model.is_exact() ? model.rss : deviance / null;
  squared_error = model.is_exact() ? model.rss : on.average((y - to_mean * predictions).square()) / total;
  if (!loss.is_of_chance()) rounding = std::min(on.average(on.problem.recording.variance(y) / variance) / null, 1.0);

  // Rounding has a pattern of its own where the columns lie on a grid. Very slight noise seldom has heavy tails.
  constexpr double kWorstRounding = 4;  // times its usual variance, when every value lies at a tie
  is_misfit =
      error < kSlightError && error > std::max(kWorstRounding * rounding, kRoundedError) &&
      (residual_tests().has_pattern ||
       (residual_tests().has_heavy_tails && Interval{exact_level(rounding), kRareShare * kSlightError}.holds(error)));
  if (on.dispersion > 0) {
    // Where the dispersion is estimated, the likelihood is known only near the model that gave the estimate.
    const double anchor = on.has_known_dispersion() ? null : on.deviance;
    fit = on.sample_size * (std::log(anchor / null) + (deviance - anchor) / on.dispersion);
  } else if (is_misfit) {
    // Less of it is worth ever less, and its further digits count as two rows would. So no series beats a short form.
    const double share = error / kSlightError;
    fit = on.sample_size * (std::log(kSlightError) + share - 1) +
          2 * readability_of(on, error) * std::log(share + kPreciseError);
  } else {
    fit = on.sample_size * std::log(error + rounding + kRoundedError);
  }
  // The change of variable makes the likelihoods of different losses comparable. An exact fit is so under any.
  if (!is_exact()) fit += on.sample_size * (std::log(null / total) + on.average(variance.log()));
  if (std::isnan(fit)) fit = kInfinity;
  cost = model_cost(on, model, is_misfit ? kSlightError : std::min(error, 1.0), kind);
}

const ResidualTests& Candidate::residual_tests() const {
  if (tests_) return *tests_;
  const SearchSample& sample = regression->sample;
  Indices columns = sample.read_by(products_of(model.terms)), numbers;
  for (int j = 0; j < sample.width() && count(numbers) < kMostLawColumns; ++j) {
    if (sample.features[j].number) numbers.push_back(j);
  }
  if (count(numbers) <= count(columns) + 2 && sample.width() == count(numbers)) columns = numbers;
  return tests_.emplace(sample, columns.empty() ? numbers : columns, model.residual,
                        predictor_of(*regression, model.residual), numbers);
}

Proposal Candidate::proposal() const {
  Proposal result{regression->objective, products_of(model.terms), {}, regression->intercept, kind == named};
  for (const TermPtr& term : model.terms) result.origins.push_back(term->origin);
  return result;
}

double advantage(const Candidate& first, const Candidate& second) {
  constexpr double kMostDoubt = 0.95;  // the likelihood always has a little say, and for counts as much as the other
  const Regression &one = *first.regression, &other = *second.regression;
  const double likelier = second.length() - first.length();
  if (std::isnan(likelier)) return 0;
  if (one.objective.loss == other.objective.loss) return likelier;
  // If the form is right, the likelier loss is the better by any measure. If not, the loss decides what is
  // approximated, and the equation is to predict the mean. A few large groups hold all of the squared error, so the
  // design effect discounts it twice over.
  const auto squared = [](const Candidate& candidate) {
    return candidate.regression->sample_size * std::log(candidate.squared_error + candidate.rounding + kExactError) +
           candidate.cost;
  };
  const double closer = squared(second) - squared(first);
  const double doubt = std::min(doubt_of(std::min(first.error, second.error) / 2), kMostDoubt);
  const double odds = std::min(doubt / (1 - doubt), one.dispersion + other.dispersion > 0 ? 1 : kInfinity) /
                      std::pow(one.sample.groups.design_effect, 2);
  return std::isnan(closer) ? likelier : (likelier + odds * closer) / (1 + odds);
}

}  // namespace termwise
