#include "fit/bounds.hpp"

namespace termwise {

Interval bounds_of(const Problem& problem, const Draft& draft, const Coefficients& coefficients, const Blocks& blocks) {
  constexpr double kRounding = 1e-13;  // of the largest target: what an exact law may stray below zero
  if (draft.bounds.high < kInfinity) return draft.bounds;
  if (draft.objective.transform != Transform::identity || problem.options.loss == Loss::squared) return kWholeLine;
  Interval targets{kInfinity, -kInfinity};
  double least = kInfinity;
  blocks([&](const Block& block) {
    const auto counts = block.targets.weights > 0;
    targets =
        hull(targets, {counts.select(block.targets.values, kInfinity).minCoeff(), block.targets.values.maxCoeff()});
    if (targets.low >= 0) least = std::min(least, coefficients.predictor(block).minCoeff());
  });
  return targets.low >= 0 && least < -kRounding * targets.high ? Interval{0, kInfinity} : kWholeLine;
}

}  // namespace termwise
