#include "forms/thresholds.hpp"

namespace termwise {
namespace {

constexpr int kGapsAtOnce = 64;  // of more, so many are tried, evenly spread, and then those around the best
constexpr int kMostSweeps = 5;
constexpr double kArgumentStep = 1e-4;  // of the constant, for the slope of the function's argument

bool jumps(const Factor& factor) { return factor.function == Function::step || factor.function == Function::sign; }

// The outermost `step` or `sign` that holds the name; null if there is none.
const Factor* jump_with(const Curve& curve, int name) {
  const Factor* found = nullptr;
  for_each_factor(curve.form(), [&](const Factor& factor) {
    if (jumps(factor) && !found &&
        any_factor(factor.addends, [&](const Factor& inner) { return inner.name == name; })) {
      found = &factor;
    }
  });
  return found;
}

// Values of the constant midway between those at which, to first order, the argument changes sign on some row.
std::vector<double> gap_middles(Curve& curve, const Columns& columns, const Factor& jump, const Vec& constants,
                                int index) {
  const double value = constants[index];
  curve.set(constants);
  const Arr argument = columns.argument(jump);
  const double step = kArgumentStep * (value == 0 ? argument.abs().maxCoeff() : value);
  curve.set(index, value + step);
  std::vector<double> crossings, middles;
  for (double crossing : Arr(value - step * argument / (columns.argument(jump) - argument))) {
    if (std::isfinite(crossing)) crossings.push_back(crossing);
  }
  std::sort(crossings.begin(), crossings.end());
  crossings.erase(std::unique(crossings.begin(), crossings.end()), crossings.end());
  for (int i = 1; i < count(crossings); ++i) middles.push_back((crossings[i - 1] + crossings[i]) / 2);
  return middles;
}

Estimate best_gap(FormTuner& tuner, Vec constants, int index, const std::vector<double>& middles) {
  Estimate best;
  int first = 0, last = count(middles) - 1, chosen = 0;
  for (int stride = 0; stride != 1 && first <= last;
       first = std::max(chosen - stride, 0), last = std::min(chosen + stride, count(middles) - 1)) {
    stride = (last - first) / kGapsAtOnce + 1;
    for (int gap = first; gap <= last; gap += stride) {
      constants[index] = tuner.bounds().clamp(index, middles[gap]);
      if (Estimate found = tuner.at(constants); found.loss < best.loss) best = std::move(found), chosen = gap;
    }
  }
  return best;
}

}  // namespace

bool is_threshold(const Curve& curve, int name) { return jump_with(curve, name) != nullptr; }

void scan_thresholds(Curve& curve, const Columns& columns, FormTuner& tuner, Estimate& estimate) {
  bool gained = any_factor(curve.form(), jumps);
  for (int sweep = 0; sweep < kMostSweeps && gained; ++sweep) {
    gained = false;
    for (int index : tuner.tuned()) {
      const Factor* jump = jump_with(curve, curve.name_of(index));
      if (!jump) continue;
      Estimate found =
          best_gap(tuner, estimate.constants, index, gap_middles(curve, columns, *jump, estimate.constants, index));
      if (!found.is_defined()) continue;
      found = tuner.from(std::move(found), kFull);
      gained |= tuner.is_better(found, estimate);
      if (!tuner.is_better(estimate, found)) estimate = std::move(found);
    }
  }
}

}  // namespace termwise
