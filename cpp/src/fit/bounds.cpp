#include "fit/bounds.hpp"

namespace termwise {

Interval bounds_of(const Problem& problem, const Draft& draft, const Coefficients& coefficients, const Blocks& blocks) {
  constexpr double kRounding = 1e-13;  // of the largest target: what an exact law may stray below zero
  if (draft.objective.transform != Transform::identity || problem.options.loss == Loss::squared) return draft.bounds;
  Interval targets{kInfinity, -kInfinity};
  double least = kInfinity;
  blocks([&](const Block& block) {
    const auto counts = block.targets.weights > 0;
    targets =
        hull(targets, {counts.select(block.targets.values, kInfinity).minCoeff(), block.targets.values.maxCoeff()});
    if (targets.low >= 0) least = std::min(least, coefficients.predictor(block).minCoeff());
  });
  const bool has_floor = least < -kRounding * targets.high || draft.bounds.low > -kInfinity;
  return {targets.low >= 0 && has_floor ? std::max(draft.bounds.low, 0.0) : draft.bounds.low, draft.bounds.high};
}

}  // namespace termwise
