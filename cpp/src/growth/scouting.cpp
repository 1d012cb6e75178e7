// The grower's quick look for a law.
#include "growth/grower.hpp"
#include "growth/rewriting.hpp"
#include "growth/tuning.hpp"

namespace termwise {
namespace {

constexpr int kLawColumns = 10;
constexpr double kLawEffort = 5e6, kNestedLawEffort = 3e7;

}  // namespace

bool Grower::look_for_law() {
  const int longest = std::min(options_.max_terms, count(archive_.required()) + kLawTerms);
  if (frame_.target_spread == 0) return false;
  grow_linear(longest);
  try_power_laws();
  // An approximate one waits until the end, or it would keep the rounds from the pieces of another law.
  const std::vector<Model> bent = bent_laws();
  for (const Model& law : bent) {
    if (law.is_exact()) try_form(products_of(law.terms));
  }
  allow(kLawEffort);
  if (options_.waves) seek_waves(*linear_, false, 0);
  run_rounds(kPeriodic, 2, std::min(longest, count(archive_.required()) + 3));
  if (best().rss < 0.15) run_rounds(kPeriodic, 5, longest);
  try_exponentials();
  try_pairs(longest);
  seek_laws();
  try_polynomials();
  if (options_.waves && best().rss < 0.05 && !best().is_exact()) {
    allow(kLawEffort);
    const double before = archive_.best_score();
    seek_waves(Model(best()), false);
    if (archive_.best_score() < before) run_rounds(kPeriodic, 4, longest);
  }
  for (const Model& law : bent) try_form(products_of(law.terms));
  return best().size() > 0;
}

void Grower::try_power_laws() {
  const auto divides = [&](int j) { return frame_.features[j].number && (frame_.columns[j] != 0).all(); };
  for (const Product& law : propose_power_laws(frame_, leading_columns(best(), 2 * kLawColumns, divides)))
    try_form({law});
}

Indices Grower::law_columns() const {
  const auto suits = [&](int j) { return frame_.is_positive(j) && !frame_.features[j].two_valued; };
  return sorted(leading_columns(best(), kLawColumns, suits));
}

std::vector<Model> Grower::bent_laws() const {
  std::vector<Model> laws;
  if (!options_.powers || best().is_exact() || frame_.transform != Transform::identity) return laws;
  for (const Product& law : propose_bent_laws(frame_, law_columns())) {
    const MaybeModel model = monitor_.out_of_time() ? MaybeModel{} : fit_products(frame_, {law});
    if (!model) continue;
    const Model simple = simplified(frame_, tuned(frame_, *model, 25));
    for (const Model& version : {simple, with_half_integer_powers(frame_, simple)})
      laws.push_back(factored(frame_, version));
    if (laws.back().is_exact()) break;
  }
  return laws;
}

// Laws bend the sum or difference of like quantities, which neither column shows alone.
void Grower::try_pairs(int longest) {
  if (!is_lawlike() || best().is_exact()) return;
  const double before = archive_.best_score();
  for (Factor sum :
       sums_of_pairs(frame_, leading_columns(best(), 4, [&](int j) { return frame_.features[j].number; }))) {
    for (double power : {-2.0, -1.0, -0.5, 0.5, 1.5}) {
      sum.power = power;
      archive_.add_candidate(make_term(frame_, {sum}));
    }
    sum.function = Function::log, sum.power = 1;
    archive_.add_candidate(make_term(frame_, {sum}));
  }
  for (const TermPtr& column : columns_) archive_.add_candidate(column);
  archive_.search(std::min(options_.max_terms, count(archive_.required()) + 4));
  if (archive_.best_score() >= before) return;
  allow(kLawEffort);
  run_rounds(kDeep, 2, longest);
}

// At a wrong rate an exponential loses to a high power, so each gets its rate tuned in place of its column's factors.
void Grower::try_exponentials() {
  if (best().rss > 0.15 || best().is_exact() || frame_.transform != Transform::identity || !archive_.at(1)) return;
  const Product first = archive_.at(1)->terms[0]->product;
  for (int column : leading_columns(best(), 3, [&](int j) { return frame_.features[j].number; })) {
    Product rest;
    std::copy_if(first.begin(), first.end(), std::back_inserter(rest),
                 [&](const Factor& f) { return !contains(columns_of({f}), column); });
    Atoms atoms;
    dictionary_.append(column, kPlain, atoms);
    for (const Atom* atom : atoms) {
      if (atom->factor.function == Function::exp) try_form({times(rest, {atom->factor})});
    }
  }
}

// A polynomial's powers are collinear; the archive takes them only if they fit exactly.
void Grower::try_polynomials() {
  if (best().rss > kLawError || best().is_exact()) return;
  for (int j : leading_columns(best(), 3, [&](int c) { return frame_.features[c].number; })) {
    for (int power = 1; power <= 5; ++power) archive_.add_candidate(make_term(frame_, {column_factor(j, power)}));
  }
  archive_.search(std::min(options_.max_terms, 8), 1);
}

void Grower::seek_laws() {
  if (!options_.powers || best().is_exact() || best().rss > 0.5) return;
  const Indices columns = law_columns();
  if (columns.empty()) return;
  std::vector<Form> starts;
  for (int length = 1; length <= std::min(best().size(), is_lawlike() ? 3 : 1); ++length) {
    if (const Model* model = archive_.at(length + count(archive_.required())))
      starts.push_back(products_of(model->terms));
  }
  if (const Form laws = propose_power_laws(frame_, columns); !laws.empty()) starts.insert(starts.begin(), {laws[0]});
  // Functions inside a law are sought for the target itself; a transform is such a function already.
  const bool nested = is_lawlike() && frame_.transform == Transform::identity;
  allow(nested ? kNestedLawEffort : kLawEffort);
  for (const Form& form : propose_laws(frame_, columns, starts, nested, [&] { return is_spent(); })) try_form(form);
}

}  // namespace termwise
