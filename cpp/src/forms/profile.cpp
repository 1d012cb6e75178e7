// The profile of a quantity is the least loss at each of its values. A fit with a quadratic penalty on the quantity
// ends on the profile, whatever the penalty's weight, and the penalty's gradient there is the profile's slope. Newton
// steps on the square root of the rise in loss, which is nearly straight, then find where that rise is the allowed one.
#include "forms/profile.hpp"

#include "forms/errors.hpp"
#include "forms/tuner.hpp"

namespace termwise {
namespace {

constexpr int kMostFits = 50;  // for one end
constexpr int kStepsPerFit = 100;
constexpr double kFitAccuracy = 1e-6;     // of the allowed rise
constexpr double kPenaltyStiffness = 10;  // in square root, as a multiple of the profile's own curvature
constexpr double kCloseEnough = 3e-3;     // of the root of the rise; a last Newton step then leaves about its square
constexpr double kMostGrowth = 5;         // of the distance from the estimate, in one step
constexpr double kEndless = 1e4;          // times the estimate and its margin together
constexpr double kRunOff = 100;           // times its estimate, at which a constant or a margin is as good as infinite
constexpr double kLeastProgress = 0.01;   // of a step; a quantity that moves less has met a bound or a limit
constexpr int kTrustedBisections = 3;     // a far point may be a poor local minimum, so it is then visited again

struct ProfilePoint {
  Vec constants;
  double distance = 0;  // of the quantity from its estimate, towards the end that is sought
  double root = 0;      // of the rise in loss, as a share of that of the allowed rise
  double slope = 0;     // of the root by the distance
};

class Profile {
 public:
  // The allowed rise is in the tuner's unit of loss. `tangent` is how the constants follow the quantity at `best`.
  Profile(FormTuner& tuner, Quantity& quantity, const Estimate& best, double rise, double margin, Vec tangent)
      : tuner_(tuner),
        quantity_(quantity),
        best_(best),
        estimate_(quantity.value(best.constants)),
        rise_(rise),
        margin_(margin),
        tangent_(std::move(tangent)) {}

  FormInterval interval() {
    const double low = end(-1);
    // Data that bend the wrong way put a half-saturation constant on a negative branch, which joins the positive one
    // at infinity. If they accept both, an upper limit would exclude the values that were meant.
    if (low == -kInfinity && estimate_ < 0 && accepts_mirror_of(farthest_)) return {low, kInfinity};
    return {low, end(1)};
  }

 private:
  bool accepts_mirror_of(const Vec& far) {
    const auto ran_off = far.array().abs() > kRunOff * best_.constants.array().abs();
    const Vec mirror = ran_off.select(-far, far);
    if (!tuner_.bounds().holds(mirror) || !(quantity_.value(mirror) > 0)) return false;
    tuner_.set_penalty(0, 0);
    return tuner_.at(mirror).loss < best_.loss + rise_;
  }

  // `side` is 1 or -1.
  double end(double side) {
    ProfilePoint inside{best_.constants, 0, 0, 1 / margin_}, last = inside;
    Vec direction = side * tangent_;
    farthest_ = best_.constants;
    double outside = kInfinity;
    // Forms often have a pole where a constant is zero, with another branch beyond it that is not to be jumped to.
    double zero = -side * estimate_ > 0 ? -side * estimate_ : kInfinity;
    for (int fits = 0, bisections = 0, stalls = 0; fits < kMostFits; ++fits) {
      double wanted = last.slope > 0 ? last.distance + (1 - last.root) / last.slope : kInfinity;
      if (std::abs(1 - last.root) < kCloseEnough && std::abs(wanted - last.distance) < kLeastProgress * last.distance) {
        return estimate_ + side * wanted;
      }
      if (wanted > inside.distance && wanted < outside) {
        bisections = 0;
      } else if (bisections++ == kTrustedBisections && outside < kInfinity) {
        wanted = std::exchange(outside, kInfinity);
        bisections = 0;
      } else {
        wanted = (inside.distance + outside) / 2;
      }
      wanted = std::min({wanted, std::max(kMostGrowth * inside.distance, margin_), zero});
      const double step = wanted - inside.distance;
      last = visit(side, wanted, last.root < 2 ? last.slope : inside.slope, inside, direction);
      if (!(last.root <= 1)) {
        outside = last.distance > inside.distance ? last.distance : wanted;
        continue;
      }
      const double progress = last.distance - inside.distance;
      stalls = progress < kLeastProgress * step ? stalls + 1 : 0;  // The first may be from a misjudged slope.
      // Where outcomes are separated, the margin is vast, and what stops the quantity is rounding.
      if (stalls == 2 && margin_ > kRunOff * std::abs(estimate_)) return side * kInfinity;
      if (stalls == 2) return estimate_ + side * std::max(last.distance, inside.distance);
      if (last.distance > kEndless * (std::abs(estimate_) + margin_)) {
        farthest_ = std::move(last.constants);
        return side * kInfinity;
      }
      if (wanted == zero) zero = kInfinity;
      if (!(progress > 0)) continue;
      direction = (last.constants - inside.constants) / progress;
      inside = last;
      if (inside.distance >= outside) outside = kInfinity;
    }
    return estimate_ + side * outside;
  }

