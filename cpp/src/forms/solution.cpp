#include "forms/solution.hpp"

#include "forms/parts.hpp"
#include "forms/search.hpp"
#include "forms/thresholds.hpp"

namespace termwise {
namespace {

constexpr Precision kFromNearby{kFull.steps, kFull.gain, kNearbyDamping, kFull.corners};
constexpr double kEdgeMargin = 1e-12;  // of a constant; far more than rounding, and far less than any error
constexpr int kRescalings = 5;         // of the robust loss, whose scale follows from the fit

class Solver {
 public:
  Solver(Curve& curve, const FormRows& rows, const ConstantBounds& bounds, Loss loss, double effort, Monitor& monitor)
      : curve_(curve),
        rows_(rows),
        bounds_(bounds),
        objective_(make_objective(loss, Transform::identity, rows.targets)),
        effort_(effort),
        monitor_(monitor),
        best_{{}, FormLikelihood(curve, rows, loss)} {}

  Solution run(const Vec& starts) {
    if (best_.likelihood.is_least_squares()) {
      best_.estimate = least_squares(rows_.targets, starts);
    } else {
      under_loss(starts);
    }
    if (best_.estimate.is_defined() && (!best_.estimate.converged || best_.estimate.degenerate)) leave_edges();
    return std::move(best_);
  }

 private:
  // A fit may end pressed against the edge of the form's domain, where any other order of arithmetic falls outside it.
  void leave_edges() {
    Vec& constants = best_.estimate.constants;
    for (int index = 0; index < curve_.size(); ++index) {
      const double value = constants[index];
      const auto is_defined_at = [&](double share) {
        constants[index] = bounds_.clamp(index, value * (1 + share));
        return values_at(constants).allFinite();
      };
      const bool below = is_defined_at(-kEdgeMargin), above = is_defined_at(kEdgeMargin);
      constants[index] =
          below == above ? value : bounds_.clamp(index, value * (1 + (above ? kEdgeMargin : -kEdgeMargin)));
    }
  }

  Estimate least_squares(const Targets& targets, const Vec& starts) {
    FormTuner tuner(curve_, rows_.columns, targets, bounds_, monitor_);
    const auto has_start = [&](int index) { return !std::isnan(starts[index]); };
    const bool is_started = std::all_of(tuner.tuned().begin(), tuner.tuned().end(), has_start);
    const bool has_starts = std::any_of(tuner.tuned().begin(), tuner.tuned().end(), has_start);
    Estimate best = is_started ? tuner.from(starts, kFull) : searched(tuner, targets, starts);
    const bool can_search = std::count(tuner.linear().begin(), tuner.linear().end(), false) <= kMostGuessed;
    if (has_starts && can_search && (!best.converged || best.degenerate)) {
      Estimate other = searched(tuner, targets, Vec::Constant(curve_.size(), std::nan("")));
      if (tuner.is_better(other, best)) best = std::move(other);
    }
    if (!best.is_defined()) return best;
    scan_thresholds(curve_, rows_.columns, tuner, best);
    follow_conventions(curve_, tuner, starts, best);
    return best;
  }

  Estimate searched(FormTuner& tuner, const Targets& targets, const Vec& starts) {
    Estimate best;
    for (Vec& start : search_constants(curve_, rows_, targets, bounds_, starts, effort_, monitor_)) {
      Estimate found = tuner.from(std::move(start), kFromNearby);
      if (found.loss < best.loss) best = std::move(found);
    }
    return best;
  }

  // Least squares that resembles the loss finds the neighbourhood, and the loss itself the minimum.
  void under_loss(const Vec& starts) {
    const Targets& targets = rows_.targets;
    if (starts.allFinite()) settle(starts);
    if (best_.estimate.converged && !best_.estimate.degenerate) return;
    const auto look_at = [&](const Targets& working) {
      const Estimate found = least_squares(working, starts);
      if (found.is_defined()) settle(found.constants);
    };
    const auto look_from = [&](const Arr& values) { look_at(working_targets(objective_, targets, values)); };
    look_from(objective_.start(targets));
    if (objective_.function().scale_follows_errors()) {  // Seen from the median, a wild target has no say.
      const double median = weighted_median(targets.values / targets.exposure, targets.weights);
      look_from(Arr::Constant(rows_.length(), median));
    }
    if (!best_.estimate.is_defined()) return;
    curve_.set(best_.estimate.constants);
    look_at(best_.likelihood.linearise(curve_).targets());
  }

  void settle(const Vec& constants) {
    Solution found{{constants, kInfinity, {}}, best_.likelihood};
    const bool is_robust = objective_.function().scale_follows_errors();
    for (int round = 0; round <= (is_robust ? kRescalings : 0); ++round) {
      curve_.set(found.estimate.constants);
      if (is_robust) found.likelihood = FormLikelihood(curve_, rows_, objective_.loss);
      FormTuner tuner(curve_, found.likelihood, bounds_, monitor_);
      found.estimate = tuner.from(found.estimate.constants, round > 0 ? kFromNearby : kFull);
      if (!found.estimate.is_defined()) return;
      scan_thresholds(curve_, rows_.columns, tuner, found.estimate);
    }
    if (best_.estimate.is_defined()) {
      const bool is_narrower = found.likelihood.objective().scale < best_.likelihood.objective().scale;
      const auto loss_of = [&](const Solution& solution) {
        curve_.set(solution.estimate.constants);
        return (is_narrower ? found : best_).likelihood.deviance(curve_);
      };
      if (!(loss_of(found) < loss_of(best_) * (1 - kEqualLoss))) return;
    }
    best_ = std::move(found);
  }

  Arr values_at(const Vec& constants) {
    curve_.set(constants);
    return curve_.evaluate(rows_.columns);
  }

  Curve& curve_;
  const FormRows& rows_;
  const ConstantBounds& bounds_;
  const Objective objective_;  // for the search, with a scale that needs no fit
  double effort_;
  Monitor& monitor_;
  Solution best_;
};

}  // namespace

Solution solve_form(Curve& curve, const FormRows& rows, const ConstantBounds& bounds, const Vec& starts, Loss loss,
                    double effort, Monitor& monitor) {
  return Solver(curve, rows, bounds, loss, effort, monitor).run(starts);
}

}  // namespace termwise
