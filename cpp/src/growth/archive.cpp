#include "growth/archive.hpp"

#include <map>

#include "growth/rewriting.hpp"
#include "subsets/search.hpp"

namespace termwise {

std::uint64_t key_of(const Terms& terms) {
  std::uint64_t key = 0;
  for (const TermPtr& term : terms) key += scramble(term->key);
  return key;
}

Archive::Archive(const Frame& frame, Monitor& monitor)
    : longest(frame.options.max_terms), frame_(frame), monitor_(monitor) {
  // Within a fold, a required term may be constant or depend on the others.
  for (int j = 0; j < frame.columns.size(); ++j) {
    if (!frame.info(j).required) continue;
    required_.push_back(make_term(frame, {column_factor(j)}));
    if (!fit_model(frame, required_)) required_.pop_back();
  }
  const Model root = *fit_model(frame, required_);
  entries_.resize(root.size() + 1);
  entries_.back() = {root, score_of(frame, leave_one_out_error(frame, root), root.cost)};
}

bool Archive::is_required(const TermPtr& term) const {
  return std::any_of(required_.begin(), required_.end(), [&](const TermPtr& other) { return other->key == term->key; });
}

// An exact fit may hold collinear terms, as a polynomial does.
std::optional<std::pair<int, int>> Archive::clash(const Model& model) const {
  for (int t = 0; t < model.size(); ++t) {
    for (int u = 0; u < t; ++u) {
      const bool same_group = model.terms[t]->group != 0 && model.terms[t]->group == model.terms[u]->group;
      const bool alike = std::abs(model.gram(t, u)) > SelectorOptions{}.max_correlation && !model.is_exact();
      if ((same_group || alike) && !(is_required(model.terms[t]) && is_required(model.terms[u])))
        return std::pair(u, t);
    }
  }
  return {};
}

bool Archive::obeys_masks(const Model& model) const {
  int required = 0;
  for (const TermPtr& term : model.terms) {
    if (!term->allowed) return false;
    required += is_required(term);
  }
  return required == count(required_) && !clash(model);
}

void Archive::add_candidate(const TermPtr& term) {
  if (term && term->allowed) candidates_.push_back(term);
}

void Archive::offer(const Model& model) {
  for (const TermPtr& term : model.terms) add_candidate(term);
  if (!offered_.insert(key_of(model.terms)).second) return;
  if (const auto pair = clash(model); pair && model.rss < kLawError && score_of(frame_, model) < best_score()) {
    if (const MaybeModel single = joined(frame_, model, pair->first, pair->second)) offer(*single);
  }
  if (!obeys_masks(model)) return;
  if (const MaybeModel plain = opened(frame_, model); plain && plain->size() <= longest && obeys_masks(*plain))
    return offer(*plain);
  // An exact fit says nothing unless there are rows to spare.
  int constants = model.size() + 1;
  for (const TermPtr& term : model.terms) constants += term->constants;
  if (2 * constants > count(frame_.rows) + 1 && model.size() > frame_.options.min_terms) return;
  if (count(entries_) <= model.size()) entries_.resize(model.size() + 1);
  std::optional<Entry>& entry = entries_[model.size()];
  if (entry && score_of(frame_, model) >= entry->score) return;  // leaving rows out only raises the error
  const double score = score_of(frame_, leave_one_out_error(frame_, model), model.cost);
  if (!entry || score < entry->score - 1e-6) entry = {model, score};
}

std::vector<Model> Archive::search(int most, double max_correlation) {
  Terms pool;
  std::unordered_set<std::uint64_t> keys;
  const auto add = [&](const Terms& terms) {
    for (const TermPtr& term : terms) {
      if (keys.insert(term->key).second) pool.push_back(term);
    }
  };
  add(required_);
  for (int length = 0; length <= most; ++length) {
    if (at(length)) add(at(length)->terms);
  }
  add(candidates_);
  candidates_.clear();
  if (pool.empty() || most <= count(required_)) return {};

  SearchOptions options;
  options.max_terms = most, options.beam_width = 2, options.required = iota(count(required_));
  std::map<std::uint64_t, int> ids{{0, -1}};
  Indices groups;
  const double evidence = frame_.evidence_at(best().rss);
  frame_.effort += count(pool) * most * (0.12 * frame_.length() + 10 * most);
  for (const TermPtr& term : pool) {
    groups.push_back(ids.emplace(term->group, count(ids)).first->second);
    options.costs.push_back(std::min(term->cost / evidence, 10.0));
  }
  const Design design(units_of(pool), frame_.target);
  const Gram gram(design, iota(count(pool)), groups, {0, max_correlation});
  std::vector<Model> fresh;
  for (const Subset& subset : termwise::search(gram, options, monitor_).best) {
    Terms terms = pick(pool, subset.indices);
    if (offered_.count(key_of(terms))) continue;
    if (MaybeModel model = fit_model(frame_, std::move(terms))) offer(*model), fresh.push_back(std::move(*model));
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

Ladder Archive::ladder(int most) const {
  Ladder result;
  const Model* last = at(count(required_));
  for (int length = 0; length <= std::max(count(required_), std::min(most, count(entries_) - 1)); ++length) {
    if (at(length)) last = at(length);
    result.forms.push_back(last->terms);
    result.exact = last->is_exact();
    if (result.exact && length >= std::max(frame_.options.min_terms, count(required_))) break;
  }
  return result;
}

}  // namespace termwise
