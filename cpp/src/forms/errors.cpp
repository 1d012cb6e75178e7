// The covariance is the dispersion times the inverse of J'WJ, for the Jacobian J and the loss's working weights W; or
// a sandwich, where the loss's own account of the noise cannot be relied on.
#include "forms/errors.hpp"

#include <map>

#include "forms/sandwich.hpp"
#include "forms/thresholds.hpp"
#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr double kOverdispersed = 2;  // standard deviations by which counts must scatter more than their law allows
constexpr double kWildError = 5;      // ordinary errors; the robust loss gives such a row a seventh of its weight
constexpr double kErrorStep = 1e-4;   // of an ordinary error, for a central difference
constexpr double kCertainVariance = 1e-6;
constexpr double kAllowedExcess = 1e-6;  // beyond the range of a probability, or of the largest count
constexpr double kWholeCount = 1e-6;     // the rounding that a rate times its weight may have

bool are_whole(const Arr& values) { return (values == values.round()).all(); }

// How many trials each target is the mean of, if the targets of a logistic or Poisson loss are counts; else empty.
Arr trials_of(const Targets& targets, Loss loss, const Noise& noise) {
  if (noise.trials.size() > 0) return noise.trials;
  if (are_whole(targets.values)) return Arr::Ones(targets.values.size());
  const Arr counts = targets.values * targets.weights;
  const bool are_trials = loss == Loss::logistic && are_whole(targets.weights) && targets.weights.maxCoeff() > 1;
  return are_trials || (counts - counts.round()).abs().maxCoeff() < kWholeCount ? targets.weights : Arr{};
}

class Assessment {
 public:
  Assessment(Curve& curve, const FormLikelihood& likelihood, const ConstantBounds& bounds, LocalProblem local,
             const Noise& noise)
      : objective_(likelihood.objective()),
        targets_(likelihood.rows().targets),
        noise_(noise),
        local_(without_certain_rows(std::move(local))),
        jacobian_(curve, likelihood.columns_at(local_), bounds, local_.root_weights),
        trials_(objective_.function().is_of_chance() ? trials_of(targets_, objective_.loss, noise) : Arr{}) {
    // Whole weights repeat rows whose noise is known, and any others give each row's precision.
    if (noise.is_known || trials_.size() > 0) {
      Arr repeats = trials_.size() > 0 ? Arr(targets_.weights / trials_) : targets_.weights;
      if (are_whole(repeats)) repeats_ = std::move(repeats);
    }
    const double observations = repeats_.size() > 0 ? repeats_.sum() : static_cast<double>(local_.values.size());
    freedom_ = std::max(observations - rank(), 0.0);
    length_ = Strip{local_.residual}.norm();
  }

  double squares() const { return length_ * length_; }

  void fill(FormFit& fit) {
    fit.rank = rank();
    fit.freedom = freedom_;
    fit.scale = objective_.scale;
    const double scatter = freedom_ > 0 ? length_ / std::sqrt(freedom_) : std::nan("");
    fit.dispersion = scatter * scatter;
    const std::vector<Indices> members = group_members();
    const NoiseModel of_rows = noise_of_rows(fit.dispersion);
    fit.noise = count(members) > 1 ? NoiseModel::groups : of_rows;
    const bool is_known = of_rows == NoiseModel::sigma || of_rows == NoiseModel::counts;
    const double deviation = is_known ? 1 : scatter, freedom = is_known ? kInfinity : freedom_;

    Mat root = jacobian_.inverse_root();
    Arr freedoms = Arr::Constant(jacobian_.size, freedom);
    const bool is_sandwich = fit.noise != of_rows || !(is_known || of_rows == NoiseModel::residuals);
    if (is_sandwich && rank() > 0 && deviation > 0) {
      if (objective_.function().scale_follows_errors()) root = root.lazyProduct(inverse_robust_curvature()).eval();
      Sandwich sandwich = sandwich_for(root, members, deviation, freedom);
      if (fit.noise == NoiseModel::overdispersed) {  // In units of the counts' own variance, that is 1.
        sandwich.covariance *= deviation * deviation;
        raise_to_identity(sandwich, fit.dispersion, freedom_);
        sandwich.covariance /= deviation * deviation;
      }
      root = root.lazyProduct(square_root_of(std::move(sandwich.covariance))).eval();
      freedoms = std::move(sandwich.freedoms);
    }
    root *= deviation;
    fit.covariance_root.assign(root.data(), root.data() + root.size());
    fit.error_freedoms.assign(freedoms.begin(), freedoms.end());
    fit.standard_errors.resize(jacobian_.size);
    const std::vector<bool> redundant = jacobian_.basis.redundant();
    for (int i = 0; i < count(jacobian_.free); ++i) {
      const int index = jacobian_.free[i];
      fit.standard_errors[index] = redundant[i] ? kInfinity : Strip{root.row(index).transpose()}.norm();
    }
  }

