#include "growth/growth.hpp"

#include "growth/relevance.hpp"
#include "growth/rounds.hpp"
#include "model/draft.hpp"

namespace termwise {
namespace {

constexpr int kMostDenseTerms = 16;    // more cannot be read
constexpr double kIdleStrength = 0.5;  // in chi-square
constexpr int kWaveRounds = 3;

// Tries waves until they stop paying. A strong one may have hidden another.
void grow_waves(Grower& grower, double work) {
  constexpr double kStrongWave = 0.3;  // of the logarithm of the error
  const Regression& regression = grower.regression;
  const auto varies = [&](int j) { return regression.sample.features[j].is_continuous(); };
  for (int round = 0; round < kWaveRounds; ++round) {
    const Model start = grower.best();
    const double before = grower.archive.best_score();
    const Indices columns = leading_columns(regression, start, kRichColumns, varies);
    grower.allow(work);
    for (bool afresh : {true, false}) {
      if (grower.best().is_exact() || grower.is_spent()) break;
      grower.run_trials(propose_waves(regression, start, columns, afresh));
    }
    const double gain = (before - grower.archive.best_score()) / regression.effective_rows;
    if (!(gain > 0)) return;
    run_rounds(grower, {kPlain, false, 1});
    if (gain < kStrongWave) return;
  }
}

// A curve with a constant to tune may be standing in for a step.
void try_steps(Grower& grower) {
  const Regression& regression = grower.regression;
  const Model start = grower.best();
  Form curves;
  for (const TermPtr& term : start.terms) curves.push_back(term->constants > 0 ? term->product : Product{});
  for (int column : regression.sample.read_by(curves)) {
    if (const MaybeModel model = with_step(regression, start, column)) grower.archive.offer(*model);
  }
}

// Without the terms for which there is no evidence at all.
Model without_idle_terms(const Regression& regression, Model model) {
  while (model.size() > 1 && term_strengths(regression, model).minCoeff() < kIdleStrength) {
    model = without_term(regression, model, weakest_term(regression, model));
  }
  return model;
}

}  // namespace

Growth::Growth(const SearchSample& sample, const Objective& objective, Monitor& monitor)
    : sample_(sample), monitor_(monitor) {
  start(objective, {});
  longest_linear_ = linear_ = grower_->best();
  if (regression_->target_spread == 0) return;
  const int limit = grower_->archive.limit;
  // A first, short model shows the noise.
  grow_linear(*grower_, std::min(limit, std::max(kRichColumns, count(sample.problem.required))));
  linearise_at(Model(grower_->archive.best(kWorkingParsimony)));
  const int usual = std::min(limit, std::max(kUsualTerms + kUsualTerms / 2, grower_->least_terms()));
  grow_linear(*grower_, usual);
  if (usual < limit && most_promising(1)[0]->size() > kUsualTerms) grow_linear(*grower_, limit);
  linear_ = *most_promising(1)[0];
  longest_linear_ = *grower_->archive.models().back();
}

void Growth::start(const Objective& objective, const Arr& predictor) {
  auto next = std::make_shared<Regression>(sample_, objective, predictor);
  grower_ = std::make_unique<Grower>(*next, monitor_);
  regression_ = std::move(next);
}

void Growth::linearise_at(const Model& model) {
  Draft draft(*regression_, model, shrinkage_of(*regression_, model));
  const bool is_fixed = draft.objective.is_linear_enough();
  const Arr predictor = is_fixed ? predictor_of(*regression_, model.residual) : settle_draft(sample_, draft);
  if (!is_fixed && !draft.objective.mean(sample_.targets, predictor).allFinite()) return;

  std::vector<Terms> earlier;
  for (const Model* kept : grower_->archive.models()) earlier.push_back(kept->terms);
  const int longest = grower_->archive.longest;
  start(draft.objective, predictor);
  grower_->archive.longest = longest;
  std::map<TermPtr, Terms> known;
  const auto refitted = [&](const Terms& terms) {
    Terms again;
    for (const TermPtr& term : terms) {
      const auto [entry, fresh] = known.try_emplace(term);
      if (fresh) entry->second = remade(*regression_, {term});
      again.insert(again.end(), entry->second.begin(), entry->second.end());
    }
    const MaybeModel result = fit_model(*regression_, std::move(again));
    if (result) grower_->archive.offer(*result);
    return result ? *result : grower_->best();
  };
  for (const Terms& terms : earlier) refitted(terms);
  for (Model* kept : {&linear_, &longest_linear_}) *kept = refitted(kept->terms);
}

void Growth::offer(const Form& form) {
  if (regression_->target_spread == 0 || form.empty()) return;
  grower_->try_form(form);
  grower_->shorten_exact();
  Terms terms;
  for (const TermPtr& term : linear_.terms) {
    if (term->origin.required >= 0 || !sample_.features[columns_of(term->product)[0]].number) terms.push_back(term);
  }
  if (count(terms) == count(sample_.problem.required)) return;
  for (const Product& product : form) terms.push_back(make_term(*regression_, normalised(product)));
  const MaybeModel model = fit_model(*regression_, std::move(terms));
  if (!model || !regression_->suggests_law(model->rss)) return;
  grower_->archive.offer(*model);
  grower_->settle(*model);
}

void Growth::approach(const Form& form) {
  for (int step = 0; step < 2 && regression_->target_spread > 0; ++step) {
    const MaybeModel model = fit_products(*regression_, form);
    if (!model || score_of(*regression_, *model) > grower_->archive.best_score() - kThreeErrors) return;
    linearise_at(*model);
  }
}

void Growth::run(Stage stage, double work) {
  constexpr int kProductRounds = 8;
  const Problem& problem = sample_.problem;
  Grower& grower = *grower_;
  grower.allow(stage == Stage::shapes ? work / 2 : work);
  if (grower.best().is_exact() && grower.best().size() >= grower.least_terms()) return grower.shorten_exact();
  if (stage == Stage::curves && problem.takes("curves")) {
    run_rounds(grower, {kPlain, false, 2});
    if (problem.allows("hinge") && problem.takes("steps")) try_steps(grower);
  } else if (stage == Stage::waves && problem.allows("sin") && problem.takes("waves")) {
    grow_waves(grower, work);
  } else if (stage == Stage::products) {
    run_rounds(grower, {kPlain, true, kProductRounds});
  } else if (stage == Stage::shapes && problem.takes("shapes")) {
    run_rounds(grower, {kDeep, true, kProductRounds / 2});
  }
  grower.shorten_exact();
}

void Growth::grow(Stage stage) {
  constexpr double kWorkPerRow = 2500, kOverheadRows = 400;  // more finds no better terms
  // Of the logarithm of the error: a larger gain leaves the linearisation from which it was found.
  constexpr double kLargeGain = 0.05;
  if (regression_->target_spread == 0) return;
  for (int pass = 1; pass <= 2; ++pass) {
    const double before = grower_->archive.best_score();
    run(stage, kWorkPerRow * (regression_->length() + kOverheadRows) / pass);
    const double gain = before - grower_->archive.best_score();
    if (regression_->objective.is_linear_enough() || !(gain > 0) || grower_->best().is_exact()) return;
    linearise_at(Model(*most_promising(1)[0]));
    if (gain < kLargeGain * regression_->effective_rows) return;
  }
}

std::vector<const Model*> Growth::most_promising(int most) const {
  const Archive& archive = grower_->archive;
  std::vector<const Model*> models = archive.models();
  const std::optional<int> wanted = sample_.problem.options.terms;
  while (count(models) > 1 && models.back()->size() > wanted.value_or(archive.limit)) models.pop_back();
  if (wanted) return {models.back()};
  // The archive's errors leave out the inner constants, each of which would add about 2.
  std::vector<double> merits;
  for (const Model* model : models) {
    const double error = std::max(archive.error_at(model->size()), kExactError);
    merits.push_back(-regression_->effective_rows * std::log(error) -
                     model_cost(*regression_, *model, std::min(error, 1.0)) - 2 * model->constants());
  }
  return pick(models, top(merits, most));
}

Candidates Growth::candidates(int most) const {
  Candidates result;
  for (const Model* model : most_promising(most)) result.emplace_back(regression_, *model);
  return result;
}

Candidate Growth::linear() const { return {regression_, linear_}; }

Candidates Growth::dense(bool with_logarithms) const {
  const Problem& problem = sample_.problem;
  const int read = count(sample_.read_by(products_of(longest_linear_.terms)));
  // The masks may keep some columns out.
  if (!problem.takes("dense") || problem.options.terms || !problem.required.empty() || 2 * read < sample_.width() ||
      read < 2 || longest_linear_.size() > 2 * kMostDenseTerms || regression_->suggests_law(linear_.rss)) {
    return {};
  }
  // A lookup's values are shrunken already, and it must pay for them.
  Terms terms;
  const Vec strengths = term_strengths(*regression_, longest_linear_);
  for (int t = 0; t < longest_linear_.size(); ++t) {
    if (strengths[t] >= longest_linear_.terms[t]->origin.levels_cost) terms.push_back(longest_linear_.terms[t]);
  }
  const Terms plain = terms;
  for (TermPtr& term : terms) {
    const TermPtr tame =
        with_logarithms && is_bare(term->product) ? grower_->logarithms[term->product[0].column] : nullptr;
    if (tame) term = tame;
  }
  const MaybeModel model = fit_model(*regression_, terms);
  if (!model || terms.empty() || !grower_->archive.admits(*model) || (with_logarithms && terms == plain)) return {};
  // It is scored whole, since leaving out its idle terms is a search too.
  const Candidate whole(regression_, *model, Candidate::dense);
  Candidate result(regression_, without_idle_terms(*regression_, *model), Candidate::dense);
  if (result.model.size() > kMostDenseTerms) return {};
  result.fit = whole.fit;
  result.squared_error = whole.squared_error;
  return {result};
}

}  // namespace termwise
