#include "fit/selection.hpp"

#include "fit/objectives.hpp"
#include "growth/levels.hpp"
#include "model/draft.hpp"
#include "model/held_out.hpp"
#include "model/rewriting.hpp"
#include "model/rules.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

constexpr int kPromising = 3;  // of a growth's models, that the criterion scores in full

bool is_same(const Objective& a, const Objective& b) { return a.loss == b.loss && a.transform == b.transform; }

// The best under each loss, and then the best of those. Ties go to the earlier. If the user asked for a length, those
// that come nearest to it are first.
int best_of(const Candidates& candidates) {
  const auto is_better = [](const Candidate& first, const Candidate& second) {
    const int wanted = first.regression->problem.options.terms.value_or(0);
    const int nearer = std::min(first.model.size(), wanted) - std::min(second.model.size(), wanted);
    return nearer > 0 || (nearer == 0 && advantage(first, second) > kLeastGain);
  };
  std::map<Loss, int> leaders;
  for (int c = 0; c < count(candidates); ++c) {
    int& leader = leaders.try_emplace(candidates[c].regression->objective.loss, c).first->second;
    if (is_better(candidates[c], candidates[leader])) leader = c;
  }
  int best = leaders.begin()->second;
  for (const auto& [loss, leader] : leaders) best = is_better(candidates[leader], candidates[best]) ? leader : best;
  return best;
}

// Without the terms and constants that do not pay.
Model pruned(const Regression& regression, Model model) {
  while (model.size() > std::max(count(regression.problem.required), 1)) {
    Model shorter = tuned(regression, without_term(regression, model, weakest_term(regression, model)), kRoughSteps);
    if (score_of(regression, shorter) > score_of(regression, model)) break;
    model = std::move(shorter);
  }
  return simplified(regression, std::move(model));
}

}  // namespace

Model polished(const Regression& regression, const Model& model) {
  const Model merged = with_fresh_lookups(regression, model, true);
  const Model given = factored(regression, obeys_masks(regression, merged) ? merged : model);
  const Model fitted = simplified(regression, tuned(regression, given, kFinalSteps));
  const auto merit = [&](const Model& version) {
    return score_of(regression, version, held_out_error(regression, version));
  };
  for (const Model* version : {&fitted, &given}) {
    if (version == &fitted && !fitted.is_exact() && regression.problem.required.empty() && merit(fitted) > merit(given))
      continue;
    if (Model result = rounded(regression, *version); obeys_masks(regression, result)) return result;
  }
  const Model cautious = rounded(regression, given, kRareShare);
  return obeys_masks(regression, cautious) ? cautious : model;
}

Selection::Selection(const SearchSample& sample, Monitor& monitor) : sample_(sample), monitor_(monitor) {
  const Growth& plainest = growth_for(growth_objectives(sample)[0]);
  candidates_ = plainest.dense(false);
  candidates_.insert(candidates_.begin(), plainest.linear());
  linear_ = best();
}

const Candidate& Selection::best() const { return candidates_[best_of(candidates_)]; }

Growth& Selection::growth_for(const Objective& objective) {
  for (const auto& growth : growths_) {
    if (is_same(growth->regression()->objective, objective)) return *growth;
  }
  return *growths_.emplace_back(std::make_unique<Growth>(sample_, objective, monitor_));
}

RegressionPtr Selection::regression_for(const Proposal& proposal) {
  if (!proposal.objective.is_linear_enough()) {
    Growth& growth = growth_for(proposal.objective);
    growth.approach(proposal.terms);
    return growth.regression();
  }
  const auto serves = [&](const RegressionPtr& regression) {
    return is_same(regression->objective, proposal.objective) &&
           regression->intercept == (proposal.has_intercept && sample_.problem.options.intercept);
  };
  for (const auto& growth : growths_) {
    if (serves(growth->regression())) return growth->regression();
  }
  const auto found = std::find_if(regressions_.begin(), regressions_.end(), serves);
  if (found != regressions_.end()) return *found;
  return regressions_.emplace_back(
      std::make_shared<Regression>(sample_, proposal.objective, Arr(), proposal.has_intercept));
}

