#include "forms/tuner.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();  // of a residual, relative to its target
constexpr double kLeastDamping = 1e-15;   // on top of any other, as a share of each slope's present curvature
constexpr int kAttempts = 30;             // enough to go from the least damping to a step too short to fail
constexpr double kLeastOwnSlope = 1e-13;  // a slope with less than this share outside the linear ones is one of them
constexpr double kDegeneratePivot = 1e-13;
constexpr double kIdleEffect = 1e-7;     // a constant that moves the curve by less than this share of the residual
constexpr double kConvergedGain = 1e-7;  // the share of the loss that a converged fit may still promise
constexpr double kCrawlingShare = 0.01;  // of the precision; a damped step that promises less ends a descent
constexpr int kReleasingRounds = 8;      // after these, a bound that holds a linear constant keeps it, to end any cycle
constexpr double kCornerProbe = 1e-8;    // the share of the loss that a step promises which looks just past a corner
constexpr double kCornerStiffness = 1e10;  // a curvature that keeps steps from crossing a corner

bool has_corners(const Product& form) {
  return any_factor(form, [](const Factor& factor) {
    const Function function = factor.function;
    return function == Function::hinge || function == Function::abs || function == Function::minimum ||
           function == Function::maximum || function == Function::step || function == Function::sign;
  });
}

}  // namespace

class FormTuner::Descent {
 public:
  Descent(FormTuner& tuner, Estimate start, double gain)
      : tuner_(tuner), point_(std::move(start)), gain_(gain), scales_(Vec::Zero(count(tuner.tuned_))) {}

  double loss() const { return point_.loss; }
  double negligible() const { return std::max(kCrawlingShare * gain_ * loss(), noise()); }

