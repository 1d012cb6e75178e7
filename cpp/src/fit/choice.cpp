#include "fit/choice.hpp"

#include "model/cost.hpp"

namespace termwise {
namespace {

constexpr const Policy::Choice& kChoice = kPolicy.choice;
// Shares of the rows and of the variance that keep a ratio finite.
constexpr double kLeastSpareRows = 0.1, kLeastSignal = 0.01;

double log_choose(double all, double some) {
  return std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
}

// A sum within a product reads as one term for each of its addends.
int count_parts(const Product& product) {
  int parts = 1;
  for (const Factor& factor : product) {
    const bool is_sum = factor.function == Function::identity && factor.power == 1 && !factor.addends.empty();
    parts += std::max(count(factor.addends) + (is_sum && factor.offset != 0) - 1, 0);
  }
  return parts;
}

// Whether the term is more than a linear model holds. A lookup of numbers stands in for a curve.
bool is_curved(const SearchSample& sample, const Term& term) {
  if (!is_plain(sample, term.product)) return true;
  return term.origin.has_lookup() && sample.features[columns_of(term.product)[0]].number;
}

// A plain term costs only its risk and the naming of its level, since the naming of columns is counted for all at once.
double term_cost(const Regression& regression, const Term& term) {
  const double own = term.cost - term.origin.levels_cost;
  if (is_curved(regression.sample, term)) return term.origin.levels_cost + kChoice.curved_thrift * own;
  const bool is_indicator = term.product[0].function == Function::is_zero;
  const int levels = is_indicator ? regression.sample.leaf(columns_of(term.product)[0]).info.levels : 0;
  const double risk = std::max(own - statement_cost(regression, term.product), 0.0);
  return term.origin.levels_cost + risk + std::log(std::max(levels - 1, 1));
}

// The more a model explains, the less a slight gain is worth another term to read.
double clutter_cost(const Regression& regression, const Model& model) {
  const double gain = -regression.evidence * std::log(model.rss);
  const double share = regression.objective.function().is_of_chance() ? 0 : kChoice.least_share;
  return std::min(kChoice.clutter, gain / kChoice.clutter_gain) +
         share * regression.evidence / std::max(model.rss, kPolicy.law_error);
}

double criterion(const Regression& regression, const Model& model, double score) {
  double fit = score - model.cost;
  if (regression.dispersion > 0) {
    // Least squares speaks for a loss of chance only near the predictor at which it was taken.
    const Targets& targets = regression.sample.targets;
    const Objective& objective = regression.objective;
    const Arr losses = objective.deviance(targets, objective.mean(targets, predictor_of(regression, model)));
    fit += regression.evidence * (losses * targets.weights).sum() / regression.dispersion -
           score_of(regression, model.rss, 0);
  }
  return std::isnan(fit) ? kInfinity : fit + choice_cost(regression, model);
}

}  // namespace

double choice_cost(const Regression& regression, const Model& model) {
  const SearchSample& sample = regression.sample;
  const double clutter = clutter_cost(regression, model), choices = sample.columns.size();
  Form chosen;
  double cost = 0, parameters = 0;
  bool has_curve = false;
  for (const TermPtr& term : model.terms) {
    if (term->origin.required >= 0) continue;
    chosen.push_back(term->product);
    cost += term_cost(regression, *term) + clutter * count_parts(term->product);
    parameters += 1 + term->constants;
    has_curve |= is_curved(sample, *term);
  }
  if (chosen.empty()) return 0;
  const double crowding = kChoice.crowding * std::min(1.0, 2 * choices / regression.evidence);
  const double naming =
      (kChoice.naming + crowding) * log_choose(choices, std::min<double>(count(columns_in(chosen)), choices / 2));
  cost += naming + has_curve * kChoice.first_curve * regression.curve_price() +
          kChoice.first_term * std::log(kChoice.first_term_choices * choices);
  // A law must be plain, where an approximation need only predict.
  if (regression.shows_law(model.rss)) cost = std::max(model.cost, naming);
  // As the rows to spare run out, chance explains ever more of what is left.
  const double used = std::max(parameters - kChoice.free_parameters, 0.0) / sample.observations;
  return cost / std::max(1 - used, kLeastSpareRows);
}

double criterion(const Regression& regression, const Model& model) {
  return criterion(regression, model, score_of(regression, leave_one_out_error(regression, model), model.cost));
}

const Model& choose_model(const Grower& grower) {
  const std::optional<int> length = grower.regression.problem.options.terms;
  const Model* best = nullptr;
  double least = kInfinity;
  for (const Model* model : grower.archive.models()) {
    if (best && model->size() > length.value_or(grower.archive.limit)) break;
    const double value = criterion(grower.regression, *model, grower.archive.score_at(model->size()));
    if (!best || length || value < least) std::tie(best, least) = std::pair(model, value);
  }
  return *best;
}

bool is_steadier(const Regression& regression, const Model& dense, const Model& sparse) {
  if (dense.size() > kChoice.dense_terms || regression.suggests_law(sparse.rss)) return false;
  const auto fit_of = [&](const Model& model) {
    const Model ridge = shrunken(regression, model, shrinkage_of(regression, model));
    double fit = regression.evidence * std::log(leave_one_out_error(regression, ridge));
    for (const TermPtr& term : model.terms) fit += term->origin.levels_cost;
    return fit;
  };
  const double all = fit_of(dense), gain = fit_of(*fit_model(regression, {})) - all;
  if (gain < kChoice.dense_gain) return false;
  // A term that barely paid its cost owes part of its gain to the search; one far beyond that owes nothing.
  const Vec strengths = term_strengths(regression, sparse);
  double luck = 0;
  for (int t = 0; t < sparse.size(); ++t) {
    const double cost = sparse.terms[t]->cost - sparse.terms[t]->origin.levels_cost;
    luck += kChoice.luck * cost * std::exp(-strengths[t] / (kChoice.luck_reach * cost));
  }
  const double clutter =
      std::min(kChoice.dense_clutter, gain / kChoice.dense_clutter_gain) * (dense.size() - sparse.size());
  return all + clutter < fit_of(sparse) + luck;
}

Model without_weakest_term(const Regression& regression, const Model& model) {
  Vec strengths = term_strengths(regression, model);
  for (int t = 0; t < model.size(); ++t) strengths[t] = model.terms[t]->origin.required >= 0 ? kInfinity : strengths[t];
  Terms terms = model.terms;
  terms.erase(terms.begin() + top(Vec(-strengths), 1)[0]);
  return *fit_model(regression, std::move(terms));
}

Model without_idle_terms(const Regression& regression, Model model) {
  if (!regression.problem.required.empty()) return model;
  while (model.size() > 1 && term_strengths(regression, model).minCoeff() < kChoice.idle_strength) {
    model = without_weakest_term(regression, model);
  }
  return model;
}

double shrinkage_of(const Regression& regression, const Model& model) {
  const Problem& problem = regression.problem;
  if (problem.options.penalty) return *problem.options.penalty / problem.targets.weights.sum();
  if (count(problem.required) >= model.size()) return 0;
  const double rows = regression.sample.observations;
  const double least = regression.objective.loss == Loss::logistic ? kPolicy.chance.logistic_penalty / rows : 0;
  const bool is_short = model.size() <= kChoice.short_form && model.rss < kChoice.weak_error;
  if (is_short || !problem.required.empty() || regression.suggests_law(model.rss)) return least;
  const double noise = model.size() * model.rss / std::max(rows - model.size(), 1.0);
  const double shrinkage = kChoice.ridge * noise / std::max(1 - model.rss - noise, kLeastSignal);
  return shrinkage < kChoice.least_ridge ? least : std::min(shrinkage, 1.0);
}

}  // namespace termwise
