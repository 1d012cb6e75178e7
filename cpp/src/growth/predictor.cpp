#include "growth/predictor.hpp"

#include "linalg/ridge.hpp"

namespace termwise {

std::vector<Arr> Predictor::operator()(const Terms& terms, const std::vector<double>& shrinkages) {
  const Pointers units = units_of(terms);
  const Mat gram = gram_of(units, frame_.length());
  const Vec moments = dots(units, {frame_.target.data()}, frame_.length());
  std::vector<Arr> result;
  for (double shrinkage : shrinkages) {
    const Vec weights = solve_ridge(gram, moments, shrinkage) * frame_.target_spread;
    Arr sum = Arr::Constant(test_.length(), frame_.target_mean);
    for (int t = 0; t < count(terms); ++t) sum += weights[t] * standardised(*terms[t]);
    result.push_back(frame_.restore(sum));
    if (frame_.transform != Transform::log) continue;
    // A fit of log y gives the median; the factor that makes the training sum right gives the mean.
    Arr fitted = Arr::Zero(frame_.length());
    for (int t = 0; t < count(terms); ++t) fitted += weights[t] * terms[t]->unit;
    fitted = frame_.restore(fitted / frame_.roots.max(1e-150) + frame_.target_mean);
    result.back() *= (frame_.original * frame_.weights).sum() / (fitted * frame_.weights).sum();
  }
  return result;
}

const Arr& Predictor::standardised(const Term& term) {
  Arr& values = cache_[term.key];
  if (values.size() == 0) values = (test_.evaluate(term.product) - term.mean) / term.spread;
  return values;
}

double original_error(const Frame& frame, const Model& model) {
  const Arr error = Predictor(frame, frame.columns)(model.terms, {0})[0] - frame.original;
  const Arr& weights = frame.original_weights;
  const double variance = ((frame.original - (frame.original * weights).sum()).square() * weights).sum();
  const double share = (error.square() * weights).sum() / variance;
  return std::isfinite(share) ? share : kInfinity;
}

}  // namespace termwise