  bool linearise() {
    tuner_.monitor_.check();
    const Indices& tuned = tuner_.tuned_;
    const std::vector<Strip> slopes = reduced_jacobian();
    const Strip residual{point_.residual};
    const double penalty_residual = tuner_.penalty_residual(point_.constants);
    moving_.clear();
    descent_.resize(count(tuned));
    for (int i = 0; i < count(tuned); ++i) {
      if (slopes[i].values.size() == 0) continue;
      const double descent = slopes[i].dot(residual) + penalty_slopes_[i] * penalty_residual,
                   value = point_.constants[tuned[i]];
      if (value == (descent > 0 ? tuner_.bounds_.highest : tuner_.bounds_.lowest)[tuned[i]]) continue;
      descent_[count(moving_)] = descent;
      moving_.push_back(i);
    }
    const int size = count(moving_);
    curvature_.resize(size, size);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        const int a = moving_[i], b = moving_[j];
        curvature_(j, i) = slopes[a].dot(slopes[b]) + penalty_slopes_[a] * penalty_slopes_[b];
      }
    }
    promised_ = solve(0);
    if (pivot_ < kDegeneratePivot && corners_.empty()) degenerate_ = true;
    return !(promised_ <= std::max(gain_ * loss(), noise()) && promised_ >= 0);
  }

  double propose(double damping) { return solve(damping); }

  bool accept() {
    Estimate next = stepped();
    if (!(next.loss < loss())) return false;
    point_ = std::move(next);
    return true;
  }

  bool is_converged() const {
    return promised_ <= std::max({kConvergedGain * loss(), 1e4 * noise(), deviance_rounding_});
  }

  // Where the gradient reverses just downhill of the point, the loss has a corner, as it does when a knot lies on a
  // row. Later steps then keep to the plane in which the gradients on its two sides agree. False if there is none.
  bool follow_corner() {
    if (!linearise()) return false;
    const double steepest = solve(count(moving_));  // This damping outweighs the curvature.
    if (!(steepest > 0)) return false;
    step_ *= kCornerProbe * loss() / steepest;
    Descent beyond(tuner_, stepped(), gain_);
    if (!beyond.point_.is_defined()) return false;
    beyond.linearise();
    const Vec change = (beyond.point_.constants - point_.constants)(tuner_.tuned_);
    if (!(beyond.downhill().dot(change) < 0)) return false;
    corners_.push_back(downhill() - beyond.downhill());
    return true;
  }

  void leave_corners() { corners_.clear(); }

  Estimate finish() && {
    point_.converged = is_converged();
    point_.degenerate = degenerate_;
    return std::move(point_);
  }

 private:
  // Half the negative gradient, by each tuned constant that can move.
  Vec downhill() const {
    Vec result = Vec::Zero(scales_.size());
    for (int i = 0; i < count(moving_); ++i) result[moving_[i]] = descent_[i] * scales_[moving_[i]];
    return result;
  }

  Estimate stepped() {
    Vec constants = point_.constants;
    for (int i = 0; i < count(moving_); ++i) {
      const int index = tuner_.tuned_[moving_[i]];
      constants[index] = tuner_.bounds_.clamp(index, constants[index] + step_[i] / scales_[moving_[i]]);
    }
    return tuner_.at(std::move(constants));
  }

  std::vector<Strip> weighted_jacobian() {
    Curve& curve = tuner_.curve_;
    curve.set(point_.constants);
    if (!tuner_.likelihood_)
      return curve.jacobian(tuner_.columns_, tuner_.supports_, tuner_.tuned_, tuner_.root_weights_);
    LocalProblem local = tuner_.likelihood_->linearise(curve);
    point_.residual = std::move(local.residual);
    deviance_rounding_ = kRounding * (local.root_weights * local.values)
                                         .square()
                                         .min(tuner_.targets_.weights * (1 + tuner_.targets_.values.abs()))
                                         .sum();
    return curve.jacobian(tuner_.likelihood_->columns_at(local), tuner_.supports_, tuner_.tuned_, local.root_weights);
  }

  // How much rounding alone can change the loss.
  double noise() const { return std::sqrt(tuner_.rounding_ * loss()) / 8 + tuner_.rounding_; }

  // The slopes, less what the linear constants can do, each over the largest length that it has had. The slope of a
  // constant that can do nothing is empty.
  std::vector<Strip> reduced_jacobian() {
    Estimate& here = point_;
    std::vector<Strip> slopes = weighted_jacobian();
    penalty_slopes_.setZero(count(slopes));
    if (tuner_.quantity_) {
      penalty_slopes_ = tuner_.penalty_root_weight_ * tuner_.quantity_->gradient(here.constants)(tuner_.tuned_);
    }
    degenerate_ = point_.basis.rank() < count(tuner_.solved_) && !tuner_.has_linear_bounds_;
    for (int i = 0; i < count(slopes); ++i) {
      Strip& slope = slopes[i];
      slope.zero_undefined();
      const double plain = slope.norm();
      point_.basis.reduce(slope);
      double own = point_.basis.rank() > 0 ? slope.norm() : plain;
      if (penalty_slopes_[i] != 0) own = std::hypot(own, penalty_slopes_[i]);
      const int index = tuner_.tuned_[i];
      if (tuner_.bounds_.is_fixed(index)) {
        slope = {};
      } else if (own > kLeastOwnSlope * plain && own >= std::numeric_limits<double>::min()) {
        scales_[i] = std::max(scales_[i], own);
        slope.values *= 1 / scales_[i];
        penalty_slopes_[i] /= scales_[i];
        const double effect = own * std::abs(here.constants[index]);
        if (effect > 0 && effect < kIdleEffect * std::sqrt(loss())) degenerate_ = true;
      } else {
        slope = {};
        degenerate_ = true;
      }
    }
    return slopes;
  }

  // Sets the step, and returns the gain that it promises.
  double solve(double damping) {
    const int size = count(moving_);
    factor_ = curvature_;
    factor_.diagonal().array() += damping + kLeastDamping * curvature_.diagonal().array();
    for (const Vec& corner : corners_) {
      const Vec normal = corner(moving_).cwiseQuotient(scales_(moving_)).normalized();
      factor_ += (kCornerStiffness * (1 + damping)) * normal * normal.transpose();
    }
    step_.resize(size);
    pivot_ = factor_ldlt(factor_.data(), size, step_.data());
    step_ = descent_.head(size);
    solve_ldlt(factor_.data(), size, size, step_.data());
    // Rounding can make a barely damped matrix indefinite; its step is then tried, fails, and gets more damping.
    return pivot_ > 0 ? step_.dot(descent_.head(size)) + damping * step_.squaredNorm() : loss();
  }

  FormTuner& tuner_;
  Estimate point_;
  double gain_;
  Vec scales_;
  Indices moving_;  // positions in `tuned_`
  Mat curvature_, factor_;
  Vec descent_, step_;
  Vec penalty_slopes_;            // by each tuned constant, scaled as the Jacobian is
  std::vector<Vec> corners_;      // the jumps in the gradient across those that steps keep to
  double deviance_rounding_ = 0;  // of a deviance that is a difference of logarithms
  double promised_ = kInfinity, pivot_ = 1;
  bool degenerate_ = false;
};

FormTuner::FormTuner(Curve& curve, const Columns& columns, const Targets& targets, const FormLikelihood* likelihood,
                     const ConstantBounds& bounds, Monitor& monitor, Quantity* quantity)
    : curve_(curve),
      columns_(columns),
      targets_(targets),
      bounds_(bounds),
      monitor_(monitor),
      likelihood_(likelihood),
      quantity_(quantity),
      supports_(curve.supports(columns)) {
  NameSet free(curve.names());
  for (int index = 0; index < curve.size(); ++index) free[curve.name_of(index)] |= !bounds.is_fixed(index);
  NameSet solvable = likelihood ? NameSet(curve.names()) : free;
  for (int index = 0; quantity && index < curve.size(); ++index)
    solvable[curve.name_of(index)] &= !quantity->reads(index);
  linear_ = curve.linear_names(solvable);
  for (int name = 0; name < curve.names(); ++name) free[name] &= !linear_[name];
  solved_ = curve.constants_of(linear_);
  tuned_ = curve.constants_of(free);
  vanishes_ = curve.vanishes_with(linear_);
  for (int index : solved_)
    has_linear_bounds_ |= bounds.lowest[index] > -kInfinity || bounds.highest[index] < kInfinity;
  if (likelihood) return;
  // In this unit the loss is at most about 1, however large or small the target.
  root_weights_ = targets.weights.sqrt();
  response_ = root_weights_ * targets.values;
  const double length = Strip{response_}.norm();
  unit_ = length > 0 ? 1 / length : 1;
  response_ *= unit_;
  root_weights_ *= unit_ * targets.exposure;
  rounding_ = kRounding * kRounding;
}

