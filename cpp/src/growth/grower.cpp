#include "growth/grower.hpp"

#include "growth/levels.hpp"
#include "growth/relevance.hpp"
#include "model/rewriting.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

constexpr int kFreeRounds = 6;
constexpr int kLawTerms = 6;
// So many columns get every factor, as many again the plain ones, and the rest only themselves.
constexpr int kRichColumns = 12;
constexpr int kProposals = 100;  // kept from each expansion

bool has_lookup(const TermPtr& term) { return term->origin.levels_cost > 0; }

}  // namespace

Grower::Grower(const Regression& problem, Scope scope, Monitor& watch)
    : regression(problem), monitor(watch), dictionary(problem, scope), archive(problem, watch) {
  const SearchSample& sample = regression.sample;
  for (int j = 0; j < sample.columns.size(); ++j) {
    Terms& terms = plain_.emplace_back();
    for (Factor& factor : plain_factors(sample, j)) {
      if (TermPtr term = make_term(regression, {std::move(factor)})) terms.push_back(std::move(term));
    }
    const bool tabulates = sample.leaf(j).info.levels > 0 || (scope == Scope::all && regression.problem.options.grow);
    if (tabulates && count_levels(sample, j) > 2 && regression.problem.takes("lookups")) labelled_.push_back(j);
  }
  for (int e = 0; e < count(regression.problem.extra); ++e) {
    Origin origin;
    origin.extra = e;
    if (TermPtr term = make_term(regression, regression.problem.extra[e], origin)) extra_.push_back(std::move(term));
  }
}

void Grower::add_plain_candidates() {
  for (const Terms& terms : plain_) {
    for (const TermPtr& term : terms) archive.add_candidate(term);
  }
  for (const TermPtr& term : extra_) archive.add_candidate(term);
}

void Grower::grow_linear(int longest) {
  longest = std::min(longest, std::max(least_terms(), regression.sample.size() / 2));
  const auto is_label = [&](int j) { return !regression.sample.features[j].number; };
  // A lookup is fitted beside the other terms, so those of the first search are only a start.
  const int passes = std::any_of(labelled_.begin(), labelled_.end(), is_label) ? 2 : 1;
  for (int pass = 0; pass < passes; ++pass) {
    const Model start = archive.best(0.5, longest);
    for (int j : labelled_) {
      if (is_label(j) && !monitor.out_of_time()) archive.add_candidate(fit_lookup(regression, start, j, {}));
    }
    add_plain_candidates();
    archive.search(longest);
    settle(Model(archive.best(0.5, longest)));
  }
  make_room(archive.best(1, archive.limit));
}

void Grower::shorten_exact() {
  const int longest = std::max(best().size(), least_terms());
  for (bool allow_collinear : {true, false}) {
    if (!best().is_exact() || longest <= 1) break;
    add_plain_candidates();
    archive.search(longest, allow_collinear);
  }
}

Model Grower::polished(const Model& model) const {
  const Model merged = with_fresh_lookups(regression, model, true);
  const Model given = factored(regression, archive.obeys_masks(merged) ? merged : model);
  const Model fitted = simplified(regression, tuned(regression, given, 20));
  const auto merit = [&](const Model& version) {
    return score_of(regression, leave_one_out_error(regression, version), version.cost);
  };
  for (const Model* version : {&fitted, &given}) {
    if (version == &fitted && merit(fitted) > merit(given)) continue;
    if (Model result = rounded(regression, *version); archive.obeys_masks(result)) return result;
  }
  const Model cautious = rounded(regression, given, 0.01);
  return archive.obeys_masks(cautious) ? cautious : model;
}

