#include "growth/grower.hpp"

#include "growth/rewriting.hpp"
#include "growth/tuning.hpp"

namespace termwise {
namespace {

constexpr int kLawRows = 256;
constexpr int kFreeRounds = 6;
constexpr int kUsualLinearTerms = 50;
// So many columns get every factor, as many again the plain ones, and the rest only themselves.
constexpr int kRichColumns = 12;
constexpr int kProposals = 100;  // kept from each expansion

// Bounds a frame's effort.
constexpr double kStageEffortPerRow = 5000;

}  // namespace

Grower::Grower(const Data& data, const Indices& rows, const GrowthOptions& options, Transform transform, Scope scope,
               bool lawful, Monitor& monitor)
    : options_(options),
      monitor_(monitor),
      frame_(data, rows, options, transform, scope == Scope::laws ? kLawRows : options.max_rows),
      dictionary_(frame_, scope),
      archive_(frame_, monitor) {
  frame_.lawful = lawful;
  for (int j = 0; j < frame_.columns.size(); ++j) columns_.push_back(make_term(frame_, {column_factor(j)}));
}

bool Grower::is_lawlike() const { return best().rss < kLawlikeError; }

Ladder Grower::ladder() const { return archive_.ladder(std::max(best().size(), options_.min_terms)); }

Ladder Grower::grow(Vocabulary vocabulary, const std::vector<Form>& seeds, double share) {
  if (frame_.target_spread == 0) return archive_.ladder(0);
  if (vocabulary == kLinear) {
    grow_linear(std::min(options_.max_linear_terms, std::max(kUsualLinearTerms, options_.min_terms)));
    if (linear_->size() > 0.8 * kUsualLinearTerms) grow_linear(options_.max_linear_terms);
    make_room(archive_.best(1, options_.max_linear_terms));
    // Ridge can make weak columns useful, but the best few of a large library only fit noise.
    const auto is_given = [](const ColumnInfo& info) { return info.kind == ColumnInfo::Kind::given; };
    const bool library =
        2 * std::count_if(options_.columns.begin(), options_.columns.end(), is_given) > count(options_.columns);
    return library ? ladder() : archive_.ladder(options_.max_linear_terms);
  }
  const double effort =
      share * kStageEffortPerRow * (frame_.length() + 400) * std::clamp(frame_.length() / 1000.0, 1.0, 1.5);
  allow(effort);
  expanded_.clear();
  for (const Form& form : seeds) try_form(form);
  if (best().is_exact() && best().size() >= options_.min_terms) return shortened();
  allow(effort);
  if (vocabulary == kPlain) {
    if (!frame_.lawful && best().rss > kLawError)
      frame_.noise = linear_->residual.square() / (frame_.weights.max(1e-300) * linear_->rss);
    try_power_laws();
    run_rounds(kPlain, 8);
    try_polynomials();
  } else if (vocabulary == kDeep) {
    allow(effort * 0.5);
    if (linear_) run_trials(propose_nestings(frame_, *linear_, {}, 0));
    try_shapes();
    run_rounds(kDeep, 5);
  } else if (options_.waves) {
    const Model start = best();
    const double before = archive_.best_score();
    seek_waves(start, true);
    seek_waves(start, false);
    if (linear_) seek_waves(*linear_, true), seek_waves(*linear_, false, 0);
    // Where neither a peak nor a law shows, one round settles whether waves matter.
    const auto gain = [&] { return (before - archive_.best_score()) / frame_.evidence; };
    allow(effort);
    run_rounds(kPeriodic, 1);
    if (gain() > 0.05 || is_lawlike()) run_rounds(kPeriodic, 5);
    if (gain() > 0.3 && !is_spent()) {
      seek_waves(Model(best()), false);
      run_rounds(kPeriodic, 2);
    }
  }
  return shortened();
}

// An exact form may have come with idle terms, and with no shorter forms beneath it.
Ladder Grower::shortened() {
  const int longest = std::max(best().size(), options_.min_terms);
  for (double max_correlation : {1.0, 0.95}) {
    if (!best().is_exact() || longest <= 1) break;
    for (const TermPtr& column : columns_) archive_.add_candidate(column);
    archive_.search(longest, max_correlation);
  }
  return ladder();
}

// A step or a peak, once tuned, may stand for all the terms that piece it together.
void Grower::try_shapes() {
  const Model start = best();
  for (int column : leading_columns(start, 3, [&](int j) { return frame_.features[j].number; })) {
    Terms rest;
    double cost = 0;
    for (const TermPtr& term : start.terms) {
      columns_of(term->product) == Indices{column} ? void(cost += term->cost) : rest.push_back(term);
    }
    Atoms atoms;
    dictionary_.append(column, kDeep, atoms);
    std::vector<Trial> trials;
    std::vector<double> merits;
    for (const Atom* atom : atoms) {
      if (atom->cost > cost || (atom->factor.function != Function::tanh && atom->factor.function != Function::exp))
        continue;
      trials.push_back({rest, count(rest)});
      trials.back().terms.push_back(make_term(frame_, {atom->factor}));
      const MaybeModel model = fit_model(frame_, trials.back().terms);
      merits.push_back(model ? -model->rss : -kInfinity);
    }
    run_trials(pick(trials, top(merits, 2)));
  }
}

Terms Grower::polished(const Terms& terms) const {
  const Model given = factored(frame_, *fit_model(frame_, terms));
  const Model fitted = simplified(frame_, tuned(frame_, given, 20));
  const auto merit = [&](const Model& model) {
    return score_of(frame_, leave_one_out_error(frame_, model), model.cost);
  };
  for (const Model* model : {&fitted, &given}) {
    if (model == &fitted && merit(fitted) > merit(given)) continue;
    if (Model result = rounded(frame_, *model); archive_.obeys_masks(result)) return result.terms;
  }
  return rounded(frame_, given, 0.01).terms;
}

void Grower::grow_linear(int longest) {
  for (const TermPtr& column : columns_) archive_.add_candidate(column);
  archive_.search(std::min(longest, std::max(options_.min_terms, count(frame_.rows) / 2)));
  linear_ = archive_.best(0.5, longest);
}

Indices Grower::leading_columns(const Model& model, int most, const std::function<bool(int)>& eligible) const {
  std::vector<double> merits(columns_.size(), -kInfinity);
  const Arr signal = model.residual * frame_.roots;
  const Arr size = model.residual.square() - model.rss * frame_.weights;
  const double size_norm = (size / frame_.roots.max(1e-150)).matrix().squaredNorm() + kExact * kExact;
  int usable = 0;
  for (int j = 0; j < count(columns_); ++j) {
    if (!columns_[j] || !eligible(j) || frame_.info(j).kind == ColumnInfo::Kind::given) continue;
    ++usable;
    // What a cubic in the column explains of the residual, and a line of the residual's size.
    const Arr z = ((frame_.columns[j] - columns_[j]->mean) / columns_[j]->spread).max(-3).min(3);
    const double line = (z * signal).sum(), bowl = (z.square() * signal).sum(),
                 bend = (z * (z.square() - 2) * signal).sum();
    merits[j] = line * line + bowl * bowl + bend * bend + model.rss * std::pow((z * size).sum(), 2) / size_norm;
  }
  for (int t = 0; t < model.size(); ++t) {
    for (int j : columns_of(model.terms[t]->product)) merits[j] += model.weights[t] * model.weights[t] + model.rss;
  }
  return top(merits, std::min(most, usable));
}

void Grower::expand(const Model& model, Vocabulary vocabulary, bool first, int keep) {
  const Indices leading = leading_columns(model, 128, [](int) { return true; });
  Atoms atoms;
  Terms extra;
  for (int rank = 0; rank < count(leading); ++rank) {
    dictionary_.append(leading[rank],
                       rank < kRichColumns       ? vocabulary
                       : rank < 2 * kRichColumns ? kPlain
                                                 : kLinear,
                       atoms);
    archive_.add_candidate(rank < 2 * kRichColumns ? columns_[leading[rank]] : nullptr);
    if (first && rank < kRichColumns) extra.push_back(columns_[leading[rank]]);
  }
  for (Product& product : propose_products(frame_, model, atoms, extra, keep)) {
    archive_.add_candidate(make_term(frame_, normalised(std::move(product))));
  }
  if (vocabulary >= kDeep) run_trials(propose_nestings(frame_, model, atoms, keep / 25));
}

void Grower::run_trials(const std::vector<Trial>& trials) {
  for (const Trial& trial : trials) {
    if (is_spent()) return;
    if (MaybeModel model = fit_model(frame_, trial.terms)) {
      const Model fitted = tuned(frame_, std::move(*model), 10, trial.changed);
      archive_.offer(fitted);
      if (score_of(frame_, fitted) < archive_.best_score() + 0.1 * frame_.evidence_at(fitted.rss)) settle(fitted);
    }
  }
}

void Grower::settle(const Model& model) {
  const auto tunable = [](const TermPtr& term) { return term->constants > 0; };
  if (std::none_of(model.terms.begin(), model.terms.end(), tunable) || !settled_.insert(key_of(model.terms)).second)
    return;
  const Model fitted = tuned(frame_, model, model.rss < 1e-3 ? 25 : 6);
  const Model simple = simplified(frame_, fitted);
  settled_.insert(key_of(simple.terms));
  archive_.offer(simple);
}

void Grower::try_form(const Form& form) {
  monitor_.check();
  if (best().is_exact() && count(form) > best().size()) return;
  Terms terms = archive_.required();
  for (const Product& product : form) {
    const TermPtr term = make_term(frame_, normalised(product));
    const auto same = [&](const TermPtr& other) { return other->key == term->key; };
    if (term && std::none_of(terms.begin(), terms.end(), same)) terms.push_back(term);
  }
  if (const MaybeModel model = fit_model(frame_, std::move(terms))) archive_.offer(*model), settle(*model);
}

// Where many plain columns matter, other terms need room beside them.
void Grower::make_room(const Model& model) {
  int wanted = options_.max_terms / 2;
  for (const TermPtr& term : model.terms) wanted += is_bare(term->product);
  archive_.longest = std::max(archive_.longest, std::min(wanted, options_.max_linear_terms));
}

void Grower::run_rounds(Vocabulary vocabulary, int rounds, int most) {
  const int fixed = count(archive_.required());
  for (int round = 0, idle = 0, free_rounds = vocabulary == kPlain ? kFreeRounds : 0; round < rounds && idle < 2;
       ++round) {
    const bool wants_more = !archive_.at(options_.min_terms) && options_.min_terms > fixed;
    if ((best().is_exact() || is_spent()) && !wants_more) break;
    make_room(best());
    const int longest = std::min(most, archive_.longest);
    const double before = archive_.best_score(), effort = frame_.effort, error = best().rss;
    const int size = best().size();
    // Growth works from a model a little longer than pays, and from the shortest, where a law shows most plainly.
    int working = std::min(longest, std::max(archive_.best(0.6).size(), options_.min_terms));
    while (!archive_.at(working)) --working;
    bool fresh = false;
    for (int length : {working, fixed + 1, fixed + 2}) {
      if (length > working + 1 || !archive_.at(length) || !expanded_.insert(key_of(archive_.at(length)->terms)).second)
        continue;
      expand(Model(*archive_.at(length)), vocabulary, round == 0 && !fresh, fresh ? 25 : kProposals);
      fresh = true;
    }
    if (!fresh && round > 0) break;

    const std::vector<Model> found =
        archive_.search(std::min(longest, std::max(working + 4 + working / 3, options_.min_terms)));
    std::vector<double> merits;
    for (const Model& model : found) merits.push_back(-score_of(frame_, model.rss, 0.6 * model.cost));
    for (int m : top(merits, 1)) settle(found[m]);
    for (const Model& model : found) {
      if (model.size() <= fixed + 2) settle(model);
    }
    settle(Model(best()));
    // A round that cuts the error of a long form by much is free, up to a point.
    if (std::max(size, best().size()) > kLawTerms && best().rss < 0.9 * error && free_rounds-- > 0)
      limit_ += frame_.effort - effort, ++rounds;
    idle = archive_.best_score() < before - std::max(2.0, 0.005 * frame_.evidence)
               ? 0
               : idle + 1 + !is_lawlike() * (round > 0);
  }
}

void Grower::seek_waves(const Model& model, bool afresh, int paired) {
  if (best().is_exact()) return;
  const auto varies = [&](int j) { return frame_.features[j].number && !frame_.features[j].two_valued; };
  run_trials(propose_waves(frame_, model, leading_columns(model, 12, varies), paired, afresh, 4));
}

}  // namespace termwise