double FormTuner::penalty_residual(const Vec& constants) const {
  return quantity_ ? penalty_root_weight_ * (aim_ - quantity_->value(constants)) : 0;
}

Estimate FormTuner::at(Vec constants) {
  Estimate point{std::move(constants), kInfinity, {}, false, false, StripBasis(count(solved_))};
  for (int index : solved_) point.constants[index] = 0;
  if (!point.constants.allFinite()) return point;
  curve_.set(point.constants);
  double loss = 0;
  if (!likelihood_) {
    Strip residual{response_};
    if (!vanishes_) residual.values -= root_weights_ * curve_.evaluate(columns_);
    if (!solved_.empty()) {
      std::vector<Strip> slopes = curve_.jacobian(columns_, supports_, solved_, root_weights_);
      const auto is_undefined = [](const Strip& slope) { return !std::isfinite(slope.values.sum()); };
      if (std::any_of(slopes.begin(), slopes.end(), is_undefined)) return point;
      if (has_linear_bounds_) {
        solve_within_bounds(point, slopes, residual);
      } else {
        solve_linear(point, std::move(slopes), residual);
      }
    }
    loss = residual.dot(residual);
    point.residual = std::move(residual.values);
  } else {
    loss = likelihood_->deviance(curve_);
  }
  const double penalty_root = penalty_residual(point.constants);
  loss += penalty_root * penalty_root;
  if (std::isfinite(loss) && point.constants.allFinite()) point.loss = std::max(loss, 0.0);
  return point;
}

void FormTuner::solve_linear(Estimate& point, std::vector<Strip> slopes, Strip& residual) const {
  for (Strip& slope : slopes) point.basis.add(std::move(slope));
  point.constants(solved_) = point.basis.weights(point.basis.reduce(residual));
}

// Holds every constant that crosses a bound at that bound, frees those that pull away from theirs, and repeats.
void FormTuner::solve_within_bounds(Estimate& point, const std::vector<Strip>& slopes, Strip& residual) const {
  const Strip target = residual;
  const int size = count(solved_);
  Vec& constants = point.constants;
  std::vector<char> held(size);
  bool changed = true;
  for (int round = 0; changed; ++round) {
    residual = target;
    point.basis = StripBasis(size);
    for (int i = 0; i < size; ++i) {
      if (held[i]) residual.subtract(constants[solved_[i]], slopes[i]);
      point.basis.add(held[i] ? Strip{} : slopes[i]);
    }
    const Vec weights = point.basis.weights(point.basis.reduce(residual));
    if (!weights.allFinite()) {
      constants(solved_) = weights;
      return;
    }
    changed = false;
    for (int i = 0; i < size; ++i) {
      if (held[i]) continue;
      constants[solved_[i]] = bounds_.clamp(solved_[i], weights[i]);
      if (constants[solved_[i]] != weights[i]) held[i] = changed = true;
    }
    for (int i = 0; i < size && !changed && round < kReleasingRounds; ++i) {
      const int index = solved_[i];
      if (held[i] && constants[index] != (slopes[i].dot(residual) > 0 ? bounds_.highest : bounds_.lowest)[index]) {
        held[i] = false;
        changed = true;
      }
    }
  }
}

bool FormTuner::is_better(const Estimate& first, const Estimate& second) const {
  return first.loss * (1 + kEqualLoss) + std::sqrt(rounding_ * first.loss) + rounding_ < second.loss;
}

Estimate FormTuner::from(Estimate start, const Precision& precision) {
  if (!start.is_defined()) return start;
  Descent descent(*this, std::move(start), precision.gain);
  DescentOptions options;
  options.steps = precision.steps;
  options.attempts = kAttempts;
  options.first_damping = precision.first_damping;
  options.least_damping = 0;
  options.least_after_failure = kLeastDamping;
  descend(descent, options);
  for (int round = 0; round < precision.corners && !descent.is_converged() && has_corners(curve_.form()); ++round) {
    const double before = descent.loss();
    if (!descent.follow_corner()) break;
    descend(descent, options);
    if (descent.loss() > before * (1 - kConvergedGain)) continue;
    descent.leave_corners();  // Further along, the loss may fall on one side.
    descend(descent, options);
  }
  return std::move(descent).finish();
}

}  // namespace termwise