// Each lookup is offered in place of the model's terms that it would make needless.
void Grower::propose_lookups(const Model& model, bool of_numbers, bool slopes) {
  const auto is_labelled = [&](int j) {
    return contains(labelled_, j) && regression.sample.features[j].number == of_numbers;
  };
  const auto offer = [&](int column, const Product& parent) {
    Terms rest;
    for (const TermPtr& term : model.terms) {
      const bool covered = columns_of(term->product) == columns_of(times(parent, {column_factor(column)}));
      if (term->origin.required >= 0 || !(covered || term->key == key_of(parent))) rest.push_back(term);
    }
    const MaybeModel others = fit_model(regression, rest);
    const TermPtr term = others ? fit_lookup(regression, *others, column, parent) : nullptr;
    rest.push_back(term);
    if (const MaybeModel whole = fit_model(regression, std::move(rest))) archive.offer(*whole);
  };
  const Indices columns = leading_columns(regression, model, KNOB(nlook, 6), is_labelled);
  for (int column : columns) offer(column, {});
  if (!slopes || !regression.problem.allows("product")) return;
  int offered = 0;
  for (int t : top(Vec(model.weights.cwiseAbs()), 3)) {
    const Term& term = *model.terms[t];
    Product parent = has_lookup(model.terms[t]) ? Product{} : term.product;
    // A factor of indicators is what a slope by level would replace.
    const auto is_of_labels = [&](const Factor& factor) {
      return !regression.sample.features[columns_of({factor})[0]].number;
    };
    if (term.origin.is_given()) continue;
    parent.erase(std::remove_if(parent.begin(), parent.end(), is_of_labels), parent.end());
    for (int column : columns) {
      if (!parent.empty() && !regression.sample.features[column].number && ++offered <= 6) offer(column, parent);
    }
  }
}

void Grower::expand(const Model& model, Vocabulary vocabulary, bool first, int keep) {
  const Indices leading = leading_columns(regression, model, 128, [](int) { return true; });
  Atoms atoms;
  Terms parents;
  for (int rank = 0; rank < count(leading); ++rank) {
    const int column = leading[rank];
    dictionary.append(column, rank < kRichColumns ? vocabulary : rank < 2 * kRichColumns ? kPlain : kLinear, atoms);
    if (rank >= 2 * kRichColumns) continue;
    for (const TermPtr& term : plain_[column]) archive.add_candidate(term);
    if (first && rank < kRichColumns && count(plain_[column]) <= 3) {
      parents.insert(parents.end(), plain_[column].begin(), plain_[column].end());
    }
  }
  for (const TermPtr& term : extra_) archive.add_candidate(term);
  for (Product& product : propose_products(regression, model, atoms, parents, keep, multiplies)) {
    archive.add_candidate(make_term(regression, normalised(std::move(product))));
  }
  if (vocabulary >= kDeep && regression.problem.takes("nestings")) {
    run_trials(propose_nestings(regression, model, atoms, keep / 25));
  }
}

void Grower::run_trials(const std::vector<Trial>& trials) {
  for (const Trial& trial : trials) {
    if (is_spent()) return;
    if (MaybeModel model = fit_model(regression, trial.terms)) {
      const Model fitted = tuned(regression, std::move(*model), 10, trial.changed);
      archive.offer(fitted);
      if (score_of(regression, fitted) < archive.best_score() + 0.1 * regression.evidence_at(fitted.rss))
        settle(fitted);
    }
  }
}

void Grower::settle(const Model& model) {
  const auto is_tunable = [](const TermPtr& term) { return term->constants > 0 || has_lookup(term); };
  if (std::none_of(model.terms.begin(), model.terms.end(), is_tunable)) return;
  if (!settled_.insert(key_of(model.terms)).second) return;
  const Model fitted = tuned(regression, with_fresh_lookups(regression, model), model.rss < 1e-3 ? 25 : 6);
  const Model simple = simplified(regression, fitted);
  settled_.insert(key_of(simple.terms));
  archive.offer(simple);
}

