#include "fit/outliers.hpp"

namespace termwise {
namespace {

constexpr double kQuartile = 0.6745;   // of the normal distribution
constexpr double kMostShare = 0.15;    // of the rows; more are not accidents
constexpr double kFalseAlarms = 0.05;  // expected in a whole table, before the margin

// The normal deviate that this share of values exceeds, by Newton's method.
double normal_deviate(double share) {
  double z = std::sqrt(-2 * std::log(share));
  for (int step = 0; step < kRoughSteps; ++step) {
    const double tail = std::erfc(z / std::sqrt(2.0)) / 2;
    z += std::log(tail / share) * tail * std::sqrt(2 * kPi) * std::exp(z * z / 2);
  }
  return z;
}

// How far above their median ordinary errors reach. The shape of a tail is mostly chance on few rows, which get a wider
// margin instead.
double reach_above(const Arr& errors, const Arr& weights, double typical, double seen, double rows) {
  const double share = std::clamp(2 / seen, kFalseAlarms, kMostShare), outer = normal_deviate(share);
  const double near = std::max(weighted_quantile(errors, weights, 0.75), typical / 2);
  const double far = std::max(weighted_quantile(errors, weights, 1 - share), typical * outer / kQuartile);
  const double shape = 2 * std::log(far / near * kQuartile / outer) / (outer - kQuartile);
  const double bend = std::clamp(seen / (seen + kFewRows) * shape, kNegligible, 2.0),
               margin = 1.5 * (1 + kFewRows / seen / 2);
  return margin * far * std::expm1(bend * normal_deviate(kFalseAlarms / rows)) / std::expm1(bend * outer);
}

// 1 where the target is a code for a missing value: a highest or lowest value far from all the others, which is all
// nines or the only one below zero. Many of those would pass for a long tail.
Arr codes_in(const Targets& targets) {
  Arr codes = Arr::Zero(targets.values.size());
  for (double sign : {1.0, -1.0}) {
    const Arr y = (targets.weights > 0 && codes == 0).select(sign * targets.values, -kInfinity);
    const double end = y.maxCoeff(), next = (y < end).select(y, -kInfinity).maxCoeff();
    const Arr others = (y < end).select(targets.weights, 0);
    if (2 * others.sum() < targets.weights.sum()) continue;
    const double digits = std::log10(std::floor(std::abs(end)) + 1),
                 width = next - weighted_median(sign * targets.values, others);
    const bool is_code =
        (digits >= 2 && std::abs(digits - std::round(digits)) < kNegligible) || (sign < 0 && end > 0 && next <= 0);
    if (is_code && width > 0 && end - next > 2 * width) codes += (y == end).cast<double>();
  }
  return codes;
}

// Whether a flag or a category among these columns marks this row of the sample, and fewer than `most` of the rows.
bool is_singled_out(const SearchSample& sample, const Indices& columns, int row, double most) {
  return std::any_of(columns.begin(), columns.end(), [&](int j) {
    const bool marks =
        sample.features[j].two_valued || (!sample.features[j].number && sample.leaf(j).info.levels < kFewRows);
    return marks && (sample.columns[j].head(sample.size()) == sample.columns[j][row]).count() < most;
  });
}

// The problem's rows that are these of the sample, or copies of them.
Indices with_copies(const SearchSample& sample, const Indices& positions) {
  const Indices& original_of = sample.problem.originals;
  const Indices originals = sorted(pick(original_of, pick(sample.rows, positions)));
  Indices rows;
  for (int row : originals.empty() ? Indices{} : sample.candidates) {
    if (std::binary_search(originals.begin(), originals.end(), original_of[row])) rows.push_back(row);
  }
  return rows;
}

Arr precisions_of(const SearchSample& sample) {
  Arr precisions = Arr::Ones(sample.length());
  precisions.head(sample.size()) = sample.problem.precisions(sample.rows);
  return precisions;
}

}  // namespace

Arr scaled_errors(const Objective& objective, const Targets& targets, const Arr& precisions, const Arr& mean) {
  if (!objective.function().has_varying_scale()) return (targets.values - mean) * precisions.sqrt();
  return (targets.values - mean).sign() * (objective.deviance(targets, mean).abs() * precisions).sqrt();
}

Interval ordinary_errors(const Objective& objective, const Targets& targets, const Arr& errors, double rows) {
  const Arr weights = targets.weights * (1 - codes_in(targets));
  const double seen = (weights > 0).count();
  if (2 * seen < kFewRows) return kWholeLine;  // too few to tell an error from the signal
  const double median = weighted_median(errors, weights);
  const Arr centred = errors - median;
  const double typical = weighted_median(centred.abs(), weights);
  // An error that is small beside the target's spread bends no equation.
  const Arr level = Arr::Constant(errors.size(), weighted_median(targets.values, weights));
  const double least =
      weighted_quantile(scaled_errors(objective, targets, level * 0 + 1, level).abs(), weights, kQuartile) / 3;
  if (!(least > 0 && std::isfinite(typical))) return kWholeLine;
  const auto reach = [&](double sign) {
    return std::max(least, typical > 0 ? reach_above(sign * centred, weights, typical, seen, rows) : 0);
  };
  return {median - reach(-1), median + reach(1)};
}

GrossErrors::GrossErrors(const SearchSample& sample, const Objective& objective, Arr predictions)
    : sample_(sample),
      predictions_(std::move(predictions)),
      errors_(scaled_errors(objective, sample.targets, precisions_of(sample), predictions_)) {
  ordinary = ordinary_errors(objective, sample.targets, errors_, sample.problem.table_rows);
}

Arr GrossErrors::marks_of(const Indices& rows) const {
  Arr marks = Arr::Zero(sample_.length());
  for (int i = 0; i < sample_.size(); ++i) marks[i] = std::binary_search(rows.begin(), rows.end(), sample_.rows[i]);
  return marks;
}

double GrossErrors::share_of_loss(const Indices& rows, const Indices& apart) const {
  const Arr losses = errors_.isFinite().select(sample_.targets.weights * errors_.square(), 0) * (1 - marks_of(apart));
  return (losses * marks_of(rows)).sum() / (losses.sum() + kTiny * kTiny);
}

// Whether the row's two nearest neighbours both have errors of a like size.
bool GrossErrors::is_shared(const Indices& columns, int row) const {
  Arr closeness = Arr::Zero(sample_.size());
  for (int j : columns) {
    const Arr gaps = sample_.columns[j].head(sample_.size()) - sample_.columns[j][row];
    closeness -=
        sample_.features[j].number ? Arr((gaps / sample_.features[j].spread).square()) : (gaps != 0).cast<double>();
  }
  closeness[row] = -kInfinity;
  return ((errors_(top(closeness, 2)) / errors_[row]).abs() > kMostShare).all();
}

Indices GrossErrors::mistakes(const Indices& columns, const Indices& strays, double reach) const {
  const Arr is_stray = marks_of(strays);
  const Indices compared = columns.empty() ? iota(std::min(sample_.width(), kMostLawColumns)) : columns;
  Indices evident, others;
  for (int i = 0; i < sample_.size() && ordinary.is_finite(); ++i) {
    if (!(reach * ordinary).holds(errors_[i])) (is_stray[i] > 0 ? evident : others).push_back(i);
  }
  if (sample_.targets.weights(others).sum() > kMostShare) others.clear();
  constexpr double kSlipTolerance = 0.1;  // in decades
  int above = 0, slips = 0;
  for (int i : others) {
    above += errors_[i] > 0;
    const double decades = std::log10(sample_.targets.values[i] / predictions_[i]);
    slips += std::round(decades) != 0 && std::abs(decades - std::round(decades)) < kSlipTolerance;
  }
  const int gross = count(others);
  const bool is_lone = gross <= 2 + sample_.size() / kPilotRows;
  // Errors of both signs, whose sum is within three standard errors of zero, say nothing of the mean.
  const bool is_two_sided =
      above > 0 && above < gross && std::pow(errors_(others).sum(), 2) < kThreeErrors * errors_(others).square().sum();
  const bool are_slips = slips > 2 * (gross - slips);
  for (int i : is_lone || is_two_sided || are_slips ? others : Indices{}) {
    if (!is_shared(compared, i) && !is_singled_out(sample_, columns, i, 2)) evident.push_back(i);
  }
  return with_copies(sample_, evident);
}

Indices wild_targets(const SearchSample& sample) {
  const Targets& targets = sample.targets;
  const GrossErrors gross(sample, {}, Arr::Constant(sample.length(), weighted_median(targets.values, targets.weights)));
  Indices rows = gross.mistakes({}, {});
  // A rare flag or category may explain one.
  for (int i = 0; i < sample.size() && !rows.empty(); ++i) {
    if (contains(rows, sample.rows[i]) && is_singled_out(sample, iota(sample.width()), i, kRareShare * sample.size()))
      rows.erase(std::find(rows.begin(), rows.end(), sample.rows[i]));
  }
  return gross.share_of_loss(rows, {}) > kDominantLoss ? rows : Indices{};
}

Indices stray_rows(const SearchSample& sample) {
  constexpr double kStrayGap = 30;           // times as far out as any other cell
  constexpr double kFarOut = kStrayGap / 2;  // the others then lie within the range over this
  const int size = sample.size(), few = std::max<int>(kRareShare / 2 * size, 1);
  Arr is_stray = codes_in(sample.targets).head(size);
  for (int j = 0; j < sample.width() && 2 * size >= kFewRows; ++j) {
    const Feature& feature = sample.features[j];
    // Strays hold nearly all of their column's variance, which few other columns pass for.
    const Arr x = sample.columns[j].head(size);
    if (!feature.number || ((x - feature.mean).abs() > (feature.high - feature.low) / kFarOut).count() > few) continue;
    const Arr distances = (x - weighted_median(x, Arr::Ones(size))).abs();
    const Indices furthest = top(distances, few + 1);
    int strays = few;
    while (strays > 0 && !(distances[furthest[strays - 1]] > kStrayGap * distances[furthest[strays]])) --strays;
    if (strays > 0 && distances[furthest[strays]] > 0)
      is_stray += (distances >= distances[furthest[strays - 1]]).cast<double>();
  }
  Indices positions;
  for (int i = 0; i < size; ++i) {
    if (is_stray[i] > 0) positions.push_back(i);
  }
  return 2 * count(positions) < size ? with_copies(sample, positions) : Indices{};
}

}  // namespace termwise
