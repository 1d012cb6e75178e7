#include "laws/snapping.hpp"

#include "laws/fitting.hpp"
#include "linalg/ridge.hpp"
#include "model/model.hpp"

namespace termwise::laws {
namespace {

constexpr int kSnapPasses = 8, kRetuningSteps = 8;
constexpr double kSnapRidge = 1e-12;  // keeps the covariance finite where constants repeat each other's work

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
    std::vector<Arr> slopes;
    for (const Trace::Place& place : places_) slopes.push_back(trace.slope(place));
    slopes.insert(slopes.end(), space.view.given.begin(), space.view.given.end());
    const int size = count(slopes);
    Mat factor = gram_of(pointers_to(slopes), space.view.length());
    const Vec units = factor.diagonal().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
    factor = units.asDiagonal() * factor * units.asDiagonal();
    factor.diagonal().setConstant(1 + kSnapRidge);
    Vec scratch(size);
    factor_ldlt(factor.data(), size, scratch.data());
    covariance_.setIdentity(size, size);
    for (int j = 0; j < size; ++j) solve_ldlt(factor.data(), size, size, &covariance_(0, j));
    units_ = units;
    space.count_passes(size * (2 + 0.25 * size));
    space.work.add(size * size * (15 + 0.4 * size));
  }

  // Snaps the constant that has least to lose for what it saves, if any gains. Returns whether one did.
  bool snap_one(bool all_powers) {
    const double chi_square = std::max(fitter_.error, kLaw.least_error) / space_.evidence;
    int best = -1;
    double least = kInfinity, value = 0;
    for (int i = 0; i < count(places_); ++i) {
      const Trace::Place& place = places_[i];
      if (!*place.free) continue;
      std::optional<Snap> choice;
      double choice_price = 0;
      for (const Snap& snap : snaps_of(place)) {
        const double price =
            std::pow((snap.value - *place.value) / units_[i], 2) / std::abs(covariance_(i, i)) / chi_square;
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
    space_.work.add(count(places_) * (60 + 0.3 * count(places_)));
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
      for (double steps : {1, 2, 3, 4}) {
        const double power = std::round(steps * value) / steps;
        const double saving = power == 0 ? removal : kLaw.free_power_cost - power_cost(power);
        snaps_.push_back({power, std::max(saving, 1.0)});
      }
    } else if (place.kind == Constant::coefficient) {
      const double cost =
          kLaw.constant_cost + kLaw.addend_cost + cost_of(space_.view, owner.addends[place.part].product);
      if (count(owner.addends) > 1) snaps_.push_back({0, cost});
      if (place.sum > 0) snaps_.push_back({std::copysign(1, value), kLaw.constant_cost});
    } else if (is_wave(owner.function)) {
      snaps_.push_back({std::round(value / (kPi / 2)) * (kPi / 2), kLaw.constant_cost});
    } else {
      snaps_.push_back({0, kLaw.constant_cost + (place.sum > 0) * kLaw.function_cost});
      if (place.sum > 0) snaps_.push_back({std::copysign(1, value), kLaw.constant_cost - kLaw.number_cost});
    }
    return snaps_;
  }

  void fix(int index, double value) {
    const Vec column = covariance_.col(index), lean = column / column[index];
    const double shift = (value - *places_[index].value) / units_[index];
    for (int i = 0; i < count(places_); ++i) {
      if (*places_[i].free) *places_[i].value += lean[i] * units_[i] * shift;
    }
    covariance_ -= lean.lazyProduct(column.transpose());
    *places_[index].value = value;
    *places_[index].free = false;
  }

  Workspace& space_;
  Fitter fitter_;
  std::vector<Trace::Place> places_;
  Vec units_;       // the covariance is kept for constants scaled by these
  Mat covariance_;  // for an error of 1
  std::vector<Snap> snaps_;
};

}  // namespace

Candidate snapped(Workspace& space, Candidate candidate, bool all_powers) {
  // The second-order view may mislead far from the fit, so a batch that fails is halved.
  int most = kLaw.most_constants;
  for (int pass = 0; pass < kSnapPasses && most > 0 && candidate.error < kInfinity; ++pass) {
    Formula formula = candidate.formula;
    int snaps = 0;
    for (Snapper snapper(space, formula); snaps < most && snapper.snap_one(all_powers);) ++snaps;
    if (snaps == 0) break;
    tidy(space.view, formula);
    Candidate next = fitted(space, std::move(formula), kRetuningSteps);
    if (all_powers ? next.error < kInfinity : next.score(space.evidence) < candidate.score(space.evidence)) {
      candidate = std::move(next);
      all_powers = false;
    } else {
      most = all_powers ? 0 : snaps / 2;
    }
  }
  return candidate;
}

}  // namespace termwise::laws