void Grower::try_form(const Form& form) {
  if (best().is_exact() && count(form) > best().size()) return;
  Terms terms;
  for (const Product& product : form) {
    if (TermPtr term = make_term(regression, normalised(product))) terms.push_back(std::move(term));
  }
  try_terms(terms);
}

void Grower::try_terms(const Terms& given) {
  monitor.check();
  Terms terms = archive.required();
  for (const TermPtr& term : given) {
    const auto is_same = [&](const TermPtr& other) {
      return other->key == term->key || (term->origin.required >= 0 && other->origin.required == term->origin.required);
    };
    const auto same = std::find_if(terms.begin(), terms.end(), is_same);
    if (same == terms.end()) {
      terms.push_back(term);
    } else if (term->origin.required >= 0) {
      *same = term;
    }
  }
  if (const MaybeModel model = fit_model(regression, std::move(terms))) {
    archive.offer(*model);
    settle(*model);
  }
}

// Where many plain columns matter, other terms need room beside them.
void Grower::make_room(const Model& model) {
  int wanted = 10;
  for (const TermPtr& term : model.terms) wanted += is_plain(regression.sample, term->product);
  archive.longest = std::max(archive.longest, std::min(wanted, archive.limit));
}

void Grower::run_rounds(Vocabulary vocabulary, int rounds, int most) {
  const int fixed = count(archive.required());
  std::unordered_set<std::uint64_t> expanded;
  int free_rounds = vocabulary == kPlain ? kFreeRounds : 0;
  for (int round = 0, idle = 0; round < rounds && idle < 2; ++round) {
    const bool wants_more = !archive.at(least_terms()) && least_terms() > fixed && !monitor.out_of_time();
    if ((best().is_exact() || is_spent()) && !wants_more) break;
    make_room(best());
    const int longest = std::min(most, archive.longest);
    const double before = archive.best_score(), work = regression.work.spent(), error = best().rss;
    const int size = best().size();
    // Growth works from a model a little longer than pays, and from the shortest, where a law shows most plainly.
    int working = std::max(fixed, std::min(longest, std::max(archive.best(0.6).size(), least_terms())));
    while (!archive.at(working)) --working;
    bool fresh = false;
    const bool seeks_law = best().rss < KNOB(short, 0.1) && !regression.objective.function().is_of_chance();
    for (int length : {working, fixed + 1, fixed + 2}) {
      if (length != working && !seeks_law && !(round == 0 && length == fixed + 1)) continue;
      if (length > working + 1 || !archive.at(length) || !expanded.insert(key_of(archive.at(length)->terms)).second)
        continue;
      expand(Model(*archive.at(length)), vocabulary, round == 0 && !fresh, fresh ? 25 : kProposals);
      fresh = true;
    }
    if (!fresh && round > 0) break;
    if (!labelled_.empty() && round < (vocabulary == kPlain ? 2 : vocabulary == kDeep ? 1 : 0)) {
      propose_lookups(Model(*archive.at(working)), vocabulary == kDeep, multiplies && vocabulary == kPlain);
    }

    const std::vector<Model> found =
        archive.search(std::min(longest, std::max(working + 4 + working / 3, least_terms())));
    std::vector<double> merits;
    for (const Model& model : found) merits.push_back(-score_of(regression, model.rss, 0.6 * model.cost));
    for (int m : top(merits, 1)) settle(found[m]);
    for (const Model& model : found) {
      if (model.size() <= fixed + 2 && seeks_law) settle(model);
    }
    settle(Model(best()));
    // A round that cuts the error of a long form by much is free, up to a point.
    if (std::max(size, best().size()) > kLawTerms && best().rss < 0.9 * error && free_rounds-- > 0) {
      limit_ += regression.work.spent() - work;
      ++rounds;
    }
    const bool gained = archive.best_score() < before - std::max(2.0, 0.005 * regression.evidence);
    idle = gained ? 0 : idle + 1 + (round > 0 && !regression.suggests_law(best().rss));
  }
}

}  // namespace termwise
