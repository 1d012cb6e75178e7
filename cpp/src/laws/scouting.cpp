// A quick look for a law, on a few rows and with only the factors that laws are made of.
#include "growth/relevance.hpp"
#include "growth/stages.hpp"
#include "laws/proposals.hpp"
#include "laws/search.hpp"
#include "model/cost.hpp"
#include "model/rewriting.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

constexpr int kLawRows = 256, kLawColumns = 10, kLawTerms = 6;
constexpr double kLawEffort = 5e6, kNestedLawEffort = 3e7;

class Scout : public Grower {
 public:
  Scout(const Regression& problem, Monitor& watch) : Grower(problem, Scope::laws, watch) {}

  void look() {
    const int fixed = count(archive.required()), longest = std::min(archive.longest, fixed + kLawTerms);
    grow_linear(longest);
    const Model linear = archive.best(0.5);
    try_power_laws();
    const std::vector<Model> bent = bent_laws();
    for (const Model& law : bent) {
      if (law.is_exact()) try_form(products_of(law.terms));
    }
    allow(kLawEffort);
    if (regression.problem.allows("sin")) seek_waves(*this, linear, false, 0);
    run_rounds(kPeriodic, 2, std::min(longest, fixed + 3));
    if (best().rss < 0.15) run_rounds(kPeriodic, 5, longest);
    seek_laws();
    for (const Model& law : bent) try_form(products_of(law.terms));
  }

 private:
  void try_power_laws() {
    const auto divides = [&](int j) {
      return regression.sample.features[j].number && (regression.columns[j] != 0).all();
    };
    for (const Product& law :
         propose_power_laws(regression, leading_columns(regression, best(), 2 * kLawColumns, divides)))
      try_form({law});
  }

  Indices law_columns() const {
    const auto suits = [&](int j) {
      return regression.sample.is_positive(j) && !regression.sample.features[j].two_valued;
    };
    return sorted(leading_columns(regression, best(), kLawColumns, suits));
  }

  std::vector<Model> bent_laws() const {
    std::vector<Model> laws;
    if (!regression.problem.allows("power") || best().is_exact() ||
        regression.objective.transform != Transform::identity)
      return laws;
    for (const Product& law : propose_bent_laws(regression, law_columns())) {
      const MaybeModel model = monitor.out_of_time() ? MaybeModel{} : fit_products(regression, {law});
      if (!model) continue;
      const Model simple = simplified(regression, tuned(regression, *model, 25));
      for (const Model& version : {simple, with_half_integer_powers(regression, simple)})
        laws.push_back(factored(regression, version));
      if (laws.back().is_exact()) break;
    }
    return laws;
  }

  void seek_laws() {
    if (!regression.problem.allows("power") || best().is_exact() || best().rss > 0.15) return;
    const Indices columns = law_columns();
    if (columns.empty()) return;
    const bool lawlike = regression.suggests_law(best().rss);
    std::vector<Form> starts;
    for (int length = 1; length <= std::min(best().size(), lawlike ? 3 : 1); ++length) {
      if (const Model* model = archive.at(length + count(archive.required())))
        starts.push_back(products_of(model->terms));
    }
    if (const Form laws = propose_power_laws(regression, columns); !laws.empty())
      starts.insert(starts.begin(), {laws[0]});
    const bool nested = lawlike && regression.objective.transform == Transform::identity;
    allow(nested ? kNestedLawEffort : kLawEffort);
    for (const Form& form : propose_laws(regression, columns, starts, nested, [&] { return is_spent(); }))
      try_form(form);
  }
};

}  // namespace

bool leaves_only_noise(const Regression& regression, const Model& model) { return regression.shows_law(model.rss); }

Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, double, Monitor& monitor) {
  const SearchSample few(sample.problem, sample.candidates, kLawRows);
  WorkMeter work;
  const Regression regression(few, objectives[0], Aim::law, work), whole(sample, objectives[0], Aim::law, work);
  Law law;
  if (regression.target_spread == 0) return law;
  Scout scout(regression, monitor);
  scout.look();
  const MaybeModel model = fit_model(whole, remade(whole, scout.best().terms));
  if (!model) return law;
  law.objective = objectives[0];
  for (const Model* shorter : scout.archive.models()) {
    if (shorter->size() <= scout.best().size()) law.forms.push_back(products_of(shorter->terms));
  }
  law.error = model->rss;
  law.is_exact = law.is_complete = model->is_exact();
  return law;
}

}  // namespace termwise