  // The point of the profile near this distance, where its slope is expected to be about `slope`.
  ProfilePoint visit(double side, double distance, double slope, const ProfilePoint& from, const Vec& direction) {
    const double stiffness = kPenaltyStiffness * std::max(slope, 1 / distance),
                 root_weight = stiffness * std::sqrt(rise_);
    // The profile pulls the quantity back from the penalty's aim, by about this much.
    const double root_there = std::min(from.root + slope * (distance - from.distance), 1.0);
    const double allowance = slope > 0 ? root_there * (slope / stiffness) / stiffness : 0;
    const double aim = estimate_ + side * (distance + allowance);
    tuner_.set_penalty(aim, root_weight);
    Vec start = from.constants + (distance - from.distance) * direction;
    for (int index = 0; index < start.size(); ++index) start[index] = tuner_.bounds().clamp(index, start[index]);
    const double staying =
        best_.loss + rise_ * (square(from.root) + square(stiffness * (distance + allowance - from.distance)));
    const Precision precision{kStepsPerFit, kFitAccuracy * rise_ / (best_.loss + rise_), kNearbyDamping};
    Estimate predicted = tuner_.at(std::move(start));
    Estimate found =
        tuner_.from(predicted.loss < staying ? std::move(predicted) : tuner_.at(from.constants), precision);
    const double slack = side * (aim - quantity_.value(found.constants));
    const double root = std::sqrt(std::max((found.loss - best_.loss) / rise_ - square(stiffness * slack), 0.0));
    return {std::move(found.constants), distance + allowance - slack, root,
            stiffness * (stiffness * slack) / std::max(root, kCloseEnough)};
  }

  static double square(double value) { return value * value; }

  FormTuner& tuner_;
  Quantity& quantity_;
  const Estimate& best_;
  double estimate_, rise_, margin_;
  Vec tangent_;
  Vec farthest_;  // the last constants of a walk that found no end
};

}  // namespace

std::vector<FormInterval> profile_intervals(Curve& curve, const FormRows& rows, Loss loss, const ConstantBounds& bounds,
                                            const Vec& constants, const std::vector<FormQuantity>& quantities,
                                            Monitor& monitor) {
  std::vector<FormInterval> intervals(quantities.size());
  curve.set(constants);
  const FormLikelihood likelihood(curve, rows, loss);
  const double given_deviance = likelihood.deviance(curve);
  if (!std::isfinite(given_deviance)) return intervals;
  const LocalProblem local = likelihood.linearise(curve);
  // The robust loss levels off, so it would accept anything. Its rows keep the weights that the fit gave them.
  const bool is_robust = loss_function(loss).scale_follows_errors();
  const Targets reweighted = is_robust ? local.targets() : Targets{};
  const auto tuner_for = [&](Quantity* quantity) {
    return is_robust ? FormTuner(curve, rows.columns, reweighted, bounds, monitor, quantity)
                     : FormTuner(curve, likelihood, bounds, monitor, quantity);
  };
  const Mat root = JacobianBasis(curve, likelihood.columns_at(local), bounds, local.root_weights).inverse_root();
  FormTuner plain = tuner_for(nullptr);
  const Estimate best = plain.from(constants, kFull);
  if (!best.converged) return intervals;
  const double given_loss = (is_robust ? local.residual.square().sum() : given_deviance) * plain.loss_unit();

  for (int k = 0; k < count(quantities); ++k) {
    Quantity quantity(quantities[k].formula, curve.size());
    const Vec coordinates = root.transpose() * quantity.gradient(constants);
    const double margin = quantities[k].margin, length = coordinates.stableNorm();
    const double rise = (margin / length) * (margin / length) * plain.loss_unit();
    const bool is_resolved = rise * kFitAccuracy > std::sqrt(plain.rounding() * best.loss) + plain.rounding();
    if (!(rise < kInfinity && is_resolved && given_loss - best.loss < rise)) continue;
    FormTuner tuner = tuner_for(&quantity);
    Profile profile(tuner, quantity, best, rise, margin, root * (coordinates / length) / length);
    intervals[k] = profile.interval();
  }
  return intervals;
}

}  // namespace termwise
