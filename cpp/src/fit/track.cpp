#include "fit/track.hpp"

#include "fit/choice.hpp"
#include "fit/draft.hpp"
#include "growth/rounds.hpp"

namespace termwise {

Track::Track(const SearchSample& sample, const Objective& objective, Aim aim, Monitor& monitor)
    : sample_(sample), aim_(aim), monitor_(monitor) {
  start(objective, {});
  linear_ = grower_->best();
  if (regression_->target_spread == 0) return;
  const Policy::Growth& growth = kPolicy.growth;
  const int limit = grower_->archive.limit;
  if (aim == Aim::approximation) {
    grow_linear(*grower_, std::min(limit, std::max(growth.pilot_terms, count(sample.problem.required))));
    linearise_at(Model(grower_->archive.best(growth.linear_thrift)));
  }
  const int usual = std::min(limit, std::max(growth.usual_linear_terms, grower_->least_terms()));
  grow_linear(*grower_, usual);
  if (usual < limit && choose_model(*grower_).size() > growth.crowded_share * usual) grow_linear(*grower_, limit);
  linear_ = choose_model(*grower_);
  const Model& longest = *grower_->archive.models().back();
  if (count(columns_in(products_of(longest.terms))) >= kPolicy.choice.dense_share * sample.columns.size())
    dense_ = longest;
}

void Track::start(const Objective& objective, const Arr& predictor) {
  auto next = std::make_unique<Regression>(sample_, objective, aim_, work_, predictor);
  grower_ = std::make_unique<Grower>(*next, monitor_);
  regression_ = std::move(next);
}

void Track::linearise_at(const Model& model) {
  Draft draft(*regression_, model, shrinkage_of(*regression_, model));
  const Arr predictor =
      draft.objective.is_linear_enough() ? predictor_of(*regression_, model) : settle_draft(sample_, draft);
  if (!draft.objective.is_linear_enough() && !draft.objective.mean(sample_.targets, predictor).allFinite()) return;

  std::vector<Terms> earlier;
  for (const Model* kept : grower_->archive.models()) earlier.push_back(kept->terms);
  earlier.push_back(dense_ ? dense_->terms : Terms{});
  earlier.push_back(linear_.terms);
  const int longest = grower_->archive.longest;
  start(draft.objective, predictor);
  grower_->archive.longest = longest;
  std::map<const Term*, Terms> known;
  for (const Terms& terms : earlier) {
    Terms again;
    for (const TermPtr& term : terms) {
      const auto [entry, fresh] = known.try_emplace(term.get());
      if (fresh) entry->second = remade(*regression_, {term});
      again.insert(again.end(), entry->second.begin(), entry->second.end());
    }
    const MaybeModel remodelled = fit_model(*regression_, std::move(again));
    if (remodelled) grower_->archive.offer(*remodelled);
    if (dense_ && &terms == &earlier.back() - 1) dense_ = remodelled;
    if (&terms == &earlier.back()) linear_ = remodelled.value_or(grower_->best());
  }
}

void Track::offer(const Form& form) {
  if (regression_->target_spread == 0 || form.empty()) return;
  grower_->try_form(form);
  grower_->shorten_exact();
  // The user's own terms, once tuned, may leave some of a form's terms idle.
  if (!sample_.problem.required.empty()) grower_->archive.search(grower_->best().size());
  if (aim_ == Aim::approximation) offer_beside_labels(form);
}

void Track::offer_beside_labels(const Form& form) {
  Terms terms;
  for (const TermPtr& term : linear_.terms) {
    if (term->origin.required >= 0 || !sample_.features[columns_of(term->product)[0]].number) terms.push_back(term);
  }
  if (terms.empty()) return;
  for (const Product& product : form) terms.push_back(make_term(*regression_, normalised(product)));
  const MaybeModel model = fit_model(*regression_, std::move(terms));
  if (!model || !regression_->suggests_law(model->rss)) return;
  grower_->archive.offer(*model);
  grower_->settle(*model);
}

bool Track::lacks_a_column() {
  if (chosen().is_exact()) return false;
  const Form held = products_of(chosen().terms);
  grow_linear(*grower_, std::min(count(held) + kPolicy.growth.further_lengths, grower_->archive.limit));
  grow(Stage::curves, kPolicy.growth.lesser_work);
  const Indices read = columns_in(held), wanted = columns_in(products_of(choose_model(*grower_).terms));
  return !std::includes(read.begin(), read.end(), wanted.begin(), wanted.end());
}

void Track::grow(Stage stage, double share) {
  if (regression_->target_spread == 0) return;
  for (int pass = 0; pass < 2; ++pass) {
    const double before = criterion(*regression_, chosen());
    grow_stage(*grower_, stage, pass == 0 ? share : kPolicy.growth.lesser_work * share);
    const double gain = before - criterion(*regression_, chosen());
    if (regression_->objective.is_linear_enough() || !(gain > 0) || chosen().is_exact()) return;
    linearise_at(Model(chosen()));
    if (gain < kPolicy.growth.second_pass * regression_->evidence) return;
  }
}

Model Track::steadiest(const Model& sparse) const {
  const bool is_rival =
      dense_ && sample_.problem.takes("dense") && grower_->least_terms() == 0 && grower_->archive.obeys_masks(*dense_);
  return is_rival && is_steadier(*regression_, *dense_, sparse) ? without_idle_terms(*regression_, *dense_) : sparse;
}

const Model& Track::chosen() const {
  const Model& grown = choose_model(*grower_);
  const bool is_rival = linear_.size() > 0 && grower_->least_terms() == 0 && grower_->archive.obeys_masks(linear_);
  const Model& best = is_rival && criterion(*regression_, linear_) < criterion(*regression_, grown) ? linear_ : grown;
  const Model* held = held_length_ ? grower_->archive.at(*held_length_ + count(grower_->archive.required())) : nullptr;
  return held && !(best.is_exact() && best.size() < held->size()) ? *held : best;
}

}  // namespace termwise
