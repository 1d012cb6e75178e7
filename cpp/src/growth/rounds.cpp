#include "growth/rounds.hpp"

#include "growth/levels.hpp"
#include "growth/relevance.hpp"

namespace termwise {
namespace {

constexpr int kLeadingColumns = 128;  // are tried as factors at all
constexpr int kProposals = 50;        // kept from the working model, and half as many from the shortest ones
constexpr int kLookupTrials = 6;      // columns in one round, and as many slopes by level
constexpr int kLookAhead = 4;  // terms past the working model that a search goes, and one more for so many of its own
constexpr int kFewLevels = 3;  // whose indicators are multiplied
constexpr double kIdleGain = 0.005;  // of the logarithm of the error: a round that gains less is idle
constexpr int kLongForm = 6;         // a longer one earns so many further rounds,
constexpr double kSteepRound = 0.9;  // while each leaves less than this share of the error

// Offers the model with parent * lookup(column) in place of the terms that it would make needless.
void offer_lookup(Grower& grower, const Model& model, int column, const Product& parent) {
  const Regression& regression = grower.regression;
  const Indices columns = columns_of(times(parent, {column_factor(column)}));
  Terms rest;
  for (const TermPtr& term : model.terms) {
    const bool is_needless = columns_of(term->product) == columns || term->key == key_of(parent);
    if (term->origin.required >= 0 || !is_needless) rest.push_back(term);
  }
  const MaybeModel others = fit_model(regression, rest);
  rest.push_back(others ? fit_lookup(regression, *others, column, parent) : nullptr);
  if (const MaybeModel whole = fit_model(regression, std::move(rest))) grower.archive.offer(*whole);
}

// Columns of numbers get their lookups last, once every curve has had its chance.
void offer_lookups(Grower& grower, const Model& model, const RoundPlan& plan) {
  const SearchSample& sample = grower.regression.sample;
  const bool of_numbers = plan.vocabulary == kDeep;
  const auto suits = [&](int j) { return sample.features[j].number == of_numbers && count_levels(sample, j) > 0; };
  const Indices columns = leading_columns(grower.regression, model, kLookupTrials, suits);
  for (int column : columns) offer_lookup(grower, model, column, {});
  if (of_numbers || !plan.multiplies || !sample.problem.allows("product")) return;

  int slopes = 0;
  for (int t : top(Vec(model.weights.cwiseAbs()), kLookupTrials / 2)) {
    const Term& term = *model.terms[t];
    if (term.origin.is_given() || term.origin.has_lookup()) continue;
    // A factor of indicators is what a slope by level would replace.
    const auto is_categorical = [&](const Factor& factor) {
      const Indices read = columns_of({factor});
      return !read.empty() && !sample.features[read[0]].number;
    };
    Product parent = term.product;
    parent.erase(std::remove_if(parent.begin(), parent.end(), is_categorical), parent.end());
    for (int column : columns) {
      if (!parent.empty() && ++slopes <= kLookupTrials) offer_lookup(grower, model, column, parent);
    }
  }
}

// Adds the `keep` most promising terms for this model to the next search. With `afresh`, products of plain columns
// are among them.
void expand(Grower& grower, const Model& model, const RoundPlan& plan, bool afresh, int keep) {
  const Regression& regression = grower.regression;
  const Indices leading = leading_columns(regression, model, kLeadingColumns, [](int) { return true; });
  Atoms atoms;
  Terms parents;
  for (int rank = 0; rank < count(leading); ++rank) {
    const int tier = rank / kRichColumns;
    grower.dictionary.append(leading[rank], tier == 0 ? plan.vocabulary : tier == 1 ? kPlain : kLinear, atoms);
    grower.archive.add_candidate(grower.logarithms[leading[rank]]);
    if (tier > 1) continue;
    const Terms& plain = grower.plain[leading[rank]];
    for (const TermPtr& term : plain) grower.archive.add_candidate(term);
    if (afresh && tier == 0 && count(plain) <= kFewLevels) {
      parents.insert(parents.end(), plain.begin(), plain.end());
      if (const TermPtr& logarithm = grower.logarithms[leading[rank]]) parents.push_back(logarithm);
    }
  }
  for (const TermPtr& term : grower.extra) grower.archive.add_candidate(term);
  for (Product& product : propose_products(regression, model, atoms, parents, keep, plan.multiplies)) {
    grower.archive.add_candidate(make_term(regression, normalised(std::move(product))));
  }
}

class Rounds {
 public:
  Rounds(Grower& grower, const RoundPlan& plan)
      : grower_(grower), archive_(grower.archive), plan_(plan), required_(count(archive_.required())) {}