void Selection::admit(const RegressionPtr& regression, const MaybeModel& model, Candidate::Kind kind) {
  if (!model || model->size() > growths_[0]->grower().archive.limit || !obeys_masks(*regression, *model)) return;
  if (!has_rows_to_spare(sample_.size() + 1, model->size() + model->constants() + regression->intercept)) return;
  candidates_.emplace_back(regression, *model, kind);
}

void Selection::add(const Proposal& proposal) {
  monitor_.check();
  RegressionPtr regression = regression_for(proposal);
  if (regression->target_spread == 0) return;
  Terms terms;
  for (int t = 0; t < count(proposal.terms); ++t)
    terms.push_back(
        make_term(*regression, proposal.terms[t], proposal.origins.empty() ? Origin{} : proposal.origins[t]));
  const auto is_required = [](const TermPtr& term) { return term && term->origin.required >= 0; };
  if (std::count_if(terms.begin(), terms.end(), is_required) != count(growths_[0]->grower().archive.required())) return;
  MaybeModel model = fit_model(*regression, std::move(terms));
  if (model) model = tuned(*regression, with_fresh_lookups(*regression, *model), kRoughSteps);
  // Where the dispersion is known, likelihoods compare between linearisations, and so each form gets its own.
  for (int step = 0; model && regression->has_known_dispersion() && step < 2 + (model->constants() > 0); ++step) {
    Draft draft(*regression, *model, shrinkage_of(*regression, *model));
    const Arr predictor = settle_draft(sample_, draft);
    if (!predictor.allFinite()) return;
    regression = std::make_shared<Regression>(sample_, draft.objective, predictor);
    model = fit_model(*regression, remade(*regression, model->terms));
    if (model) model = tuned(*regression, *model, kRoughSteps);
  }
  admit(regression, model, proposal.is_named ? Candidate::named : Candidate::searched);
}

void Selection::collect(const Growth& growth) {
  const auto append = [&](const Candidates& found) {
    candidates_.insert(candidates_.end(), found.begin(), found.end());
  };
  // The plainest growth's linear models are there already, unless it has been linearised again.
  if (growth.regression() != linear_->regression) append({growth.linear()}), append(growth.dense(false));
  append(growth.candidates(kPromising));
  append(growth.dense(true));
}

void Selection::grow(const std::vector<Proposal>& seeds) {
  const auto offer_seeds = [&](Growth& growth) {
    for (const Proposal& seed : seeds) {
      if (seed.objective.transform == growth.regression()->objective.transform) growth.offer(seed.searched_terms());
    }
  };
  std::vector<Growth*> running;
  Candidates leaders;
  for (const Objective& objective : growth_objectives(sample_)) {
    Growth& growth = *running.emplace_back(&growth_for(objective));
    offer_seeds(growth);
    growth.grow(Stage::curves);
    leaders.push_back(growth.candidates(1)[0]);
  }
  // An objective that trails by both measures is given up, unless a product may yet make a close fit of the plain one.
  const Candidate lead = leaders[best_of(leaders)];
  for (int g = 0; g < count(running); ++g) {
    const bool may_catch_up = g == 0 && lead.squared_error < 2 * kCloseError;
    if (leaders[g].fit > lead.fit && leaders[g].squared_error > lead.squared_error && !may_catch_up) continue;
    running[g]->grow(Stage::waves);
    running[g]->grow(Stage::products);
    leaders[g] = running[g]->candidates(1)[0];
  }
  constexpr double kLeastCurvature = 20;  // in chi-square
  // Richer shapes show only where curves and products have gained, or little is left.
  const int leader = best_of(leaders);
  Growth& growth = *running[leader];
  const bool is_promising =
      advantage(leaders[leader], growth.linear()) > kLeastCurvature || leaders[leader].error < kCloseError;
  if (is_promising || growth.grower().least_terms() > 0) growth.grow(Stage::shapes);
  if (growth.regression()->suggests_law(growth.grower().best().rss)) growth.grow(Stage::waves);
  // A linear model under an earlier linearisation is not comparable with the others.
  const auto is_outdated = [&](const Candidate& c) { return c.regression == linear_->regression; };
  if (growths_[0]->regression() != linear_->regression)
    candidates_.erase(std::remove_if(candidates_.begin(), candidates_.end(), is_outdated), candidates_.end());
  for (const Growth* each : running) collect(*each);
}

