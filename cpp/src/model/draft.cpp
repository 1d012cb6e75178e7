#include "model/draft.hpp"

namespace termwise {

Draft::Draft(const Regression& regression, const Model& model, double penalty)
    : objective(regression.objective),
      terms(products_of(model.terms)),
      start{regression.target_mean, Vec(model.size())},
      shrinkage(penalty),
      own_shrinkage(model.size()),
      intercept(regression.intercept) {
  for (int t = 0; t < model.size(); ++t) {
    const Term& term = *model.terms[t];
    start.weights[t] = regression.target_spread * model.weights[t] / term.spread;
    start.intercept -= start.weights[t] * term.mean;
    own_shrinkage[t] = term.origin.shrinkage;
    signs.push_back(term.sign);
  }
}

Coefficients fit_draft(const Draft& draft, const Blocks& blocks, double tolerance) {
  const WeightOptions options{draft.intercept, draft.own_shrinkage.array() + draft.shrinkage, tolerance};
  Coefficients start = draft.start;
  if (!draft.intercept) start.intercept = 0;
  Indices silenced;
  const Blocks without_silenced = [&](const auto& visit) {
    blocks([&](Block block) {
      for (int t : silenced) block.terms[t].setZero();
      visit(block);
    });
  };
  while (true) {
    Coefficients fitted = fit_weights(silenced.empty() ? blocks : without_silenced, draft.objective, options, &start);
    int t = 0;
    while (t < count(draft.terms) && !(draft.signs[t] * fitted.weights[t] < 0)) ++t;
    if (t == count(draft.terms)) {
      calibrate(blocks, draft.objective, options, fitted);
      return fitted;
    }
    silenced.push_back(t);
    start.weights[t] = 0;
  }
}

Arr settle_draft(const SearchSample& sample, Draft& draft) {
  constexpr double kRoughTolerance = 1e-4;
  BlockCache cache(sample.columns, sample.targets);
  const Block& block = cache(draft.terms);
  const WeightOptions options{draft.intercept, draft.own_shrinkage.array() + draft.shrinkage, kRoughTolerance};
  draft.start = fit_weights_and_scale(only(block), draft.objective, options, &draft.start);
  return draft.start.predictor(block);
}

Arr predict_draft(const Draft& draft, const Coefficients& coefficients, const Block& block) {
  const Arr predictor = coefficients.predictor(block);
  const Arr mean = untransformed(draft.objective.transform, predictor + (predictor - predictor));
  return mean.max<Eigen::PropagateNaN>(draft.bounds.low).min<Eigen::PropagateNaN>(draft.bounds.high) *
         block.targets.exposure;
}

const Block& BlockCache::operator()(const Form& terms) {
  block_.terms.clear();
  for (const Product& term : terms) {
    Arr& values = values_[key_of(term)];
    if (values.size() == 0) values = columns_.evaluate(term);
    block_.terms.push_back(values);
  }
  return block_;
}

}  // namespace termwise
