#include "forms/likelihood.hpp"

namespace termwise {
namespace {

constexpr int kProjectionSteps = 60;
constexpr double kProjectionGain = 1e-15;  // the share of the distances that is not worth another step
constexpr double kCellStep = 1e-4;         // of a cell's standard deviation, for a central difference
constexpr double kSmallAngle = 1e-8;
constexpr double kGoodStep = 0.25;  // the share of its promised gain below which a row's step is halved

// Twice the integral of (y - t) / (t^2 + scale^2) from the mean to y: the gamma deviance, if the scale is small.
Arr relative_deviance(const Arr& y, const Arr& mean, double scale) {
  const Arr a = y / scale, m = mean / scale, change = (a - m) * (a + m) / (m.square() + 1);
  const Arr log_ratio =
      change.minCoeff() > -0.5 ? Arr(change.log1p()) : Arr(((a.square() + 1) / (m.square() + 1)).log());
  const Arr across = 1 + a * m, tangent = (a - m) / across;
  // For a target of one sign the angles are so small that they equal their tangents.
  if (across.minCoeff() > 0 && tangent.abs().maxCoeff() < kSmallAngle) return 2 * a * tangent - log_ratio;
  return 2 * a * (a - m).binaryExpr(across, [](double up, double along) { return std::atan2(up, along); }) - log_ratio;
}

}  // namespace

// Each row's nearest point on the curve. Distances are in standard deviations.
struct FormLikelihood::Projection {
  Mat shifts;  // of the cells, with a column for each column that is measured with error
  std::vector<Arr> cells;
  Arr values, squared_distance;
  // To first order about that point: the error at the recorded cells, and its variance.
  Arr error, variance;
};

Targets LocalProblem::targets() const {
  return {(root_weights > 0).select(values + residual / root_weights, values), root_weights.square(),
          Arr::Ones(values.size())};
}

FormLikelihood::FormLikelihood(const Curve& curve, const FormRows& rows, Loss loss) : rows_(&rows) {
  const bool needs_errors = loss_function(loss).scale_follows_errors();
  const Arr mean = needs_errors ? Arr(curve.evaluate(rows.columns) * rows.targets.exposure) : Arr{};
  objective_ = make_objective(loss, Transform::identity, rows.targets, mean);
}

Columns FormLikelihood::columns_with(const std::vector<Arr>& cells) const {
  std::vector<const double*> addresses;
  for (int column = 0; column < rows_->columns.size(); ++column) addresses.push_back(rows_->columns[column].data());
  for (int k = 0; k < count(cells); ++k) addresses[rows_->column_errors[k].column] = cells[k].data();
  return {std::move(addresses), rows_->length()};
}

// Gauss-Newton steps on all the rows at once, each with a step length of its own.
FormLikelihood::Projection FormLikelihood::project(const Curve& curve) const {
  const Targets& targets = rows_->targets;
  const auto& errors = rows_->column_errors;
  const auto cells_at = [&](const Mat& shifts) {
    std::vector<Arr> cells;
    for (int k = 0; k < count(errors); ++k) {
      cells.push_back(rows_->columns[errors[k].column] + errors[k].sigma * shifts.col(k).array());
    }
    return cells;
  };
  const auto values_at = [&](const Mat& shifts) { return curve.evaluate(columns_with(cells_at(shifts))); };
  const auto distance_at = [&](const Mat& shifts, const Arr& values) -> Arr {
    return (targets.values - values * targets.exposure).square() + shifts.array().square().rowwise().sum();
  };
  Projection best;
  best.shifts = Mat::Zero(rows_->length(), count(errors));
  best.values = values_at(best.shifts);
  best.squared_distance = distance_at(best.shifts, best.values);
  Arr lengths = Arr::Ones(rows_->length());
  Mat gradient(rows_->length(), count(errors));
  for (int step = 0;; ++step) {
    for (int k = 0; k < count(errors); ++k) {
      Mat above = best.shifts, below = best.shifts;
      above.col(k).array() += kCellStep;
      below.col(k).array() -= kCellStep;
      const Arr slope = (values_at(above) - values_at(below)) * targets.exposure / (2 * kCellStep);
      gradient.col(k) = slope.isFinite().select(slope, 0);
    }
    best.error =
        targets.values - best.values * targets.exposure + (gradient.array() * best.shifts.array()).rowwise().sum();
    best.variance = 1 + gradient.array().square().rowwise().sum();
    const Arr promised = (best.squared_distance - best.error.square() / best.variance) * lengths;
    if (step == kProjectionSteps || !(promised.sum() > kProjectionGain * best.squared_distance.sum())) break;
    const Mat nearest = gradient.array().colwise() * (best.error / best.variance);
    const Mat shifts = best.shifts.array() + (nearest - best.shifts).array().colwise() * lengths;
    const Arr values = values_at(shifts), distance = distance_at(shifts, values);
    for (Index row = 0; row < rows_->length(); ++row) {
      const double gain = best.squared_distance[row] - distance[row];
      if (!(gain > kGoodStep * promised[row])) lengths[row] /= 2;
      if (!(gain > 0)) continue;
      best.shifts.row(row) = shifts.row(row);
      best.values[row] = values[row];
      best.squared_distance[row] = distance[row];
    }
  }
  best.cells = cells_at(best.shifts);
  return best;
}

double FormLikelihood::deviance(const Curve& curve) const {
  const Targets& targets = rows_->targets;
  if (!rows_->column_errors.empty()) return (targets.weights * project(curve).squared_distance).sum();
  const Arr values = curve.evaluate(rows_->columns), allowed = allowed_values(objective_.loss, values);
  const Arr mean = allowed * targets.exposure, excess = (values - allowed) * targets.exposure;
  if (objective_.function().fits_median()) {
    return (targets.weights * relative_deviance(targets.values, mean, objective_.scale)).sum();
  }
  const Arr charges = excess.square() / objective_.function().variance(targets.values, mean, objective_.scale);
  return (targets.weights * (objective_.deviance(targets, mean) + charges)).sum();
}

LocalProblem FormLikelihood::linearise(const Curve& curve) const {
  const Targets& targets = rows_->targets;
  if (!rows_->column_errors.empty()) {
    Projection nearest = project(curve);
    const Arr roots = (targets.weights / nearest.variance).sqrt();
    return {std::move(nearest.values), roots * targets.exposure, roots * nearest.error, std::move(nearest.cells)};
  }
  LocalProblem local{curve.evaluate(rows_->columns), targets.weights.sqrt(), {}, {}};
  if (!objective_.is_linear()) {
    const Arr mean = allowed_values(objective_.loss, local.values) * targets.exposure;
    local.root_weights /= objective_.function().variance(targets.values, mean, objective_.scale).sqrt();
  }
  local.residual = local.root_weights * (targets.values - local.values * targets.exposure);
  local.root_weights *= targets.exposure;
  return local;
}

Arr allowed_values(Loss loss, const Arr& values) {
  if (!loss_function(loss).is_of_chance()) return values;
  return values.max<Eigen::PropagateNaN>(0.0).min<Eigen::PropagateNaN>(loss == Loss::logistic ? 1 : kInfinity);
}

Targets working_targets(const Objective& objective, const Targets& targets, const Arr& values) {
  WorkingProblem working = objective.linearise(targets, allowed_values(objective.loss, values));
  return {std::move(working.response), std::move(working.weights), Arr::Ones(values.size())};
}

}  // namespace termwise
