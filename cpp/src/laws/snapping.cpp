#include "laws/snapping.hpp"

#include "laws/fitting.hpp"
#include "linalg/curvature.hpp"

namespace termwise::laws {
namespace {

// A simple value for a constant, and the cost that it saves.
struct Snap {
  double value, saving;
};

// The constants of a fitted formula, and how each would move if another were forced from its best value.
class Snapper {
 public:
  Snapper(Workspace& space, Formula& formula) : space_(space), fitter_(space, formula), places_(fitter_.trace.places) {
    Trace& trace = fitter_.trace;
    for (int t = 0; t < count(formula.addends); ++t) {
      Addend& addend = formula.addends[t];
      places_.push_back({{Constant::coefficient, &addend.coefficient, &addend.free, &formula}, 0, t});
    }
    if (formula.free_offset) {
      places_.push_back({{Constant::offset, &formula.offset, &formula.free_offset, &formula}, 0, -1});
    }
    trace.differentiate(false);
    std::vector<Arr> jacobian;
    for (const Trace::Place& place : places_) jacobian.push_back(trace.derivative(place));
    jacobian.insert(jacobian.end(), space.view.given.begin(), space.view.given.end());
    const int size = count(jacobian);
    curvature_ = {gram_of(pointers_to(jacobian), space.view.length()), Vec::Zero(size), Vec::Zero(size)};
    space.count_passes(size * (size + 2));
  }

  // Snaps the constant that has least to lose for what it saves, if any gains. Returns whether one did.
  bool snap_one(bool all_powers) {
    const double chi_square = std::max(fitter_.error, kLeastError) / space_.effective_rows;
    int best = -1;
    double least = kInfinity, value = 0;
    for (int i = 0; i < count(places_); ++i) {
      const Trace::Place& place = places_[i];
      if (!*place.free) continue;
      std::optional<Snap> choice;
      double choice_price = 0;
      for (const Snap& snap : snaps_of(place)) {
        const double price = std::pow(snap.value - *place.value, 2) * curvature_.stiffness(i) / chi_square;
        if (all_powers && place.kind == Constant::power && !is_half_integer(snap.value)) continue;
        if (!choice || price - snap.saving < choice_price - choice->saving) {
          choice = snap;
          choice_price = price;
        }
      }
      if (!choice) continue;
      const double ratio = choice_price / choice->saving;
      if (ratio < least && (ratio < 1 || (all_powers && place.kind == Constant::power))) {
        best = i;
        least = ratio;
        value = choice->value;
      }
    }
    space_.count_passes(2 * count(places_));
    if (best >= 0) fix(best, value);
    return best >= 0;
  }

 private:
  const std::vector<Snap>& snaps_of(const Trace::Place& place) {
    const double value = *place.value;
    const Factor& owner = *place.owner;
    snaps_.clear();
    if (place.kind == Constant::power) {
      const double removal = cost_of(space_.view, Product{owner});
      for (double steps = 1; steps <= kLargestDenominator; ++steps) {
        const double power = std::round(steps * value) / steps;
        const double saving = power == 0 ? removal : 2 * kConstantCost - power_cost(power);
        snaps_.push_back({power, std::max(saving, 1.0)});
      }
    } else if (place.kind == Constant::coefficient) {
      const double cost = kConstantCost + kNodeCost + cost_of(space_.view, owner.addends[place.part].product);
      if (count(owner.addends) > 1) snaps_.push_back({0, cost});
      if (place.sum > 0) snaps_.push_back({std::copysign(1, value), kConstantCost});
    } else if (is_wave(owner.function)) {
      snaps_.push_back({std::round(value / (kPi / 2)) * (kPi / 2), kConstantCost});
    } else {
      snaps_.push_back({0, kConstantCost + (place.sum > 0) * kNodeCost});
      if (place.sum > 0) snaps_.push_back({std::copysign(1, value), kConstantCost - kNumberCost});
    }
    return snaps_;
  }

  void fix(int index, double value) {
    const Vec change = curvature_.hold(index, value - *places_[index].value);
    for (int i = 0; i < count(places_); ++i) {
      if (*places_[i].free) *places_[i].value += change[i];
    }
    *places_[index].value = value;
    *places_[index].free = false;
  }

  Workspace& space_;
  Fitter fitter_;
  std::vector<Trace::Place> places_;
  Curvature curvature_;
  std::vector<Snap> snaps_;
};

}  // namespace

Fitted snapped(Workspace& space, Fitted candidate, bool all_powers) {
  // The second-order view may mislead far from the fit, so a batch that fails is halved.
  int most = kMostConstants;
  for (int pass = 0; pass < kRoughSteps && most > 0 && candidate.error < kInfinity; ++pass) {
    Formula formula = candidate.formula;
    int snaps = 0;
    for (Snapper snapper(space, formula); snaps < most && snapper.snap_one(all_powers);) ++snaps;
    if (snaps == 0) break;
    tidy(space.view, formula);
    Fitted next = fitted(space, std::move(formula), kRoughSteps);
    if (all_powers ? next.error < kInfinity
                   : next.score(space.effective_rows) < candidate.score(space.effective_rows)) {
      candidate = std::move(next);
      all_powers = false;
    } else {
      most = all_powers ? 0 : snaps / 2;
    }
  }
  return candidate;
}

}  // namespace termwise::laws
