#include "model/groups.hpp"

#include "model/sample.hpp"

namespace termwise {

Groups::Groups(const SearchSample& sample) : weights_(sample.targets.weights), group_of_(sample.length()) {
  if (sample.problem.groups.empty()) return;
  std::map<int, Indices> by_id;
  for (int i = 0; i < sample.size(); ++i) by_id[sample.problem.groups[sample.rows[i]]].push_back(i);
  if (count(by_id) < 2 || count(by_id) == sample.size()) return;
  for (auto& [id, rows] : by_id) {
    for (int row : rows) group_of_[row] = size();
    members.push_back(std::move(rows));
  }
  group_weights_ = totals(weights_);

  constexpr double kGroupLevel = 0.95;  // a trend has more than this between twenty stretches of time
  Indices row_level, group_level;
  for (int j = 0; j < sample.width(); ++j) {
    if (!(sample.features[j].spread > 0)) continue;
    const double share = between_share(sample.columns[j]);
    group_level_columns += share;
    (share > kGroupLevel ? group_level : row_level).push_back(j);
  }
  // One such column, as time is, leaves no choice to a search.
  if (count(group_level) == 1) row_level.push_back(group_level[0]);
  design_effect = 1 + (sample.observations / size() - 1) * intraclass_correlation(sample, row_level);
  design_effect = std::max(design_effect, 1.0);
}

Arr Groups::totals(const Arr& values) const {
  Arr sums = Arr::Zero(size());
  for (int row = 0; row < count(group_of_); ++row) sums[group_of_[row]] += values[row];
  return sums;
}

Arr Groups::within(const Arr& values) const {
  const Arr means = totals(values * weights_) / group_weights_;
  return values - means(group_of_);
}

// The share of what a linear model in these columns leaves that an offset and a scale for each group would explain.
double Groups::intraclass_correlation(const SearchSample& sample, const Indices& columns) const {
  const Arr rates = sample.targets.values / sample.targets.exposure, target = rates - (rates * weights_).sum();
  Arr residual = target;
  for (int sweep = 0; sweep < kRoughSteps; ++sweep) {
    for (int j : columns) {
      const Arr standard = (sample.columns[j] - sample.features[j].mean) / sample.features[j].spread;
      residual -= standard * (standard * residual * weights_).sum();
    }
  }
  const Arr inner = within(residual), fitted = within(target - residual);
  const Arr by_scale = totals(inner * fitted * weights_).square() / (totals(fitted.square() * weights_) + kTiny);
  const double left = ((inner.square() * weights_).sum() - by_scale.sum()) / (residual.square() * weights_).sum();
  const double spare = std::max(1 - 2 * size() / sample.observations, kNegligible);
  return std::isfinite(left) ? std::clamp(1 - left / spare, 0.0, 1.0) : 0;
}

double Groups::between_share(const Arr& values) const {
  const Arr centred = values - (values * weights_).sum();
  const double inner = (within(centred).square() * weights_).sum() / (centred.square() * weights_).sum();
  const double rows = (weights_ > 0).count();
  return std::isfinite(inner) ? std::max(1 - inner * rows / (rows - size()), 0.0) : 0;
}

double Groups::leverage(const Arr& unit, const Arr& weights) const {
  const Arr shares = totals(weights);
  return std::clamp(((totals(unit.square()) - shares) / (1 - shares + kNegligible)).maxCoeff(), 0.0, 1.0);
}

}  // namespace termwise