 private:
  int rank() const { return jacobian_.basis.rank(); }
  Arr mean_at(const Arr& values) const { return allowed_values(objective_.loss, values) * targets_.exposure; }
  Arr variance_at(const Arr& mean) const {
    return objective_.function().variance(targets_.values, mean, objective_.scale);
  }

  // A row whose outcome is called certain holds the fit as a bound does, and tells nothing.
  LocalProblem without_certain_rows(LocalProblem local) const {
    if (!objective_.function().is_of_chance()) return local;
    const Arr variance = variance_at(mean_at(local.values));
    const Arr counted = (variance >= kCertainVariance * std::min(variance.maxCoeff(), 1.0)).cast<double>();
    local.root_weights *= counted;
    local.residual *= counted;
    return local;
  }

  // For counts that are overdispersed, this also sets the dispersion.
  NoiseModel noise_of_rows(double& dispersion) const {
    if (objective_.function().scale_follows_errors()) return NoiseModel::sandwich;
    if (noise_.is_known) return NoiseModel::sigma;
    if (trials_.size() == 0) return NoiseModel::residuals;
    if (repeats_.size() == 0) return NoiseModel::sandwich;
    // Pearson's statistic, less the part that follows the sign of each error (Farrington, 1996). That part swamps it
    // where expected counts are small, and an outcome of 0 or 1 has no other.
    const Arr mean = mean_at(local_.values), errors = targets_.values - mean;
    const Arr counted = repeats_ * (local_.root_weights > 0).cast<double>();
    const bool is_binomial = objective_.loss == Loss::logistic;
    const Arr skew = is_binomial ? Arr(errors * (1 - 2 * mean)) : errors;
    const double excess = (counted * ((trials_ * errors.square() - skew) / variance_at(mean) - 1)).sum();
    const double informative = is_binomial ? (counted * (1 - trials_.inverse())).sum() : counted.sum();
    const double freedom = informative * (1 - rank() / counted.sum());
    if (!(freedom > 0 && excess + informative - freedom > kOverdispersed * std::sqrt(2 * freedom))) {
      return NoiseModel::counts;
    }
    dispersion = (excess + informative) / freedom;
    return NoiseModel::overdispersed;
  }

  std::vector<Indices> group_members() const {
    std::map<double, int> numbers;
    std::vector<Indices> members;
    for (int row = 0; row < noise_.groups.size(); ++row) {
      const auto [entry, is_new] = numbers.try_emplace(noise_.groups[row], count(members));
      if (is_new) members.emplace_back();
      members[entry->second].push_back(row);
    }
    return members;
  }

