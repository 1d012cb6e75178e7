#include "growth/moves.hpp"
#include "model/gains.hpp"

namespace termwise {
namespace {

constexpr int kRidgeColumns = 4;  // more make a term too long to read

struct Nesting {
  double merit;
  int term;
  Product product;
};

// For each function or sum in the model: the best new addend of its argument, and the best new factor of an addend.
std::vector<Nesting> extensions(const Regression& regression, const Model& model, const Atoms& atoms) {
  Atoms simple;
  Pointers values, squares;
  for (const Atom* atom : atoms) {
    if (atom->factor.column < 0 || !contains(std::vector<double>{1, 2, -1}, atom->factor.power)) continue;
    simple.push_back(atom);
    values.push_back(atom->values.data());
    squares.push_back(atom->squares.data());
  }
  std::vector<Nesting> result;
  if (simple.empty()) return result;
  std::optional<GainMeter> meter;
  for (int t = 0; t < model.size(); ++t) {
    const Term& term = *model.terms[t];
    if (term.origin.is_given() || term.origin.has_lookup()) continue;
    for (int f = 0; f < count(term.product); ++f) {
      const Factor& factor = term.product[f];
      if (factor.function == Function::is_zero || (factor.column >= 0 && count(term.product) == 1 && factor.power == 1))
        continue;
      // A column is the argument of its own power.
      Product product = term.product;
      if (factor.column >= 0) {
        product[f] = applied(Function::identity, kNone, kNone, {column_factor(factor.column)}, factor.power);
        product[f].free_power = factor.free_power;
      }
      if (!meter) meter.emplace(regression, model);
      const Arr slope = regression.columns.sensitivity(product, f) * (model.weights[t] / term.spread);
      const auto best_with = [&](const Arr& parent, const auto& change) {
        const GainMeter::Gains gains = meter->measure(parent, values, squares);
        Vec merits(count(simple));
        for (int a = 0; a < count(simple); ++a)
          merits[a] =
              regression.evidence_at(model.rss) * gains.gain[a] / model.rss - simple[a]->cost - kPolicy.constant_cost;
        const int best = top(merits, 1)[0];
        if (!(merits[best] > 0)) return;
        result.push_back({merits[best], t, product});
        change(result.back().product[f], *simple[best], gains.weight[best] / simple[best]->scale);
      };
      best_with(slope, [](Factor& to, const Atom& atom, double weight) {
        to.addends.push_back({weight, {atom.factor}, true});
      });
      if (count(factor.addends) != 1 || is_scale_free(factor.function)) continue;
      const Addend& only = factor.addends[0];
      best_with(slope * only.coefficient * regression.columns.evaluate(only.product),
                [](Factor& to, const Atom& atom, double weight) {
                  to.addends[0].product.push_back(applied(Function::identity, 1, weight, {atom.factor}));
                });
    }
  }
  return result;
}

// Bends of the sum of the model's strongest plain columns.
void add_ridges(const Regression& regression, const Model& model, std::vector<Trial>& trials) {
  Factor sum;
  for (int t : top(Vec(model.weights.cwiseAbs()), model.size())) {
    const Term& term = *model.terms[t];
    if (count(term.product) > 1 || term.product[0].column < 0 || term.origin.is_given() ||
        count(sum.addends) == kRidgeColumns)
      continue;
    sum.addends.push_back({model.weights[t] / term.spread, term.product, true});
  }
  const TermPtr inner = count(sum.addends) > 1 ? make_term(regression, {sum}) : nullptr;
  if (!inner) return;
  for (auto [function, gain] : {std::pair(Function::tanh, 1.0), {Function::hinge, 1.0}, {Function::hinge, -1.0}}) {
    Factor bent = sum;
    bent.function = function;
    bent.offset = -gain * inner->mean / inner->spread;
    bent.free_offset = true;
    for (Addend& addend : bent.addends) addend.coefficient *= gain / inner->spread;
    Terms terms;
    for (const TermPtr& term : model.terms) {
      const auto same = [&](const Addend& addend) { return key_of(addend.product) == term->key; };
      if (std::none_of(sum.addends.begin(), sum.addends.end(), same)) terms.push_back(term);
    }
    terms.push_back(make_term(regression, normalised({bent})));
    trials.push_back({terms, count(terms) - 1});
  }
}

}  // namespace

std::vector<Trial> propose_nestings(const Regression& regression, const Model& model, const Atoms& atoms, int keep) {
  std::vector<Nesting> found = extensions(regression, model, atoms);
  std::stable_sort(found.begin(), found.end(), [](const Nesting& a, const Nesting& b) { return a.merit > b.merit; });
  std::vector<Trial> trials;
  for (const Nesting& nesting : found) {
    const TermPtr term = count(trials) < keep ? make_term(regression, normalised(nesting.product)) : nullptr;
    if (!term || !term->allowed) continue;
    trials.push_back({model.terms, nesting.term});
    trials.back().terms[nesting.term] = term;
  }
  if (regression.problem.takes("ridges")) add_ridges(regression, model, trials);
  return trials;
}

}  // namespace termwise
