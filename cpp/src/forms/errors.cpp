// The covariance is the dispersion times the inverse of J'WJ, for the slopes J and the loss's working weights W.
#include "forms/errors.hpp"

#include <map>

#include "linalg/qr.hpp"

namespace termwise {
namespace {

constexpr double kOverdispersed = 2;   // standard deviations by which counts must scatter more than Poisson's law says
constexpr int kFewestGroups = 5;       // fewer cannot show how much groups differ
constexpr double kMostLeverage = 0.5;  // of a group, in constants
constexpr double kWildError = 5;       // ordinary errors; the robust loss gives such a row a seventh of its weight
constexpr double kSlopeStep = 1e-4;    // of an ordinary error, for a central difference
constexpr double kCertainVariance = 1e-6;
constexpr double kAllowedExcess = 1e-6;  // beyond the range of a probability, or of the largest count

// The deviation that gives the sandwich estimate for the robust loss, whose weights depend on the errors themselves.
double robust_deviation(const Objective& objective, const Targets& targets, const Arr& mean, double freedom) {
  const LossFunction& loss = objective.function();
  const double scale = objective.scale, step = kSlopeStep * scale;
  const auto pull = [&](const Arr& at) -> Arr {
    return loss.error(targets.values, at, scale) / loss.variance(targets.values, at, scale);
  };
  const Arr slopes = (pull(mean - step) - pull(mean + step)) / (2 * step);
  const double stiffness = slopes.mean(), trust = loss.variance(targets.values, mean, scale).inverse().mean();
  // Huber's correction for few rows.
  const double correction = 1 + (1 - freedom / count(mean)) * (slopes / stiffness - 1).square().mean();
  return correction * Strip{targets.weights.sqrt() * pull(mean)}.norm() * std::sqrt(trust / freedom) /
         std::abs(stiffness);
}

struct GroupScatter {
  Mat triangle;  // T, for which T'T is the scatter of the groups' pulls on the basis; empty for too few groups
  int groups = 0;
  bool is_complete = false;  // false if some group all but sets a constant, and so cannot show its error
};

GroupScatter scatter_between(const Arr& groups, const StripBasis& basis, const Arr& residual) {
  std::map<double, int> numbers;
  Indices number_of;
  for (double id : groups) number_of.push_back(numbers.try_emplace(id, count(numbers)).first->second);
  if (count(numbers) < kFewestGroups || basis.rank() == 0) return {};
  Mat pulls = Mat::Zero(count(numbers), basis.rank());
  Arr leverages = Arr::Zero(count(numbers));
  for (int j = 0; j < basis.rank(); ++j) {
    const Strip& unit = basis.unit(j);
    for (Index row = unit.first; row < unit.end(); ++row) {
      const double value = unit.values[row - unit.first];
      pulls(number_of[row], j) += value * residual[row];
      leverages[number_of[row]] += value * value;
    }
  }
  // The fit has already given way to each group by its leverage.
  pulls.array().colwise() /= (1 - leverages.min(kMostLeverage)).sqrt();
  return {qr_triangle(view(pulls)), count(numbers), leverages.maxCoeff() < kMostLeverage};
}

}  // namespace

FormFit assess(Curve& curve, const FormRows& rows, const Box& box, const Vec& constants, const Objective& objective,
               const Noise& noise) {
  FormFit fit;
  const Targets& targets = rows.targets;
  curve.set(constants);
  const Arr values = curve.evaluate(rows.columns);
  if (!values.allFinite()) return fit;
  fit.constants.assign(constants.begin(), constants.end());

  const Targets working = working_targets(objective, targets, values);
  Arr roots = working.weights.sqrt();
  const bool is_of_chance = objective.function().is_of_chance();
  if (is_of_chance) {  // A row whose outcome is called certain holds the fit as a bound does, and tells nothing.
    const Arr mean = allowed_values(objective.loss, values) * targets.exposure;
    const Arr variance = objective.function().variance(targets.values, mean, objective.scale);
    roots = (variance < kCertainVariance * std::min(variance.maxCoeff(), 1.0)).select(0, roots);
  }
  const Strip residual{roots * (working.values - values)};
  Indices free = curve.constants_of(NameSet(curve.names(), true));
  free.erase(std::remove_if(free.begin(), free.end(), [&](int index) { return box.is_fixed(index); }), free.end());
  StripBasis basis(count(free));
  for (Strip& slope : curve.slopes(rows.columns, curve.reaches(rows.columns), free, roots)) {
    slope.zero_undefined();
    basis.add(std::move(slope));
  }

  // Weights repeat outcomes of chance, and otherwise give each row's precision.
  const bool is_discrete = is_of_chance && (targets.values == targets.values.round()).all();
  const bool repeats = (is_discrete || noise.is_known) && (targets.weights == targets.weights.round()).all();
  fit.freedom = std::max((repeats ? targets.weights.sum() : static_cast<double>(rows.length())) - basis.rank(), 0.0);
  fit.error_freedom = fit.freedom;
  const double length = residual.norm();
  fit.deviance = objective.is_linear() ? length * length : deviance_at(objective, targets, values);
  double deviation = fit.freedom > 0 ? length / std::sqrt(fit.freedom) : std::nan("");
  if (objective.loss == Loss::robust) {
    const Arr mean = values * targets.exposure;
    if (fit.freedom > 0) deviation = robust_deviation(objective, targets, mean, fit.freedom);
    for (int row = 0; row < rows.length(); ++row) {
      if (std::abs(targets.values[row] - mean[row]) > kWildError * objective.scale) fit.outliers.push_back(row);
    }
  } else if (noise.is_known || is_discrete) {
    const bool is_overdispersed =
        objective.loss == Loss::poisson && deviation * deviation > 1 + kOverdispersed * std::sqrt(2 / fit.freedom);
    if (!is_overdispersed) {
      deviation = repeats || noise.is_known ? 1 : std::sqrt(targets.weights.mean());
      fit.error_freedom = kInfinity;
    }
  }
  fit.dispersion = deviation * deviation;
  if (is_of_chance) {
    const Arr allowed = allowed_values(objective.loss, values);
    fit.in_range = (values - allowed).abs().maxCoeff() <= kAllowedExcess * allowed.maxCoeff();
  }

  const int rank = basis.rank();
  std::vector<Mat> directions{deviation * Mat::Identity(rank, rank)};
  if (const GroupScatter scatter = scatter_between(noise.groups, basis, residual.values); scatter.groups > 0) {
    if (scatter.is_complete) directions.clear();
    directions.push_back(scatter.triangle.transpose());
    fit.error_freedom = std::min<double>(fit.error_freedom, scatter.groups - 1);
  }
  fit.standard_errors.resize(curve.size());
  for (const Mat& direction : directions) {
    Mat root = Mat::Zero(curve.size(), rank);
    for (int j = 0; j < rank; ++j) root(free, j) = basis.weights(direction.col(j));
    for (int index : free) {
      const double error = Strip{root.row(index).transpose()}.norm();
      if (!(error <= fit.standard_errors[index])) fit.standard_errors[index] = error;
    }
    fit.covariance_roots.emplace_back(root.data(), root.data() + root.size());
  }
  const std::vector<bool> redundant = basis.redundant();
  for (int i = 0; i < count(free); ++i) {
    if (redundant[i]) fit.standard_errors[free[i]] = kInfinity;
  }
  return fit;
}

}  // namespace termwise
