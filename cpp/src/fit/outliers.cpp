#include "fit/outliers.hpp"

#include "model/policy.hpp"

namespace termwise {
namespace {

constexpr const Policy::Outliers& kOutliers = kPolicy.outliers;
constexpr int kMostColumns = 10;      // in which neighbours are sought, where the model has none
constexpr double kQuartile = 0.6745;  // of the normal distribution

// The normal deviate that this share of values exceeds, by Newton's method.
double normal_deviate(double share) {
  double z = std::sqrt(-2 * std::log(share));
  for (int step = 0; step < 8; ++step) {
    const double tail = std::erfc(z / std::sqrt(2.0)) / 2;
    z += std::log(tail / share) * tail * std::sqrt(2 * kPi) * std::exp(z * z / 2);
  }
  return z;
}

// How far above their median ordinary errors reach.
double reach_above(const Arr& errors, const Arr& weights, double typical, double seen, double rows) {
  const double share = std::clamp(2.5 / seen, 0.05, 0.2), outer = normal_deviate(share);
  const double near = std::max(weighted_quantile(errors, weights, 0.75), typical / 2);
  const double far = std::max(weighted_quantile(errors, weights, 1 - share), typical * outer / kQuartile);
  const double bend = std::clamp(
      seen / (seen + kOutliers.shape_rows) * 2 * std::log(far / near * kQuartile / outer) / (outer - kQuartile), 1e-6,
      3.0);
  return kOutliers.margin * (1 + kOutliers.few_rows / seen) * far *
         std::expm1(bend * normal_deviate(kOutliers.false_alarms / rows)) / std::expm1(bend * outer);
}

// The weights, with none for a highest or lowest target that recurs far from all the others, such as -999. Many of
// those would pass for a long tail.
Arr without_codes(const Targets& targets) {
  Arr weights = targets.weights;
  for (double sign : {1.0, -1.0}) {
    const Arr y = (weights > 0).select(sign * targets.values, -kInfinity);
    const double end = y.maxCoeff();
    const Arr others = (y < end).select(weights, 0);
    if ((y == end).count() < 2 || others.sum() < (1 - kOutliers.most_share) * weights.sum()) continue;
    const double next = (y < end).select(y, -kInfinity).maxCoeff();
    const double width = next - weighted_quantile(sign * targets.values, others, 0.5);
    if (width > 0 && end - next > kOutliers.code_gap * width) weights = others;
  }
  return weights;
}

bool is_shared(const SearchSample& sample, const Arr& errors, const Indices& columns, int row) {
  Arr closeness = Arr::Zero(sample.size());
  for (int j : columns) {
    const Arr gaps = sample.columns[j].head(sample.size()) - sample.columns[j][row];
    closeness -=
        sample.features[j].number ? Arr((gaps / sample.features[j].spread).square()) : (gaps != 0).cast<double>();
  }
  closeness[row] = -kInfinity;
  int sharing = 0;
  for (int other : top(closeness, kOutliers.neighbours))
    sharing += errors[other] / errors[row] > kOutliers.shared_error;
  return 2 * sharing > kOutliers.neighbours;
}

// Whether one of these columns marks this row alone. A model that reads it has explained the row.
bool has_own_flag(const SearchSample& sample, const Indices& columns, int row) {
  return std::any_of(columns.begin(), columns.end(), [&](int j) {
    return sample.features[j].two_valued &&
           (sample.columns[j].head(sample.size()) == sample.columns[j][row]).count() == 1;
  });
}

}  // namespace

Arr marks_of(const SearchSample& sample, const Indices& rows) {
  Arr marks = Arr::Zero(sample.length());
  for (int i = 0; i < sample.size(); ++i) marks[i] = std::binary_search(rows.begin(), rows.end(), sample.rows[i]);
  return marks;
}

double share_of_loss(const SearchSample& sample, const Arr& errors, const Indices& rows) {
  const Arr losses = errors.isFinite().select(sample.targets.weights * errors.square(), 0);
  return (losses * marks_of(sample, rows)).sum() / losses.sum();
}

Arr scaled_errors(const Objective& objective, const Targets& targets, const Arr& mean) {
  if (objective.loss == Loss::squared || objective.loss == Loss::robust) return targets.values - mean;
  return (targets.values - mean).sign() * objective.deviance(targets, mean).abs().sqrt();
}

Interval ordinary_errors(const Objective& objective, const Targets& targets, const Arr& errors, double rows) {
  const Arr weights = without_codes(targets);
  const double seen = (weights > 0).count();
  if (seen < kOutliers.fewest_rows) return kWholeLine;
  const double median = weighted_quantile(errors, weights, 0.5);
  const Arr centred = errors - median;
  const double typical = weighted_quantile(centred.abs(), weights, 0.5);
  const Arr level = Arr::Constant(errors.size(), weighted_quantile(targets.values, weights, 0.5));
  const double least =
      kOutliers.least_error * weighted_quantile(scaled_errors(objective, targets, level).abs(), weights, 0.68);
  if (!(least > 0 && std::isfinite(typical))) return kWholeLine;
  const auto reach = [&](double sign) {
    return std::max(least, typical > 0 ? reach_above(sign * centred, weights, typical, seen, rows) : 0);
  };
  return {median - reach(-1), median + reach(1)};
}

Indices gross_rows(const SearchSample& sample, const Arr& errors, const Interval& ordinary, const Indices& columns) {
  Indices beyond, rows;
  for (int i = 0; i < sample.size() && ordinary.is_finite(); ++i) {
    if (!ordinary.holds(errors[i])) beyond.push_back(i);
  }
  const double share = sample.targets.weights(beyond).sum();
  if (share > kOutliers.most_share) return {};
  const Indices compared = columns.empty() ? iota(std::min(sample.columns.size(), kMostColumns)) : columns;
  Indices shared, originals;
  std::copy_if(beyond.begin(), beyond.end(), std::back_inserter(shared),
               [&](int i) { return is_shared(sample, errors, compared, i); });
  // Of many scattered errors, some have two of their kind for neighbours by chance.
  const double by_chance = count(beyond) * kOutliers.neighbours * share * share;
  if (count(shared) < by_chance + kOutliers.chance_deviations * std::sqrt(by_chance)) shared.clear();
  for (int i : beyond) {
    if (!std::binary_search(shared.begin(), shared.end(), i) && !has_own_flag(sample, columns, i))
      originals.push_back(sample.problem.originals[sample.rows[i]]);
  }
  originals = sorted(originals);
  for (int row : originals.empty() ? Indices{} : sample.candidates) {
    if (std::binary_search(originals.begin(), originals.end(), sample.problem.originals[row])) rows.push_back(row);
  }
  return rows;
}

namespace {

// Whether a rare label or flag sets the problem's row apart, and so may explain it.
bool is_singled_out(const SearchSample& sample, int row) {
  for (int j = 0; j < sample.columns.size(); ++j) {
    if (sample.features[j].number && !sample.features[j].two_valued) continue;
    const double share = (sample.columns[j] == sample.problem.values(row, j)).select(sample.targets.weights, 0).sum();
    if (share < kOutliers.rare_share && sample.leaf(j).info.levels <= kPolicy.factors.indicators) return true;
  }
  return false;
}

Indices stray_targets(const SearchSample& sample) {
  const Targets& targets = sample.targets;
  const Arr errors = targets.values - weighted_quantile(targets.values, targets.weights, 0.5);
  const Interval ordinary = ordinary_errors({}, targets, errors, sample.problem.table_rows);
  Indices rows = gross_rows(sample, errors, ordinary, {});
  rows.erase(std::remove_if(rows.begin(), rows.end(), [&](int row) { return is_singled_out(sample, row); }),
             rows.end());
  return share_of_loss(sample, errors, rows) > kOutliers.suspect_loss ? rows : Indices{};
}

}  // namespace

Indices stray_rows(const SearchSample& sample) {
  Indices rows = stray_targets(sample);
  const int size = sample.size(), few = std::max(size / 100, 1);
  for (int j = 0; j < sample.columns.size() && size >= kOutliers.fewest_rows; ++j) {
    const Feature& feature = sample.features[j];
    // Strays hold nearly all of their column's variance, which few other columns pass for.
    const Arr x = sample.columns[j].head(size);
    if (!feature.number || ((x - feature.mean).abs() > (feature.high - feature.low) / 10).count() > few) continue;
    const double median = weighted_quantile(x, Arr::Ones(size), 0.5);
    const Arr distances = (x - median).abs();
    const Indices furthest = top(distances, few + 1);
    int strays = few;
    while (strays > 0 && !(distances[furthest[strays - 1]] > kOutliers.stray_gap * distances[furthest[strays]]))
      --strays;
    if (strays == 0 || distances[furthest[strays]] == 0) continue;
    for (int row : sample.candidates) {
      if (std::abs(sample.problem.values(row, j) - median) >= distances[furthest[strays - 1]]) rows.push_back(row);
    }
  }
  rows = sorted(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return 4 * count(rows) < size ? rows : Indices{};
}

}  // namespace termwise
