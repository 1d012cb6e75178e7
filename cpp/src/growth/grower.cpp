#include "growth/grower.hpp"

#include "growth/levels.hpp"
#include "model/tuning.hpp"

namespace termwise {

Grower::Grower(const Regression& problem, Monitor& watch)
    : regression(problem), monitor(watch), dictionary(problem), archive(problem, watch) {
  for (int j = 0; j < regression.sample.width(); ++j) {
    Terms& terms = plain.emplace_back();
    for (Factor& factor : plain_factors(regression.sample, j)) {
      if (TermPtr term = make_term(regression, {std::move(factor)})) terms.push_back(std::move(term));
    }
    const bool is_skewed = regression.sample.features[j].is_skewed && regression.problem.options.grow;
    const TermPtr logarithm = is_skewed ? make_term(regression, {natural_logarithm(regression.sample, j)}) : nullptr;
    logarithms.push_back(logarithm && logarithm->allowed ? logarithm : nullptr);
  }
  for (int e = 0; e < count(regression.problem.extra); ++e) {
    Origin origin;
    origin.extra = e;
    if (TermPtr term = make_term(regression, regression.problem.extra[e], origin)) extra.push_back(std::move(term));
  }
}

void Grower::add_plain_candidates() {
  for (const Terms& terms : plain) {
    for (const TermPtr& term : terms) archive.add_candidate(term);
  }
  for (const TermPtr& term : extra) archive.add_candidate(term);
}

void Grower::make_room(const Model& model) {
  int wanted = kUsualTerms / 2;
  for (const TermPtr& term : model.terms) wanted += is_plain(regression.sample, term->product);
  archive.longest = std::max(archive.longest, std::min(wanted, archive.limit));
}

void Grower::run_trials(const std::vector<Trial>& trials) {
  for (const Trial& trial : trials) {
    if (is_spent()) return;
    MaybeModel model = fit_model(regression, trial.terms);
    if (!model) continue;
    const Model fitted = tuned(regression, std::move(*model), kRoughSteps, trial.changed);
    archive.offer(fitted);
    // One that comes close to the best error is worth tuning in full.
    const double reach = kCloseError * regression.effective_rows;
    if (score_of(regression, fitted) < archive.best_score() + reach) settle(fitted);
  }
}

void Grower::try_form(const Form& form) {
  monitor.check();
  if (best().is_exact() && count(form) > best().size()) return;
  Terms terms = archive.required();
  for (const Product& product : form) {
    const TermPtr term = make_term(regression, normalised(product));
    const auto is_same = [&](const TermPtr& other) { return other->key == term->key; };
    if (term && std::none_of(terms.begin(), terms.end(), is_same)) terms.push_back(term);
  }
  if (const MaybeModel model = fit_model(regression, std::move(terms))) {
    archive.offer(*model);
    settle(*model);
  }
}

void Grower::settle(const Model& model) {
  const auto is_tunable = [](const TermPtr& term) { return term->constants > 0 || term->origin.has_lookup(); };
  if (std::none_of(model.terms.begin(), model.terms.end(), is_tunable)) return;
  if (!settled_.insert(key_of(model.terms)).second) return;
  const int steps = model.rss < kPreciseError ? kFinalSteps : kRoughSteps;
  const Model simple = simplified(regression, tuned(regression, with_fresh_lookups(regression, model), steps));
  settled_.insert(key_of(simple.terms));
  archive.offer(simple);
}

void Grower::shorten_exact() {
  const int longest = std::max(best().size(), least_terms());
  for (bool allow_collinear : {true, false}) {
    if (!best().is_exact() || longest <= 1) break;
    add_plain_candidates();
    archive.search(longest, allow_collinear);
  }
}

}  // namespace termwise
