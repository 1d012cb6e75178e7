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

}  // namespace

class FormTuner::Descent {
 public:
  Descent(FormTuner& tuner, Point start, double gain)
      : tuner_(tuner), point_(std::move(start)), gain_(gain), scales_(Vec::Zero(count(tuner.tuned_))) {}

  double loss() const { return point_.estimate.loss; }
  double negligible() const { return std::max(kCrawlingShare * gain_ * loss(), noise()); }

  bool linearise() {
    tuner_.monitor_.check();
    const Indices& tuned = tuner_.tuned_;
    const std::vector<Strip> slopes = reduced_slopes();
    const Strip residual{point_.estimate.residual};
    moving_.clear();
    descent_.resize(count(tuned));
    for (int i = 0; i < count(tuned); ++i) {
      if (slopes[i].values.size() == 0) continue;
      const double pull = slopes[i].dot(residual), value = point_.estimate.constants[tuned[i]];
      if (value == (pull > 0 ? tuner_.box_.highest : tuner_.box_.lowest)[tuned[i]]) continue;
      descent_[count(moving_)] = pull;
      moving_.push_back(i);
    }
    const int size = count(moving_);
    curvature_.resize(size, size);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) curvature_(j, i) = slopes[moving_[i]].dot(slopes[moving_[j]]);
    }
    promised_ = solve(0);
    if (pivot_ < kDegeneratePivot) degenerate_ = true;
    return !(promised_ <= std::max(gain_ * loss(), noise()) && promised_ >= 0);
  }

  double propose(double damping) { return solve(damping); }

  bool accept() {
    Vec constants = point_.estimate.constants;
    for (int i = 0; i < count(moving_); ++i) {
      const int index = tuner_.tuned_[moving_[i]];
      constants[index] = tuner_.box_.clamp(index, constants[index] + step_[i] / scales_[moving_[i]]);
    }
    Point next = tuner_.point_at(std::move(constants));
    if (!(next.estimate.loss < loss())) return false;
    point_ = std::move(next);
    return true;
  }

  Estimate finish() && {
    point_.estimate.converged = promised_ <= std::max(kConvergedGain * loss(), 1e4 * noise());
    point_.estimate.degenerate = degenerate_;
    return std::move(point_.estimate);
  }

 private:
  // How much rounding alone can change the loss.
  double noise() const { return std::sqrt(tuner_.rounding_ * loss()) / 8 + tuner_.rounding_; }

  // The slopes, less what the linear constants can do, each over the largest length that it has had. The slope of a
  // constant that can do nothing is empty.
  std::vector<Strip> reduced_slopes() {
    Estimate& here = point_.estimate;
    tuner_.curve_.set(here.constants);
    if (!tuner_.objective_.is_linear()) {
      const Arr values = tuner_.curve_.evaluate(tuner_.columns_);
      const Targets working = working_targets(tuner_.objective_, tuner_.targets_, values);
      tuner_.roots_ = working.weights.sqrt();
      here.residual = tuner_.roots_ * (working.values - values);
    }
    std::vector<Strip> slopes = tuner_.curve_.slopes(tuner_.columns_, tuner_.reaches_, tuner_.tuned_, tuner_.roots_);
    degenerate_ = point_.basis.rank() < count(tuner_.solved_) && !tuner_.has_linear_bounds_;
    for (int i = 0; i < count(slopes); ++i) {
      Strip& slope = slopes[i];
      slope.zero_undefined();
      const double plain = slope.norm();
      point_.basis.reduce(slope);
      const double own = point_.basis.rank() > 0 ? slope.norm() : plain;
      const int index = tuner_.tuned_[i];
      if (tuner_.box_.is_fixed(index)) {
        slope = {};
      } else if (own > kLeastOwnSlope * plain && own >= std::numeric_limits<double>::min()) {
        scales_[i] = std::max(scales_[i], own);
        slope.values *= 1 / scales_[i];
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
    step_.resize(size);
    pivot_ = factor_ldlt(factor_.data(), size, step_.data());
    step_ = descent_.head(size);
    solve_ldlt(factor_.data(), size, size, step_.data());
    // Rounding can make a barely damped matrix indefinite; its step is then tried, fails, and gets more damping.
    return pivot_ > 0 ? step_.dot(descent_.head(size)) + damping * step_.squaredNorm() : loss();
  }

  FormTuner& tuner_;
  Point point_;
  double gain_;
  Vec scales_;
  Indices moving_;  // positions in `tuned_`
  Mat curvature_, factor_;
  Vec descent_, step_;
  double promised_ = kInfinity, pivot_ = 1;
  bool degenerate_ = false;
};

FormTuner::FormTuner(Curve& curve, const Columns& columns, const Targets& targets, const Box& box, Monitor& monitor,
                     const Objective& objective, bool project)
    : curve_(curve),
      columns_(columns),
      targets_(targets),
      box_(box),
      monitor_(monitor),
      objective_(objective),
      reaches_(curve.reaches(columns)) {
  NameSet free(curve.names());
  for (int index = 0; index < curve.size(); ++index) free[curve.name_of(index)] |= !box.is_fixed(index);
  linear_ = project && objective.is_linear() ? curve.linear_names(free) : NameSet(curve.names());
  for (int name = 0; name < curve.names(); ++name) free[name] &= !linear_[name];
  solved_ = curve.constants_of(linear_);
  tuned_ = curve.constants_of(free);
  vanishes_ = curve.vanishes_with(linear_);
  for (int index : solved_) has_linear_bounds_ |= box.lowest[index] > -kInfinity || box.highest[index] < kInfinity;
  if (!objective.is_linear()) return;
  // In this unit the loss is at most about 1, however large or small the target.
  roots_ = targets.weights.sqrt();
  response_ = roots_ * targets.values;
  const double length = Strip{response_}.norm(), unit = length > 0 ? 1 / length : 1;
  response_ *= unit;
  roots_ *= unit * targets.exposure;
  rounding_ = kRounding * kRounding;
}

FormTuner::Point FormTuner::point_at(Vec constants) {
  Point point{{std::move(constants), kInfinity, {}}, StripBasis(count(solved_))};
  Estimate& estimate = point.estimate;
  for (int index : solved_) estimate.constants[index] = 0;
  if (!estimate.constants.allFinite()) return point;
  curve_.set(estimate.constants);
  double loss = 0;
  if (objective_.is_linear()) {
    Strip residual{response_};
    if (!vanishes_) residual.values -= roots_ * curve_.evaluate(columns_);
    if (!solved_.empty()) {
      std::vector<Strip> slopes = curve_.slopes(columns_, reaches_, solved_, roots_);
      const auto is_undefined = [](const Strip& slope) { return !std::isfinite(slope.values.sum()); };
      if (std::any_of(slopes.begin(), slopes.end(), is_undefined)) return point;
      if (has_linear_bounds_) {
        solve_within_bounds(point, slopes, residual);
      } else {
        solve_linear(point, std::move(slopes), residual);
      }
    }
    loss = residual.dot(residual);
    estimate.residual = std::move(residual.values);
  } else {
    loss = deviance_at(objective_, targets_, curve_.evaluate(columns_));
  }
  if (std::isfinite(loss) && estimate.constants.allFinite()) estimate.loss = std::max(loss, 0.0);
  return point;
}

void FormTuner::solve_linear(Point& point, std::vector<Strip> slopes, Strip& residual) const {
  for (Strip& slope : slopes) point.basis.add(std::move(slope));
  point.estimate.constants(solved_) = point.basis.weights(point.basis.reduce(residual));
}

// Holds every constant that crosses a bound at that bound, frees those that pull away from theirs, and repeats.
void FormTuner::solve_within_bounds(Point& point, const std::vector<Strip>& slopes, Strip& residual) const {
  const Strip target = residual;
  const int size = count(solved_);
  Vec& constants = point.estimate.constants;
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
      constants[solved_[i]] = box_.clamp(solved_[i], weights[i]);
      if (constants[solved_[i]] != weights[i]) held[i] = changed = true;
    }
    for (int i = 0; i < size && !changed && round < kReleasingRounds; ++i) {
      const int index = solved_[i];
      if (held[i] && constants[index] != (slopes[i].dot(residual) > 0 ? box_.highest : box_.lowest)[index]) {
        held[i] = false;
        changed = true;
      }
    }
  }
}

bool FormTuner::is_better(const Estimate& first, const Estimate& second) const {
  return first.loss * (1 + kEqualLoss) + std::sqrt(rounding_ * first.loss) + rounding_ < second.loss;
}

Estimate FormTuner::from(Vec constants, const Precision& precision) {
  Point start = point_at(std::move(constants));
  if (!start.estimate.is_defined()) return std::move(start.estimate);
  Descent descent(*this, std::move(start), precision.gain);
  DescentOptions options;
  options.steps = precision.steps;
  options.attempts = kAttempts;
  options.least_damping = 0;
  options.least_after_failure = kLeastDamping;
  descend(descent, options);
  return std::move(descent).finish();
}

}  // namespace termwise
