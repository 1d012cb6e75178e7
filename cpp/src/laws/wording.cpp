#include "laws/wording.hpp"

#include "model/rules.hpp"

namespace termwise::laws {
namespace {

constexpr double kWorthABracket = kConstantCost + kNodeCost;  // in cost: more than one column saved

// exp(v*log(u)) becomes u^v.
void write_powers(Product& product) {
  for_each_factor(product, [](Factor& factor) {
    if (factor.function != Function::exp || count(factor.addends) != 1 || factor.offset != 0) return;
    Addend exponent = factor.addends[0];
    const auto is_logarithm = [](const Factor& inner) { return inner.function == Function::log && inner.power == 1; };
    const auto logarithm = std::find_if(exponent.product.begin(), exponent.product.end(), is_logarithm);
    if (logarithm == exponent.product.end() || count(exponent.product) == 1) return;
    factor = std::move(*logarithm);
    exponent.product.erase(logarithm);
    factor.function = Function::power;
    factor.second.emplace_back().addends.push_back(std::move(exponent));
  });
}

// -log(a/b) becomes log(b/a).
void turn_logarithm(Addend& term) {
  for (Factor& factor : term.product) {
    const bool is_lone = count(factor.addends) == 1 && factor.offset == 0 && !factor.addends[0].free;
    if (term.coefficient > 0 || factor.function != Function::log || std::abs(factor.power) != 1 || !is_lone) continue;
    Product& inside = factor.addends[0].product;
    const auto divides = [](const Factor& inner) { return inner.power < 0; };
    if (factor.addends[0].coefficient != 1 || std::none_of(inside.begin(), inside.end(), divides)) continue;
    for (Factor& inner : inside) inner.power = -inner.power;
    term.coefficient = -term.coefficient;
  }
}

// 1/(b - a)^2 becomes 1/(a - b)^2 where that base is the positive one.
void turn_bases(const View& view, Product& product) {
  for (Factor& factor : product) {
    const bool is_even = factor.function == Function::identity && !factor.free_power && is_whole(factor.power / 2);
    if (!is_even || count(factor.addends) < 2 || view.columns.argument(factor).maxCoeff() > 0) continue;
    factor.offset = -factor.offset;
    for (Addend& addend : factor.addends) addend.coefficient = -addend.coefficient;
    std::reverse(factor.addends.begin(), factor.addends.end());
  }
}

// Restates a product of standardised columns over the table's own. Returns the factor that it then lacks.
double restate(const Subject& subject, Product& product) {
  double scale = 1;
  for (Factor& factor : product) {
    if (factor.column >= 0) scale /= std::pow(subject.unit_of(factor.column), factor.power);
    if (!columns_of(factor.second).empty()) {
      factor.second = {applied(Function::identity, kNone, kNone, std::move(factor.second))};
      restate(subject, factor.second);
    }
    for (Addend& addend : factor.addends) addend.coefficient *= restate(subject, addend.product);
    free_sum(factor);
  }
  return scale;
}

Formula with_one_term_per_combination(const Regression& regression, Formula formula) {
  for (int a = 0; a < count(formula.addends); ++a) {
    const std::uint64_t group = group_of(regression, formula.addends[a].product);
    Indices members{a};
    for (int b = a + 1; group != 0 && b < count(formula.addends); ++b) {
      if (group_of(regression, formula.addends[b].product) == group) members.push_back(b);
    }
    if (count(members) > 1) formula = with_joined(std::move(formula), members);
  }
  return formula;
}

}  // namespace

Form worded(const View& view, const Formula& formula) {
  const Regression& regression = *view.subject.regression;
  const auto is_allowed = [&](const Addend& addend) {
    Term term;
    term.product = addend.product;
    return obeys_settings(regression, term);
  };
  Formula best = formula;
  for (const Formula& version : {formula, collected(view, formula, kWorthABracket)}) {
    const Formula joined = with_one_term_per_combination(regression, version);
    if (std::all_of(joined.addends.begin(), joined.addends.end(), is_allowed)) best = joined;
  }
  for (Addend& addend : best.addends) turn_logarithm(addend);
  Form terms = terms_of(best);
  for (Product& term : terms) {
    turn_bases(view, term);
    if (view.subject.units == Units::standard) {
      restate(view.subject, term);
      if (view.problem().options.intercept) drop_idle_scale(term);
    }
    if (view.problem().allows("power")) write_powers(term);
  }
  return terms;
}

}  // namespace termwise::laws
