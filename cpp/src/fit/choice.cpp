#include "fit/choice.hpp"

#include "model/cost.hpp"

namespace termwise {
namespace {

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

// A law must be plain. An approximation is judged by how it predicts, so its columns cost only what choosing them
// gains by chance, which is nothing if all are taken.
double choice_cost(const Regression& regression, const Model& model) {
  const SearchSample& sample = regression.sample;
  const double evidence = regression.evidence, choices = sample.columns.size();
  // The more the model explains, the less a slight gain is worth another term to read.
  const double clutter = std::min(KNOB(delta, 3), -evidence * std::log(model.rss) / KNOB(deltas, 100)) +
                         !regression.objective.function().is_of_chance() * KNOB(worth, 0.0002) * evidence /
                             std::max(model.rss, kPolicy.law_error);
  double cost = 0, parameters = 0;
  Form chosen;
  bool is_curved = false;
  for (const TermPtr& term : model.terms) {
    if (term->origin.required >= 0) continue;
    chosen.push_back(term->product);
    parameters += 1 + term->constants;
    const double own = term->cost - term->origin.levels_cost;
    cost += clutter * count_parts(term->product) + term->origin.levels_cost;
    const int column = is_plain(sample, term->product) ? columns_of(term->product)[0] : -1;
    if (column < 0 || (term->origin.levels_cost > 0 && sample.features[column].number)) {
      cost += KNOB(kappa, 0.7) * own;
      is_curved = true;
    } else {
      cost += std::max(own - statement_cost(regression, term->product), 0.0);
      if (term->product[0].function == Function::is_zero)
        cost += std::log(std::max(sample.leaf(column).info.levels - 1, 1));
    }
  }
  if (chosen.empty()) return 0;
  // Among many columns and few rows, each chance gain makes the next look larger.
  const double crowding = KNOB(gamma, 0.6) + KNOB(crowd, 1.4) * std::min(1.0, 2 * choices / evidence);
  const double named = std::min<double>(count(columns_in(chosen)), choices / 2);
  const double naming = crowding * log_choose(choices, named);
  cost += is_curved * KNOB(curved, 4) + naming + KNOB(first, 1.2) * std::log(4 * choices);
  if (regression.shows_law(model.rss)) cost = std::max(model.cost, naming);
  // As the rows to spare run out, chance explains ever more of what is left.
  return cost / std::max(1 - KNOB(spare, 1.0) * std::max(parameters - 2, 0.0) / sample.observations, 0.1);
}

double criterion(const Regression& regression, const Model& model, double score) {
  double fit = score - model.cost;
  if (regression.dispersion > 0 && KNOB(truth, 1)) {
    // Least squares speaks for the loss only near the predictor at which it was taken.
    const Targets& targets = regression.sample.targets;
    const Arr losses =
        regression.objective.deviance(targets, regression.objective.mean(targets, predictor_of(regression, model)));
    fit += regression.evidence * (losses * targets.weights).sum() / regression.dispersion -
           score_of(regression, model.rss, 0);
  }
  return std::isnan(fit) ? kInfinity : fit + choice_cost(regression, model);
}

}  // namespace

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
  if (dense.size() > KNOB(densek, 16) || regression.suggests_law(sparse.rss)) return false;
  const auto fit_of = [&](const Model& model) {
    double fit = regression.evidence * std::log(leave_one_out_error(
                                           regression, shrunken(regression, model, shrinkage_of(regression, model))));
    for (const TermPtr& term : model.terms) fit += term->origin.levels_cost;
    return fit;
  };
  const double all = fit_of(dense), gain = fit_of(*fit_model(regression, {})) - all;
  if (gain < KNOB(densez, 3)) return false;
  // A term that barely paid its cost owes part of its gain to the search; one far beyond that owes nothing.
  const Vec strengths = term_strengths(regression, sparse);
  double luck = 0;
  for (int t = 0; t < sparse.size(); ++t) {
    const double cost = sparse.terms[t]->cost - sparse.terms[t]->origin.levels_cost;
    luck += KNOB(luck, 1.0) * cost * std::exp(-strengths[t] / (KNOB(luckw, 8) * cost));
  }
  const double clutter = std::min(KNOB(clutter, 1.5), gain / KNOB(clutters, 200)) * (dense.size() - sparse.size());
  return all + clutter < fit_of(sparse) + luck;
}

double shrinkage_of(const Regression& regression, const Model& model) {
  const Problem& problem = regression.problem;
  if (problem.options.penalty) return *problem.options.penalty / problem.targets.weights.sum();
  if (count(problem.required) >= model.size()) return 0;
  const double rows = regression.sample.observations;
  // Classes that a term separates would send its weight to infinity.
  const double least = regression.objective.loss == Loss::logistic ? KNOB(logitridge, 0.1) / rows : 0;
  // The weights of a short form are constants that a reader takes at their word.
  if ((model.size() <= 2 && model.rss < 0.6) || !problem.required.empty() || regression.suggests_law(model.rss))
    return least;
  const double noise = model.rss / std::max(rows - model.size(), 1.0);
  const double shrinkage =
      KNOB(ridge, 1.5) * model.size() * noise /
      (KNOB(lw, 1) ? std::max(1 - model.rss - model.size() * noise, 0.01) : model.weights.squaredNorm());
  return shrinkage < KNOB(leastridge, 0.005) ? least : std::min(shrinkage, 1.0);
}

Verdict::Verdict(const Regression& regression, const Model& model)
    : objective(regression.objective),
      cost(choice_cost(regression, model) +
           (model.size() > 0 && objective.transform != Transform::identity) *
               (regression.suggests_law(model.rss) ? transform_cost(objective.transform) : KNOB(tcost, 3))) {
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
  const double factor = objective.loss == Loss::relative ? 1 + std::min(deviance, 1.0) / 2 : 1;
  squared_error = average((y - factor * predictions).square()) / variance;
  evidence = regression.shows_law(model.rss) ? regression.law_evidence : regression.evidence;
}

bool is_preferred(const SearchSample& sample, const Verdict& rival, const Verdict& plainer) {
  const double evidence = std::min(rival.evidence, plainer.evidence);
  const double price = (rival.cost - plainer.cost) / evidence;
  const double likelier = plainer.likelihood - rival.likelihood - price;
  if (!(likelier > 0)) return false;
  // Where the errors span decades, squared error speaks for the largest rows alone.
  if (rival.objective.loss == Loss::relative && likelier > KNOB(decisive, 1.5) &&
      rival.deviance < (rival.objective.transform == Transform::log ? 1 : 0.25))
    return true;
  if (plainer.objective.loss != Loss::squared || plainer.squared_error < kPolicy.exact_error) return true;
  const double closer = std::log(plainer.squared_error / rival.squared_error) - price;
  (void)sample;
  const double trust = rival.objective.loss == Loss::poisson ? KNOB(trustcount, 1.0) : KNOB(trust, 0.2);
  return closer + trust * std::min(likelier, 1.0) > 0;
}

}  // namespace termwise
