#include "growth/moves.hpp"

namespace termwise {

MaybeModel with_step(const Regression& regression, const Model& model, int column, const Product& parent) {
  const SearchSample& sample = regression.sample;
  // The column's curves make way, since they may be standing in for the step.
  const Indices columns = sample.read_by({parent, {column_factor(column)}});
  Terms terms;
  for (const TermPtr& term : model.terms) {
    const bool is_curve = !is_bare(term->product) && sample.read_by({term->product}) == columns;
    if (!is_curve || term->origin.required >= 0 || term->product[0].function == Function::step) terms.push_back(term);
  }
  const Arr carrier = regression.columns.evaluate(parent) * regression.sqrt_weights;
  terms.push_back(make_term(regression, parent));
  MaybeModel rest = fit_model(regression, terms);
  if (!rest) terms.pop_back(), rest = fit_model(regression, terms);
  if (!rest) return {};

  const Arr values = sample.columns[column].head(sample.size()), signal = rest->residual * carrier;
  const Indices order = top(values, values.size());
  const double whole = carrier.square().sum();
  double sum = 0, share = 0, best = 0, threshold = 0;
  for (int i = 0; i + 1 < count(order); ++i) {
    sum += signal[order[i]];
    share += carrier[order[i]] * carrier[order[i]];
    const double above = values[order[i]], below = values[order[i + 1]],
                 gain = sum * sum / (share * (1 - share / whole) + kTiny);
    if (above == below || gain <= best) continue;
    best = gain;
    threshold = above;
    if (const double round = roundest_between(below, above); round > below) threshold = round;
  }
  if (best * regression.effective_rows < kConstantCost * rest->rss) return {};
  Factor step = applied(Function::step, kNone, kNone, {column_factor(column)});
  step.offset = -threshold;
  terms.push_back(make_term(regression, normalised(times(parent, {step}))));
  return fit_model(regression, std::move(terms));
}

}  // namespace termwise
