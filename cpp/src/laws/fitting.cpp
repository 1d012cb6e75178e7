#include "laws/fitting.hpp"

#include "linalg/ridge.hpp"
#include "model/model.hpp"

namespace termwise::laws {
namespace {

constexpr int kAttempts = 5;          // at one step, each more damped
constexpr double kRowsPerTurn = 3;    // the fewest that show a wave
constexpr double kStalled = 2e-3;     // a step that promises less than this share of the error is not worth taking
constexpr double kIdleSlope = 1e-20;  // a constant with so little of its slope's square left only rescales a term

}  // namespace

Fitter::Fitter(Workspace& space, Formula& formula) : trace(space, formula), space_(space), formula_(formula) {
  solve();
}

void Fitter::solve() {
  const View& view = space_.view;
  trace.evaluate();
  error = kInfinity;
  basis_.clear();
  for (const Arr& given : view.given) basis_.add(given);
  int next = basis_.size();
  const bool has_intercept = formula_.free_offset && basis_.add(view.roots);
  std::uint64_t independent = 0;
  const std::vector<Trace::Part>& parts = trace.sums[0].parts;
  for (int t = 0; t < count(parts); ++t) {
    if (basis_.add(parts[t].value * view.roots)) {
      independent |= std::uint64_t{1} << t;
    } else if (!std::isfinite(parts[t].value.square().sum())) {
      return;
    }
  }
  residual = view.target;
  const Vec weights = basis_.weights_for(basis_.remove_from(residual));
  formula_.offset = has_intercept ? weights[next++] : 0;
  for (int t = 0; t < count(parts); ++t) parts[t].addend->coefficient = independent >> t & 1 ? weights[next++] : 0;
  error = residual.square().sum();
  if (!weights.allFinite()) error = kInfinity;
  space_.count_passes(10 + basis_.size() * (basis_.size() + 7));
}

void Fitter::tune(int steps, double wanted) {
  const int size = count(trace.places);
  const Index length = space_.view.length();
  const double stalled = std::min(kStalled, 0.1 / space_.evidence);
  double damping = 1e-4;
  std::vector<Arr> slopes(size);
  Vec start(size), units(size), scratch(size);
  const auto move = [&](const Vec& change) {
    for (int i = 0; i < size; ++i) *trace.places[i].value = start[i] + change[i] * units[i];
    solve();
  };
  for (int step = 0; step < steps && size > 0 && error > kLaw.least_error * 1e-4 && error < kInfinity; ++step) {
    trace.differentiate(false);
    for (int i = 0; i < size; ++i) {
      slopes[i] = trace.slope(trace.places[i]);
      const double removed = basis_.remove_from(slopes[i]).squaredNorm(), left = slopes[i].square().sum();
      units[i] = left > kIdleSlope * removed && left < kInfinity ? 1 / std::sqrt(left) : 0;
      if (units[i] == 0) slopes[i].setZero();
      start[i] = *trace.places[i].value;
    }
    const Pointers columns = pointers_to(slopes);
    const Mat curvature = units.asDiagonal() * gram_of(columns, length) * units.asDiagonal();
    const Vec descent = dots(columns, {residual.data()}, length).cwiseProduct(units);
    space_.count_passes(20 + size * (2 * basis_.size() + 3 + 0.25 * size));

    const double before = error;
    for (int attempt = 0; !(error < before); ++attempt) {
      Mat factor = curvature;
      factor.diagonal().setConstant(1 + damping);
      Vec change = descent;
      factor_ldlt(factor.data(), size, scratch.data());
      solve_ldlt(factor.data(), size, size, change.data());
      space_.work.add(100 + size * size * (3 + 0.03 * size));
      const double promised = change.dot(descent) + damping * change.squaredNorm();
      if (attempt == kAttempts || !(promised > stalled * before)) {
        if (attempt > 0) move(Vec::Zero(size));
        return;
      }
      move(change);
      damping = error < before ? std::max(damping / 10, 1e-14) : std::max(damping * 12, 1e-3 * attempt);
    }
    // At the pace of this step, the remaining ones would not get there.
    if (step > 1 && error * std::pow(error / before, 2 * (steps - step)) > wanted) return;
  }
}

double Fitter::cancelling() const {
  const View& view = space_.view;
  double size = std::abs(formula_.offset) * view.roots.matrix().norm();
  for (const Trace::Part& part : trace.sums[0].parts) {
    size += std::abs(part.addend->coefficient) * (part.value * view.roots).matrix().norm();
  }
  return size / view.target.matrix().norm();
}

double Fitter::surcharge() const {
  double cost = trace.strays() * kLaw.stray_cost;
  // Through a few points some sum or wave always passes, so there one plain shape is preferred.
  const bool is_short_curve = space_.view.subject.is_short_curve;
  cost += is_short_curve * kLaw.wiggle_cost * (count(formula_.addends) - 1 + 0.5 * formula_.free_offset);
  cost += kLaw.number_cost * std::log(std::max(cancelling() / kLaw.usual_cancelling, 1.0));
  for (const Trace::Sum& sum : trace.sums) {
    const bool is_tuned_pole =
        sum.factor->power < 0 && sum.varies && sum.base.minCoeff() < 0 && sum.base.maxCoeff() > 0;
    cost += is_tuned_pole * kLaw.stray_cost;
    const Function function = sum.factor->function;
    cost += is_short_curve * kLaw.wiggle_cost * (is_wave(function) || function == Function::abs);
    // Nor is a constant that happens to be 1 in the column's unit any more than luck.
    const bool is_lucky = sum.factor != &formula_ && !sum.factor->free_offset && !sum.parts[0].addend->free;
    cost += is_short_curve * kLaw.wiggle_cost * is_lucky;
    if (!is_wave(function)) continue;
    // Every further turn over the data is another chance to fit noise, and one that the rows cannot follow is noise.
    const double turns = (sum.argument.maxCoeff() - sum.argument.minCoeff()) / (2 * kPi);
    if (sum.factor->addends[0].free) cost += 2 * std::log(std::max(turns, 1.0));
    if (kRowsPerTurn * turns > space_.view.size()) cost += kLaw.stray_cost;
  }
  return cost;
}

Candidate fitted(Workspace& space, Formula formula, int steps) {
  Fitter fitter(space, formula);
  fitter.tune(steps);
  if (!(fitter.error < kInfinity)) return {};
  Candidate result{{}, fitter.error, fitter.surcharge()};
  tidy(space.view, formula);
  // What is left of a function of two arguments may have no first one to search in.
  if (any_factor(formula.addends, [](const Factor& factor) { return is_constant(factor); })) return {};
  result.cost += cost_of(space.view, formula);
  if (!std::isfinite(result.cost)) return {};
  result.formula = std::move(formula);
  space.work.add(60 * std::min(result.cost, kLaw.most_cost));
  return result;
}

}  // namespace termwise::laws