  // The loss's own curvature is less than that of its working weights, since those fall as an error grows.
  Mat inverse_robust_curvature() const {
    const Arr mean = mean_at(local_.values);
    const double step = kErrorStep * objective_.scale;
    const auto score = [&](const Arr& at) -> Arr { return (targets_.values - at) / variance_at(at); };
    const Arr shares = (score(mean - step) - score(mean + step)) / (2 * step) * variance_at(mean);
    Mat curvature = weighted_gram(jacobian_.basis, shares), inverse = Mat::Identity(rank(), rank());
    if (!factor_positive(curvature)) {  // The constants are at no minimum, so only its mean can be trusted.
      return inverse / std::abs((shares / variance_at(mean)).sum() / variance_at(mean).inverse().sum());
    }
    for (int j = 0; j < rank(); ++j) solve_ldlt(curvature.data(), rank(), rank(), inverse.col(j).data());
    return inverse;
  }

  // In units of the deviation, so that no square overflows.
  Sandwich sandwich_for(const Mat& root, const std::vector<Indices>& members, double deviation, double freedom) const {
    Strip residual{local_.residual / deviation};
    jacobian_.basis.reduce(residual);
    Mat contrasts = root.transpose();
    for (Index index = 0; index < contrasts.cols(); ++index) contrasts.col(index).stableNormalize();
    const SandwichInput input{jacobian_.basis, residual.values, contrasts, freedom};
    if (count(members) > 1) return sandwich_by_group(input, members);
    return sandwich_by_row(input, repeats_.size() > 0 ? repeats_ : Arr::Ones(residual.values.size()));
  }

  const Objective& objective_;
  const Targets& targets_;
  const Noise& noise_;
  LocalProblem local_;
  JacobianBasis jacobian_;
  Arr trials_;   // empty unless the targets are counts
  Arr repeats_;  // how many observations each row stands for; empty if weights are no counts of them
  double freedom_ = 0, length_ = 0;
};

}  // namespace

JacobianBasis::JacobianBasis(Curve& curve, const Columns& columns, const ConstantBounds& bounds,
                             const Arr& root_weights)
    : size(curve.size()), free(curve.constants_of(NameSet(curve.names(), true))) {
  free.erase(std::remove_if(free.begin(), free.end(), [&](int index) { return bounds.is_fixed(index); }), free.end());
  basis = StripBasis(count(free));
  for (Strip& column : curve.jacobian(columns, curve.supports(columns), free, root_weights)) {
    column.zero_undefined();
    basis.add(std::move(column));
  }
}

Mat JacobianBasis::inverse_root() const {
  Mat root = Mat::Zero(size, basis.rank());
  for (int j = 0; j < basis.rank(); ++j) root(free, j) = basis.weights(Vec::Unit(basis.rank(), j));
  return root;
}

FormFit assess(Curve& curve, const FormLikelihood& likelihood, const ConstantBounds& bounds, const Vec& constants,
               const Noise& noise) {
  FormFit fit;
  curve.set(constants);
  LocalProblem local = likelihood.linearise(curve);
  if (!local.values.allFinite()) return fit;
  fit.constants.assign(constants.begin(), constants.end());

  const Objective& objective = likelihood.objective();
  const Targets& targets = likelihood.rows().targets;
  if (objective.function().is_of_chance()) {
    const Arr allowed = allowed_values(objective.loss, local.values);
    fit.in_range = (local.values - allowed).abs().maxCoeff() <= kAllowedExcess * allowed.maxCoeff();
  }
  for (int row = 0; row < local.values.size() && objective.function().scale_follows_errors(); ++row) {
    const double error = targets.values[row] - local.values[row] * targets.exposure[row];
    if (std::abs(error) > kWildError * objective.scale) fit.outliers.push_back(row);
  }
  Assessment assessment(curve, likelihood, bounds, std::move(local), noise);
  assessment.fill(fit);
  for (int index = 0; index < curve.size(); ++index) {  // A threshold has no slope, however well the rows place it.
    double& error = fit.standard_errors[index];
    if (std::isinf(error) && is_threshold(curve, curve.name_of(index))) error = std::nan("");
  }
  fit.deviance = likelihood.is_least_squares() ? assessment.squares() : likelihood.deviance(curve);
  return fit;
}

}  // namespace termwise