  // Returns false if there was no model left to expand.
  bool run(int round) {
    grower_.make_room(grower_.best());
    int working = std::max(archive_.best(kWorkingParsimony).size(), grower_.least_terms());
    working = std::max(required_, std::min(archive_.longest, working));
    while (!archive_.at(working)) --working;
    // A law shows most plainly in the shortest models.
    const bool seeks_law = grower_.regression.suggests_law(grower_.best().rss);
    Indices lengths{working};
    if (seeks_law || round == 0) lengths.push_back(required_ + 1);
    if (seeks_law) lengths.push_back(required_ + 2);
    bool expanded = false;
    for (int length : lengths) {
      const Model* model = length <= working + 1 ? archive_.at(length) : nullptr;
      if (!model || !expanded_.insert(key_of(model->terms)).second) continue;
      expand(grower_, Model(*model), plan_, round == 0 && !expanded, kProposals / (1 + expanded));
      expanded = true;
    }
    if (!expanded && round > 0) return false;
    if (round < (plan_.vocabulary == kPlain ? 2 : 1)) offer_lookups(grower_, Model(*archive_.at(working)), plan_);
    search(std::max(working + kLookAhead + working / kLookAhead, grower_.least_terms()), seeks_law);
    return true;
  }

  bool is_too_short() const { return grower_.least_terms() > required_ && !archive_.at(grower_.least_terms()); }

 private:
  void search(int longest, bool seeks_law) {
    const std::vector<Model> found = archive_.search(std::min(archive_.longest, longest));
    std::vector<double> merits;
    for (const Model& model : found) {
      merits.push_back(-score_of(grower_.regression, model, model.rss, kWorkingParsimony));
    }
    for (int m : top(merits, 1)) grower_.settle(found[m]);
    for (const Model& model : found) {
      if (seeks_law && model.size() <= required_ + 2) grower_.settle(model);
    }
    grower_.settle(Model(grower_.best()));
  }

  Grower& grower_;
  Archive& archive_;
  const RoundPlan& plan_;
  const int required_;
  std::unordered_set<std::uint64_t> expanded_;
};

}  // namespace

void run_rounds(Grower& grower, const RoundPlan& plan) {
  const Regression& regression = grower.regression;
  Rounds rounds(grower, plan);
  int most = plan.rounds, free_rounds = plan.vocabulary == kPlain ? kLongForm : 0;
  for (int round = 0, idle = 0; round < most && idle < 2; ++round) {
    const bool must_go_on = rounds.is_too_short() && !grower.monitor.out_of_time();
    if ((grower.best().is_exact() || grower.is_spent()) && !must_go_on) return;
    const double score = grower.archive.best_score(), work = regression.work.spent(), error = grower.best().rss;
    const int size = grower.best().size();
    if (!rounds.run(round)) return;
    const bool is_long = std::max(size, grower.best().size()) > kLongForm;
    if (is_long && grower.best().rss < kSteepRound * error && free_rounds-- > 0) {
      grower.extend(regression.work.spent() - work);
      ++most;
    }
    // After the first round, only a law in sight earns a second try.
    const bool gained = score - grower.archive.best_score() > std::max(2.0, kIdleGain * regression.effective_rows);
    idle = gained ? 0 : idle + 1 + (round > 0 && !regression.suggests_law(grower.best().rss));
  }
}

void grow_linear(Grower& grower, int longest) {
  const SearchSample& sample = grower.regression.sample;
  Archive& archive = grower.archive;
  longest = std::min(longest, std::max(grower.least_terms(), sample.size() / 2));
  Indices categorical;
  for (int j = 0; j < sample.width(); ++j) {
    if (!sample.features[j].number && count_levels(sample, j) > 0) categorical.push_back(j);
  }
  // A lookup is fitted beside the other terms, so those of the first search are only a start.
  for (int pass = 0; pass < (categorical.empty() ? 1 : 2); ++pass) {
    if (pass > 0 && grower.monitor.out_of_time()) break;
    const Model start = archive.best(kWorkingParsimony, longest);
    for (int j : categorical) archive.add_candidate(fit_lookup(grower.regression, start, j, {}));
    grower.add_plain_candidates();
    archive.search(longest);
    grower.settle(Model(archive.best(kWorkingParsimony, longest)));
  }
  grower.make_room(archive.best(1, archive.limit));
}

}  // namespace termwise
