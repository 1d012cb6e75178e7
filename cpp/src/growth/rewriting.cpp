#include "growth/rewriting.hpp"

namespace termwise {
namespace {

// The product with the sum at `position` divided by `common`, which then stands outside.
Product pulled_out(Product product, int position, const Factor& common) {
  Factor& sum = product[position];
  if (sum.offset != 0) sum.addends.insert(sum.addends.begin(), {std::exchange(sum.offset, 0), {}});
  for (Addend& addend : sum.addends) addend.product.push_back(column_factor(common.column, -common.power));
  const double power = common.power * sum.power;
  product.push_back(column_factor(common.column, power));
  return normalised(std::move(product));
}

TermPtr cheaper(const Frame& frame, const Term& term) {
  for (int f = 0; f < count(term.product); ++f) {
    if (term.product[f].function != Function::identity) continue;
    for (const Addend& addend : term.product[f].addends) {
      for (const Factor& common : addend.product) {
        if (common.column < 0 || !frame.is_positive(common.column)) continue;
        const TermPtr other = make_term(frame, pulled_out(term.product, f, common));
        if (other && other->allowed && other->cost < term.cost - 1e-6) return other;
      }
    }
  }
  return nullptr;
}

}  // namespace

MaybeModel joined(const Frame& frame, const Model& model, int first, int second) {
  Terms terms = model.terms;
  Factor sum;
  for (int t : {first, second}) append_addends(sum, model.weights[t] / terms[t]->spread, terms[t]->product);
  terms[first] = make_term(frame, normalised({sum}));
  terms.erase(terms.begin() + second);
  return fit_model(frame, std::move(terms));
}

MaybeModel opened(const Frame& frame, const Model& model) {
  for (int t = 0; t < model.size(); ++t) {
    const Product& product = model.terms[t]->product;
    if (!is_bracket(product) || count(product[0].addends) == 1) continue;
    Terms terms = model.terms;
    terms.erase(terms.begin() + t);
    for (const Addend& addend : product[0].addends) terms.push_back(make_term(frame, normalised(addend.product)));
    return fit_model(frame, std::move(terms));
  }
  return {};
}

Model factored(const Frame& frame, Model model) {
  Terms terms = model.terms;
  for (TermPtr& term : terms) {
    while (const TermPtr other = cheaper(frame, *term)) term = other;
  }
  return fit_model(frame, std::move(terms)).value_or(model);
}

}  // namespace termwise
