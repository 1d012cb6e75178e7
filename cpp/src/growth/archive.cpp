#include "growth/archive.hpp"

#include <map>

#include "model/held_out.hpp"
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

int most_terms(const Problem& problem, int otherwise) {
  return std::max(problem.options.terms.value_or(problem.options.max_terms.value_or(otherwise)),
                  count(problem.required));
}

bool is_required(const TermPtr& term) { return term->origin.required >= 0; }

bool is_signed(const TermPtr& term) { return term->sign != 0; }

}  // namespace

Archive::Archive(const Regression& regression, Monitor& monitor)
    : limit(most_terms(regression.problem, regression.problem.extra.size() > std::size_t(regression.problem.width)
                                               ? kUsualTerms
                                               : kMostTerms)),
      longest(most_terms(regression.problem, kUsualTerms)),
      regression_(regression),
      monitor_(monitor) {
  const Terms terms = required_terms(regression);
  for (const TermPtr& term : terms) {
    require(term->allowed,
            "an included term is undefined within the domain, or rises and falls with a column that must be monotone");
  }
  const Model root = tuned(regression, *fit_model(regression, terms), kFinalSteps);
  required_ = root.size();
  entries_.resize(root.size() + 1);
  const double error = held_out_error(regression, root);
  entries_.back() = {root, error, score_of(regression, root, error)};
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

bool Archive::admits(const Model& model) const {
  return std::count_if(model.terms.begin(), model.terms.end(), is_required) == required_ &&
         obeys_masks(regression_, model);
}

void Archive::add_candidate(const TermPtr& term) {
  if (term && term->allowed && !is_required(term)) candidates_.push_back(term);
}

void Archive::offer(const Model& model) {
  for (const TermPtr& term : model.terms) add_candidate(term);
  if (!offered_.insert(key_of(model.terms)).second) return;
  if (const auto pair = clash_in(regression_, model);
      pair && model.rss < kLawError && score_of(regression_, model) < best_score()) {
    if (const MaybeModel single = joined(regression_, model, pair->first, pair->second)) offer(*single);
  }
  if (!admits(model)) {
    if (std::none_of(model.terms.begin(), model.terms.end(), is_signed)) return;
    if (const MaybeModel rest = with_right_signs(model); rest && rest->size() < model.size()) offer(*rest);
    return;
  }
  if (const MaybeModel plain = opened(regression_, model); plain && plain->size() <= longest && admits(*plain))
    return offer(*plain);
  // Large weights that cancel hold only while new rows keep the terms as alike as these do.
  constexpr double kCancelling = 20;  // the sum of the squares of standardised weights
  const std::optional<int> wanted = regression_.problem.options.terms;
  if (!model.is_exact() && required_ == 0 && !wanted && model.weights.squaredNorm() > kCancelling + model.size())
    return;
  if (!has_rows_to_spare(regression_.sample.size(), model.size() + model.constants() + 1) &&
      model.size() > wanted.value_or(0))
    return;
  if (count(entries_) <= model.size()) entries_.resize(model.size() + 1);
  std::optional<Entry>& entry = entries_[model.size()];
  // Leaving rows out only raises the error.
  if (entry && score_of(regression_, model) >= entry->score) return;
  const double error = held_out_error(regression_, model), score = score_of(regression_, model, error);
  // Rounding must not decide.
  if (!entry || score < entry->score - kLeastGain) entry = {model, error, score};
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
  options.beam_width = 1;
  options.required = iota(required_);
  std::map<std::uint64_t, int> ids{{0, -1}};
  Indices groups;
  const double error = best().rss;
  regression_.work.add(count(pool) * most * (0.12 * regression_.length() + 10 * most));
  for (const TermPtr& term : pool) {
    groups.push_back(ids.emplace(term->group, count(ids)).first->second);
    options.signs.push_back(term->sign);
    // The search takes the exponential of these, and no term gains more than all the error.
    options.costs.push_back(
        std::min(guide_cost(regression_, *term, error) / regression_.effective_rows, -std::log(kPreciseError)));
  }
  if (std::none_of(pool.begin(), pool.end(), is_signed)) options.signs.clear();
  const Design design(units_of(pool), regression_.target);
  const Gram gram(design, iota(count(pool)), groups, {0, allow_collinear ? 1 : most_correlation(regression_)});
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

const Model& Archive::best(double parsimony, int reach) const {
  const Entry* winner = nullptr;
  const auto score = [&](const Entry& entry) {
    return parsimony == 1 ? entry.score : score_of(regression_, entry.model, entry.error, parsimony);
  };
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
