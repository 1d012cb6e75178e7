#include "model/rewriting.hpp"

namespace termwise {
namespace {

TermPtr cheaper(const Regression& regression, const Term& term) {
  if (term.origin.is_given()) return nullptr;
  for (int f = 0; f < count(term.product); ++f) {
    if (term.product[f].function != Function::identity) continue;
    for (const Addend& addend : term.product[f].addends) {
      for (const Factor& common : addend.product) {
        if (common.column < 0 || common.free_power || !regression.sample.is_positive(common.column)) continue;
        Product product = term.product;
        pull_out(product, f, common);
        const TermPtr other = make_term(regression, std::move(product));
        if (other && other->allowed && other->cost < term.cost - kNegligible) return other;
      }
    }
  }
  return nullptr;
}

}  // namespace

double pull_out(Product& product, int position, const Factor& common) {
  Factor& sum = product[position];
  if (sum.offset != 0) {
    sum.addends.insert(sum.addends.begin(), {std::exchange(sum.offset, 0), {}, std::exchange(sum.free_offset, false)});
  }
  for (Addend& addend : sum.addends) addend.product.push_back(column_factor(common.column, -common.power));
  const double power = common.power * sum.power;
  Factor outside = column_factor(common.column, power);
  outside.free_power = sum.free_power;
  product.push_back(outside);
  return normalise(product);
}

MaybeModel joined(const Regression& regression, const Model& model, int first, int second) {
  Terms terms = model.terms;
  if (terms[first]->origin.is_given() || terms[second]->origin.is_given()) return {};
  Factor sum;
  for (int t : {first, second}) append_addends(sum, model.weights[t] / terms[t]->spread, terms[t]->product);
  terms[first] = make_term(regression, normalised({sum}));
  terms.erase(terms.begin() + second);
  return fit_model(regression, std::move(terms));
}

MaybeModel opened(const Regression& regression, const Model& model) {
  for (int t = 0; t < model.size(); ++t) {
    const Product& product = model.terms[t]->product;
    if (!is_bracket(product) || count(product[0].addends) == 1 || model.terms[t]->origin.is_given()) continue;
    Terms terms = model.terms;
    terms.erase(terms.begin() + t);
    for (const Addend& addend : product[0].addends) terms.push_back(make_term(regression, normalised(addend.product)));
    return fit_model(regression, std::move(terms));
  }
  return {};
}

Form plainer_versions(const Regression& regression, const Product& product) {
  Form versions;
  for (int f = 0; f < count(product); ++f) {
    const Factor& old = product[f];
    if (!is_wave(old.function) || old.power != 1) continue;
    const Arr argument = regression.columns.argument(old);
    if (argument.maxCoeff() - argument.minCoeff() > 4 * kPi) continue;
    const double phase = old.function == Function::sin ? kPi / 2 : 0;
    Factor distance = old;
    distance.offset -= phase + kPi * std::round((regression.average(argument) - phase) / kPi);
    distance.free_offset = true;
    for (const auto& [function, power] : {std::pair(Function::identity, 2), std::pair(Function::abs, 1)}) {
      std::tie(distance.function, distance.power) = std::pair(function, power);
      versions.emplace_back(product)[f] = distance;
    }
  }
  return versions;
}

Model factored(const Regression& regression, Model model) {
  Terms terms = model.terms;
  for (TermPtr& term : terms) {
    while (const TermPtr other = cheaper(regression, *term)) term = other;
  }
  return fit_model(regression, std::move(terms)).value_or(model);
}

}  // namespace termwise
