#include "growth/archive.hpp"

#include <map>

#include "model/rewriting.hpp"
#include "model/rules.hpp"
#include "model/tuning.hpp"
#include "runtime/checks.hpp"
#include "subsets/search.hpp"

namespace termwise {

std::uint64_t key_of(const Terms& terms) {
  std::uint64_t key = 0;
  for (const TermPtr& term : terms) key += scramble(term->key);
  return key;
}

namespace {

constexpr double kMostCorrelationAtOrigin = 0.999;
constexpr double kLeastAdvance = 1e-6;  // in chi-square; less is rounding, which must not decide
constexpr double kHighestCost = 10;     // for each unit of evidence, whose exponential the subset search takes
constexpr double kSearchWorkPerRow = 0.12, kSearchWorkPerTerm = 10;

int most_terms(const Problem& problem, int otherwise) {
  return std::max(problem.options.terms.value_or(problem.options.max_terms.value_or(otherwise)),
                  count(problem.required));
}

bool is_required(const TermPtr& term) { return term->origin.required >= 0; }

bool is_signed(const TermPtr& term) { return term->sign != 0; }

// Without an intercept, all positive terms look alike.
double max_correlation(const Problem& problem) {
  return problem.options.intercept ? SelectorOptions{}.max_correlation : kMostCorrelationAtOrigin;
}

}  // namespace

Archive::Archive(const Regression& regression, Monitor& monitor)
    : limit(most_terms(regression.problem, regression.problem.extra.size() > regression.problem.leaves.size()
                                               ? kPolicy.growth.usual_terms
                                               : kPolicy.growth.most_terms)),
      longest(most_terms(regression.problem, kPolicy.growth.usual_terms)),
      regression_(regression),
      monitor_(monitor) {
  // Within a fold, a required term may be constant or depend on the others.
  Terms terms;
  for (int r = 0; r < count(regression.problem.required); ++r) {
    Origin origin;
    origin.required = r;
    terms.push_back(make_term(regression, regression.problem.required[r], origin));
    require(!terms.back() || terms.back()->allowed,
            "an included term is undefined within the domain, or rises and falls with a column that must be monotone");
    if (!fit_model(regression, terms)) terms.pop_back();
  }
  const Model root = tuned(regression, *fit_model(regression, terms), kPolicy.growth.final_steps);
  required_ = root.size();
  entries_.resize(root.size() + 1);
  entries_.back() = {root, score_of(regression, leave_one_out_error(regression, root), root.cost)};
}

Terms Archive::required() const {
  Terms terms;
  std::copy_if(best().terms.begin(), best().terms.end(), std::back_inserter(terms), is_required);
  return terms;
}

MaybeModel Archive::with_right_signs(Model model) const {
  for (int t = model.size() - 1; t >= 0; --t) {
    if (model.terms[t]->sign * model.weights[t] >= 0) continue;
    if (is_required(model.terms[t])) return {};
    model.terms.erase(model.terms.begin() + t);
    const MaybeModel rest = fit_model(regression_, model.terms);
    return rest ? with_right_signs(*rest) : rest;
  }
  return model;
}

// An exact fit or a law may hold collinear terms, as a polynomial does.
std::optional<std::pair<int, int>> Archive::clash(const Model& model) const {
  const bool may_be_collinear = model.is_exact() || (regression_.aim == Aim::law && regression_.shows_law(model.rss) &&
                                                     model.weights.norm() < kPolicy.most_law_weight);
  for (int t = 0; t < model.size(); ++t) {
    for (int u = 0; u < t; ++u) {
      const bool same_group = model.terms[t]->group != 0 && model.terms[t]->group == model.terms[u]->group;
      const bool alike = std::abs(model.gram(t, u)) > max_correlation(regression_.problem) && !may_be_collinear;
      if ((same_group || alike) && !(is_required(model.terms[t]) && is_required(model.terms[u])))
        return std::pair(u, t);
    }
  }
  return {};
}

bool Archive::obeys_masks(const Model& model) const {
  int required = 0;
  for (int t = 0; t < model.size(); ++t) {
    const TermPtr& term = model.terms[t];
    if (!term->allowed || term->sign * model.weights[t] < 0) return false;
    required += is_required(term);
  }
  return required == required_ && !clash(model);
}

void Archive::add_candidate(const TermPtr& term) {
  if (term && term->allowed && !is_required(term)) candidates_.push_back(term);
}

void Archive::offer(const Model& model) {
  for (const TermPtr& term : model.terms) add_candidate(term);
  if (!offered_.insert(key_of(model.terms)).second) return;
  if (const auto pair = clash(model);
      pair && model.rss < kPolicy.law_error && score_of(regression_, model) < best_score()) {
    if (const MaybeModel single = joined(regression_, model, pair->first, pair->second)) offer(*single);
  }
  if (!obeys_masks(model)) {
    if (std::none_of(model.terms.begin(), model.terms.end(), is_signed)) return;
    if (const MaybeModel rest = with_right_signs(model); rest && rest->size() < model.size()) offer(*rest);
    return;
  }
  if (const MaybeModel plain = opened(regression_, model); plain && plain->size() <= longest && obeys_masks(*plain))
    return offer(*plain);
  // Large weights that cancel hold only while new rows keep the terms as alike as these do.
  if (regression_.aim == Aim::approximation && !model.is_exact() && required_ == 0 &&
      !regression_.problem.options.terms &&
      model.weights.squaredNorm() > kPolicy.terms.cancelling_weights + model.size())
    return;
  int constants = model.size() + 1;
  for (const TermPtr& term : model.terms) constants += term->constants;
  // A law was judged on its own rows, which in a fold may have been more.
  const bool is_one_law =
      regression_.aim == Aim::law && model.size() == 1 && constants < std::max(regression_.sample.size(), 3);
  if (!is_one_law && !has_rows_to_spare(regression_.sample.size(), constants) &&
      model.size() > regression_.problem.options.terms.value_or(0))
    return;
  if (count(entries_) <= model.size()) entries_.resize(model.size() + 1);
  std::optional<Entry>& entry = entries_[model.size()];
  // Leaving rows out only raises the error.
  if (entry && regression_.groups.empty() && score_of(regression_, model) >= entry->score) return;
  const double score = score_of(regression_, leave_one_out_error(regression_, model), model.cost);
  if (!entry || score < entry->score - kLeastAdvance) entry = {model, score};
}

std::vector<Model> Archive::search(int most, bool allow_collinear) {
  Terms pool;
  std::unordered_set<std::uint64_t> keys;
  const auto add = [&](const Terms& terms) {
    for (const TermPtr& term : terms) {
      if ((!is_required(term) || count(pool) < required_) && keys.insert(term->key).second) pool.push_back(term);
    }
  };
  add(required());
  for (int length = 0; length <= most; ++length) {
    if (at(length)) add(at(length)->terms);
  }
  add(candidates_);
  candidates_.clear();
  if (pool.empty() || most <= required_) return {};

  SearchOptions options;
  options.max_terms = most;
  options.beam_width = kPolicy.growth.subset_beam;
  options.required = iota(required_);
  std::map<std::uint64_t, int> ids{{0, -1}};
  Indices groups;
  const double evidence = regression_.evidence_at(best().rss);
  regression_.work.add(count(pool) * most * (kSearchWorkPerRow * regression_.length() + kSearchWorkPerTerm * most));
  for (const TermPtr& term : pool) {
    groups.push_back(ids.emplace(term->group, count(ids)).first->second);
    options.signs.push_back(term->sign);
    options.costs.push_back(std::min(term->cost / evidence, kHighestCost));
  }
  if (std::none_of(pool.begin(), pool.end(), is_signed)) options.signs.clear();
  const Design design(units_of(pool), regression_.target);
  const Gram gram(design, iota(count(pool)), groups, {0, allow_collinear ? 1 : max_correlation(regression_.problem)});
  Monitor quiet(&monitor_);  // the search would report its own progress
  std::vector<Model> fresh;
  for (const Subset& subset : termwise::search(gram, options, quiet).best) {
    Terms terms = pick(pool, subset.indices);
    if (offered_.count(key_of(terms))) continue;
    if (MaybeModel model = fit_model(regression_, std::move(terms))) {
      offer(*model);
      fresh.push_back(std::move(*model));
    }
  }
  return fresh;
}

const Model* Archive::at(int length) const {
  return length < count(entries_) && entries_[length] ? &entries_[length]->model : nullptr;
}

const Model& Archive::best(double thrift, int reach) const {
  const Entry* winner = nullptr;
  const auto score = [&](const Entry& entry) { return entry.score + (thrift - 1) * entry.model.cost; };
  for (int length = 0; length < count(entries_); ++length) {
    if (winner && length > std::max(longest, reach)) break;
    if (entries_[length] && (!winner || score(*entries_[length]) < score(*winner))) winner = &*entries_[length];
  }
  return winner->model;
}

std::vector<const Model*> Archive::models() const {
  std::vector<const Model*> result;
  for (const std::optional<Entry>& entry : entries_) {
    if (entry) result.push_back(&entry->model);
  }
  return result;
}

}  // namespace termwise
