#include "laws/shortlist.hpp"

#include "laws/fitting.hpp"
#include "laws/snapping.hpp"
#include "laws/wording.hpp"
#include "model/tuning.hpp"

namespace termwise::laws {
namespace {

// Where a column counts from an origin that was only a guess, tuning may move it.
void free_origins(const SearchSample& sample, Product& product) {
  for (Factor& factor : product) {
    for (Addend& addend : factor.addends) free_origins(sample, addend.product);
    if (factor.column < 0 || sample.unshifted(factor.column) == factor.column) continue;
    const bool is_free = factor.free_power;
    factor = shifted(factor.column, 0, factor.power);
    factor.free_power = is_free;
  }
}

}  // namespace

Shortlist::Weighting::Weighting(const Subject& subject, const Objective& objective, int rows)
    : with_intercept(objective.is_linear_enough() || !subject.regression->noise.size()
                         ? std::make_shared<Regression>(subject.sample(), objective)
                         : subject.regression),
      view(subject, iota(rows), with_intercept->weights) {
  const Arr own = subject.sample().targets.weights.head(rows);
  log_unit = -(own * (view.sqrt_weights.head(rows).square() / own).max(kTiny * kTiny).log()).sum() / own.sum();
}

Shortlist::Shortlist(const Subject& subject, const std::vector<Objective>& objectives, int most_rows)
    : subject_(subject) {
  const SearchSample& sample = subject.sample();
  const int rows = std::min(sample.size(), most_rows);
  for (const Objective& objective : objectives) {
    auto weighting = std::make_unique<Weighting>(subject, objective, rows);
    // Sizes that span the whole range of numbers leave no weights to speak of.
    const Arr sqrt_weights = weighting->view.sqrt_weights.head(rows);
    const bool is_sound =
        std::isfinite(weighting->log_unit) && std::sqrt(kTiny) * sqrt_weights.maxCoeff() < sqrt_weights.minCoeff();
    if (weightings_.empty() || is_sound) weightings_.push_back(std::move(weighting));
  }
  effective_rows_ = subject.regression->sample_size * rows / sample.size() / readability_of(*subject.regression, 0);
}

void Shortlist::choose_loss(const Formula& formula) {
  const int before = chosen_;
  double least = kInfinity;
  for (int w = 0; w < count(weightings_) && count(weightings_) > 1; ++w) {
    const View& view = weightings_[w]->view;
    Workspace space{view, effective_rows_};
    const double error = fitted(space, formula, 2 * kRoughSteps).error;
    work_.add(space.work.spent());
    // The first loss is the plainer. An exact law leaves it only to keep right values far smaller than the rest.
    const double handicap = error < view.exact_error ? kConstantCost : (kConstantCost + kNodeCost) / effective_rows_;
    const double loss = std::log(std::max(error, kRoundingError)) + weightings_[w]->log_unit + (w > 0) * handicap;
    if (loss < least) std::tie(least, chosen_) = std::pair(loss, w);
  }
  if (chosen_ == before) return;
  const std::vector<Formula> earlier = favourites();
  entries_.clear();
  seen_.clear();
  for (const Formula& other : earlier) enter(other, Candidate::searched);
}

void Shortlist::enter(Formula formula, Candidate::Kind kind) {
  Workspace space{weightings_[chosen_]->view, effective_rows_};
  const View& view = space.view;
  balance_brackets(view, formula);
  for (Addend& addend : formula.addends) free_origins(subject_.sample(), addend.product);
  tidy(view, formula);
  const Fitted given = fitted(space, formula, 2 * kRoughSteps);
  if (given.error < kInfinity) {
    // A named curve with a constant fixed is another form.
    if (kind == Candidate::named) record(given, kind);
    record(snapped(space, given), Candidate::searched);
    // Weights that a bracket puts side by side may turn out equal.
    const Formula shorter = collected(view, given.formula, -kNodeCost);
    if (structure_of(shorter) != structure_of(given.formula))
      record(snapped(space, fitted(space, shorter, 2 * kRoughSteps)), Candidate::searched);
    // Constants that were snapped on a few rows may differ from their simple values on many.
    if (given.error > view.exact_error && given.error < kNearLawError) {
      const Fitted loose = fitted(space, loosened(view, given.formula, false), 2 * kRoughSteps);
      if (effective_rows_ * std::log(given.error / loose.error) > kConstantCost)
        record(snapped(space, loose), Candidate::searched);
    }
  }
  work_.add(space.work.spent());
}

void Shortlist::record(const Fitted& fitted, Candidate::Kind kind) {
  Weighting& weighting = *weightings_[chosen_];
  const Formula& formula = fitted.formula;
  if (formula.addends.empty() || !(fitted.error < kInfinity) || !has_rows_to_spare(weighting.view, formula)) return;
  const Objective& objective = weighting.with_intercept->objective;
  const Proposal& given = subject_.given;
  const bool has_intercept = formula.free_offset || !objective.is_linear_enough() || !given.terms.empty();
  if (!has_intercept && !weighting.without_intercept)
    weighting.without_intercept = std::make_shared<Regression>(subject_.sample(), objective, Arr(), false);
  const RegressionPtr& regression = has_intercept ? weighting.with_intercept : weighting.without_intercept;

  const double before = regression->work.spent();
  Terms terms;
  for (int t = 0; t < count(given.terms); ++t)
    terms.push_back(make_term(*regression, given.terms[t], given.origins[t]));
  for (const Product& product : worded(weighting.view, formula))
    terms.push_back(make_term(*regression, normalised(product)));
  MaybeModel model = fit_model(*regression, std::move(terms));
  if (model && !given.terms.empty()) model = tuned(*regression, std::move(*model), kFinalSteps);
  if (!model || !obeys_masks(*regression, *model)) return;
  Candidate candidate(regression, std::move(*model), kind);
  work_.add(kWorkPerNanosecond * 2 * (regression->work.spent() - before));
  if (regression->sample_size * std::log(candidate.error) + candidate.cost < 0)
    entries_.push_back({fitted, std::move(candidate)});
}

void Shortlist::add(const std::vector<Formula>& formulas, Candidate::Kind kind) {
  if (formulas.empty()) return;
  if (kind != Candidate::named || entries_.empty()) choose_loss(formulas[0]);
  for (const Formula& formula : formulas) {
    if (contains(seen_, key_of({formula}))) continue;
    seen_.push_back(key_of({formula}));
    enter(formula, kind);
  }
}

std::vector<const Shortlist::Entry*> Shortlist::best(int most) const {
  std::vector<double> merits;
  // A working problem favours what imitates the model at which it was set up, so its likelihood counts for less.
  const double doubt = subject_.regression->dispersion > 0 ? 2 : 1;
  for (const Entry& entry : entries_) merits.push_back(-entry.candidate.fit / doubt - entry.candidate.cost);
  std::vector<const Entry*> result;
  std::vector<std::uint64_t> structures;
  for (int e : top(merits, count(merits))) {
    const std::uint64_t structure = structure_of(entries_[e].fitted.formula);
    if (count(result) == most || contains(structures, structure)) continue;
    structures.push_back(structure);
    result.push_back(&entries_[e]);
  }
  return result;
}

std::vector<Formula> Shortlist::favourites() const {
  std::vector<const Entry*> chosen;
  std::vector<Formula> formulas;
  for (double effective_rows = effective_rows_; effective_rows > 1 && !entries_.empty(); effective_rows /= 2) {
    const Entry* best = &*std::min_element(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) {
      return a.fitted.score(effective_rows) < b.fitted.score(effective_rows);
    });
    if (contains(chosen, best)) continue;
    chosen.push_back(best);
    formulas.push_back(best->fitted.formula);
  }
  return formulas;
}

}  // namespace termwise::laws