void Selection::extend() {
  const Proposal seed = best().proposal();
  Growth& growth = growth_for(seed.objective);
  growth.offer(seed.searched_terms());
  growth.grow(Stage::curves);
  growth.grow(Stage::products);
  collect(growth);
}

void Selection::refine() {
  if (!sample_.problem.options.grow) return;
  for (int tried = -1; tried != best_of(candidates_) && !monitor_.out_of_time();) {
    const Candidate leader = candidates_[tried = best_of(candidates_)];
    const Regression& regression = *leader.regression;
    const Model& model = leader.model;
    if (Proposal other = leader.proposal();
        other.has_intercept && regression.shows_law(model.rss) && other.objective.is_linear_enough()) {
      other.has_intercept = false;
      add(other);
    }
    for (int t = 0; t < model.size() && !sample_.problem.options.terms; ++t) {
      const Term& term = *model.terms[t];
      if (term.origin.required >= 0) continue;
      // The other terms' constants may make up for this one.
      if (regression.suggests_law(model.rss) && model.size() > 1 &&
          (model.constants() > term.constants || leader.is_misfit) && model.size() <= kMostLawColumns)
        admit(leader.regression, tuned(regression, without_term(regression, model, t), kFinalSteps));
      for (int f = 0; f < count(term.product) && count(term.product) > 1 && regression.shows_law(model.rss) &&
                      !term.origin.is_given() && !term.origin.has_lookup();
           ++f) {
        if (count_free_constants({term.product[f]}) == 0) continue;
        Terms terms = model.terms;
        terms[t] = make_term(regression, normalised(without(term.product, f)));
        if (const MaybeModel shorter = fit_model(regression, std::move(terms));
            shorter && regression.shows_law(shorter->rss))
          admit(leader.regression, tuned(regression, *shorter, kRoughSteps));
      }
      for (Product& product : term.origin.is_given() ? Form{} : plainer_versions(regression, term.product)) {
        Terms terms = model.terms;
        terms[t] = make_term(regression, normalised(std::move(product)));
        if (const MaybeModel other = fit_model(regression, std::move(terms)))
          admit(leader.regression, pruned(regression, tuned(regression, *other, kRoughSteps)));
      }
      // A sigmoid may be imitating a step.
      for (int f = 0; f < count(term.product) && !term.origin.has_lookup(); ++f) {
        const Product factor{term.product[f]};
        const Indices columns = sample_.read_by({factor});
        if (count(columns) != 1 ||
            !any_factor(factor, [](const Factor& part) { return part.function == Function::tanh; }))
          continue;
        if (const MaybeModel other = with_step(regression, model, columns[0], without(term.product, f)))
          admit(leader.regression, pruned(regression, *other));
      }
    }
  }
  Candidate& leader = candidates_[best_of(candidates_)];
  leader.model = polished(*leader.regression, leader.model);
}

std::vector<Model> Selection::lengths(bool rounds) const {
  const Candidate& chosen = best();
  const Regression& regression = *chosen.regression;
  const Archive* archive = nullptr;
  for (const auto& growth : growths_)
    archive = growth->regression() == chosen.regression ? &growth->grower().archive : archive;
  const auto kept_at = [&](int length) { return archive ? archive->at(length) : nullptr; };
  const auto tidied = [&](const Model& model) {
    const Model simple = rounds && !monitor_.out_of_time() ? rounded(regression, model) : model;
    return obeys_masks(regression, simple) ? simple : model;
  };
  const auto cost = [&](const Model& model) { return score_of(regression, model, 1); };
  std::vector<Model> models{chosen.model};
  for (int length = chosen.model.size() - 1; length >= count(growths_[0]->grower().archive.required()); --length) {
    // A shorter one never takes more to state than a longer.
    const Model* kept = kept_at(length);
    const Model shorter = without_term(regression, models.back(), weakest_term(regression, models.back()));
    models.push_back(kept && cost(*kept) < cost(models.back()) && kept->rss < shorter.rss ? tidied(*kept) : shorter);
  }
  std::reverse(models.begin(), models.end());
  for (int length = chosen.model.size() + 1; length <= chosen.model.size() + 2 && !chosen.is_exact(); ++length) {
    const Model* kept = kept_at(length);
    if (kept && length <= archive->limit && kept->rss < models.back().rss) models.push_back(tidied(*kept));
  }
  return models;
}

}  // namespace termwise
