#include "scoring/objective.hpp"

namespace termwise {
namespace {

// For a target that touches or crosses zero, errors are relative on all but this share of the rows.
constexpr double kAbsoluteShare = 0.02;
// For any other they are relative throughout, as they are with a scale this far below the least value.
constexpr double kNegligibleScale = 1e-9;
constexpr double kMedianToDeviation = 1.4826;  // of normal errors
// Beyond these log odds, a probability is 0 or 1 to ten digits.
constexpr double kCertainOdds = 23;

// Of the mean by the predictor.
Arr slope_at(Transform transform, const Arr& mean) {
  const int exponent = exponent_of(transform);
  if (transform == Transform::logit) return mean * (1 - mean);
  if (exponent == 0) return mean;
  return exponent == 1 ? Arr::Ones(mean.size()) : Arr(mean / (exponent * transformed(transform, mean)));
}

double relative_scale(const Targets& targets) {
  const Arr sizes = targets.values.abs();
  if ((targets.values > 0).all() || (targets.values < 0).all()) return kNegligibleScale * sizes.minCoeff();
  if ((sizes == 0).all()) return 1;
  return weighted_quantile(sizes, targets.weights * (sizes > 0).cast<double>(), kAbsoluteShare);
}

double robust_scale(const Targets& targets, const Arr& mean) {
  const Arr errors = (targets.values - mean).abs();
  const double least = kNegligibleScale * (targets.values.maxCoeff() - targets.values.minCoeff());
  const double scale = std::max(kMedianToDeviation * weighted_median(errors, targets.weights), least);
  return scale > 0 ? scale : 1;
}

}  // namespace

int exponent_of(Transform transform) {
  constexpr int kExponents[] = {1, 0, -1, 2, -2, 0};
  return kExponents[static_cast<int>(transform)];
}

Arr transformed(Transform transform, const Arr& mean) {
  const int exponent = exponent_of(transform);
  if (transform == Transform::logit) return (mean / (1 - mean)).log().max(-kCertainOdds).min(kCertainOdds);
  if (exponent == 0) return mean.log();
  const Arr power = std::abs(exponent) == 2 ? Arr(mean.square()) : mean;
  return exponent < 0 ? Arr(power.inverse()) : power;
}

Arr untransformed(Transform transform, const Arr& predictor) {
  const int exponent = exponent_of(transform);
  if (transform == Transform::logit) return (1 + (-predictor).exp()).inverse();
  if (exponent == 0) return predictor.exp();
  const Arr root = std::abs(exponent) == 2 ? Arr(predictor.sqrt()) : predictor;
  return exponent < 0 ? Arr(root.inverse()) : root;
}

double weighted_quantile(const Arr& values, const Arr& weights, double share) {
  std::vector<std::pair<double, double>> items(values.size());
  for (int i = 0; i < count(items); ++i) items[i] = {std::isnan(values[i]) ? kInfinity : values[i], weights[i]};
  double wanted = share * weights.sum() * (1 - 1e-9);  // so that rounding never decides a tie
  auto first = items.begin(), last = items.end();
  while (last - first > 1) {
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last);
    const double below = std::accumulate(first, middle, 0.0, [](double sum, auto item) { return sum + item.second; });
    if (below > wanted) {
      last = middle;
    } else {
      first = middle;
      wanted -= below;
    }
  }
  return first->first;
}

Arr Objective::mean(const Targets& targets, const Arr& predictor) const {
  return untransformed(transform, predictor) * targets.exposure;
}

Arr Objective::start(const Targets& targets) const {
  return transformed(transform, function().start(targets.values, targets.usual()) / targets.exposure);
}

WorkingProblem Objective::linearise(const Targets& targets, const Arr& predictor) const {
  const Arr& y = targets.values;
  if (is_linear()) {
    const Arr weights = loss == Loss::squared ? targets.weights * targets.exposure.square() : targets.weights;
    return {transformed(transform, y / targets.exposure), weights};
  }
  const Arr at = transform == Transform::logit ? Arr(predictor.max(-kCertainOdds).min(kCertainOdds)) : predictor;
  const Arr unit_mean = untransformed(transform, at), mean = unit_mean * targets.exposure;
  const Arr slope = slope_at(transform, unit_mean) * targets.exposure;
  const Arr steps = function().error(y, mean, scale) / slope;
  const Arr weights = targets.weights * (slope / function().variance(y, mean, scale).sqrt()).square();
  // A row at which the predictor is out of the transform's range has no say in the step.
  const auto usable = (steps * weights).isFinite();
  return {usable.select(predictor + steps, 0), usable.select(weights, 0)};
}

Objective make_objective(Loss loss, Transform transform, const Targets& targets, const Arr& mean) {
  if (loss == Loss::relative) return {loss, transform, relative_scale(targets)};
  if (loss != Loss::robust) return {loss, transform, 1};
  const Arr median = Arr::Constant(targets.values.size(), weighted_median(targets.values, targets.weights));
  return {loss, transform, robust_scale(targets, mean.size() > 0 ? mean : median)};
}

}  // namespace termwise
