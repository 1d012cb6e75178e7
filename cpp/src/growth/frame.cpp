#include "growth/frame.hpp"

#include "linalg/design.hpp"

namespace termwise {
namespace {

// Past this, more rows would let ever longer terms pay for ever smaller gains.
constexpr double kMostEvidence = 3000, kMostLawEvidence = 400;

double weight_of(const Data& data, int row) { return data.weights.empty() ? 1 : data.weights[row]; }

// Whole weights of a small total become repeated rows, so that every count and quantile treats them as such.
bool repeats_rows(const Data& data, const Indices& rows, int max_rows) {
  double total = 0;
  for (int row : rows) total += weight_of(data, row);
  const auto whole = [&](int row) { return weight_of(data, row) == std::round(weight_of(data, row)); };
  return total <= max_rows && std::all_of(rows.begin(), rows.end(), whole);
}

Indices choose_rows(const Data& data, const Indices& candidates, int max_rows) {
  const bool repeats = repeats_rows(data, candidates, max_rows);
  Indices rows;
  for (int row : candidates) rows.insert(rows.end(), repeats ? weight_of(data, row) : weight_of(data, row) > 0, row);
  for (int i = 0; i < count(rows); ++i) std::swap(rows[i], rows[i + scramble(i) % (count(rows) - i)]);
  if (count(rows) <= max_rows) return rows;
  Indices extremes;
  for (Index j = 0; j < data.values.columns && count(extremes) < max_rows / 8; ++j) {
    int low = 0, high = 0;
    for (int i = 0; i < count(rows); ++i) {
      if (data.values(rows[i], j) < data.values(rows[low], j)) low = i;
      if (data.values(rows[i], j) > data.values(rows[high], j)) high = i;
    }
    for (int i : {low, high}) {
      if (i >= max_rows && !contains(extremes, rows[i])) extremes.push_back(rows[i]);
    }
  }
  rows.resize(max_rows);
  rows.insert(rows.end(), extremes.begin(), extremes.end());
  return rows;
}

// Zero is clear if it is far from the values, or if they thin out on the way to it, as a skewed quantity's do.
bool is_clear(Arr sizes) {
  const double least = sizes.minCoeff();
  if (least <= 0 || least >= 0.1 * (sizes.mean() - least)) return least > 0;
  const auto rank = std::min<Index>(sizes.size() - 1, std::clamp<Index>(sizes.size() / 25, 1, 20));
  std::nth_element(sizes.begin(), sizes.begin() + rank, sizes.end());
  return sizes[rank] <= 5 * least && sizes.maxCoeff() > 3 * sizes.mean();
}

}  // namespace

Frame::Frame(const Data& all, const Indices& candidates, const GrowthOptions& settings, Transform scale, int max_rows)
    : data(all),
      options(settings),
      transform(scale),
      rows(choose_rows(all, candidates, max_rows)),
      columns(all.values, rows, settings.guard_points),
      original(length()),
      original_weights(Arr::Zero(length())) {
  const int size = count(rows), exponent = exponent_of(transform);
  const bool repeats = repeats_rows(data, candidates, max_rows);
  for (int i = 0; i < length(); ++i) original[i] = data.target[rows[i < size ? i : 0]];
  for (int i = 0; i < size; ++i) original_weights[i] = repeats ? 1 : weight_of(data, rows[i]);
  original_weights /= original_weights.sum();
  // Weights that state precision leave every row counting, and those that state importance only some.
  evidence = std::min(kMostEvidence, std::sqrt(size / original_weights.square().sum()));
  evidence = std::round(evidence * 1e6) / 1e6;
  column_cost = 1.5 * std::log(columns.size() + 1);
  law_evidence = std::min(evidence / 2, kMostLawEvidence);

  // These weights make an error in a power of y count as it would in y.
  const auto power = [](const Arr& base, int by) {
    return Arr(base.unaryExpr([by](double v) { return std::pow(v, by); }));
  };
  target = exponent == 1 ? original : exponent == 0 ? Arr(original.log()) : power(original, exponent);
  weights = original_weights;
  if (exponent != 0 && exponent != 1) weights *= power(original / original.maxCoeff(), 2 - 2 * exponent);
  weights /= weights.sum();
  roots = weights.sqrt();
  modesty = (weights * size).max(1).inverse();
  target_mean = centre(target);
  target_spread = target.matrix().norm();
  if (!std::isfinite(target_spread) || is_constant(target_mean, target_spread * target_spread)) target_spread = 0;
  target = target_spread > 0 ? Arr(target / target_spread) : Arr::Zero(length());

  for (int id : options.row_groups) groups_ = std::max(groups_, id + 1);

  for (int j = 0; j < columns.size(); ++j) {
    Feature& feature = features.emplace_back();
    const auto x = columns[j];
    feature.low = x.minCoeff(), feature.high = x.maxCoeff();
    feature.mean = (x * original_weights).sum();
    feature.spread = std::sqrt(((x - feature.mean).square() * original_weights).sum());
    feature.number = info(j).kind == ColumnInfo::Kind::number && feature.high > feature.low && feature.spread > 0;
    feature.two_valued = (x == feature.low || x == feature.high).all();
    feature.clear = feature.number && is_clear((feature.high < 0 ? -1.0 : 1.0) * x.head(size));
  }
}

double Frame::centre(Arr& values) const {
  const double origin = values[0], shift = ((values - origin) * weights).sum();
  values = (values - origin - shift) * roots;
  return origin + shift;
}

double Frame::group_leverage(const Arr& unit) const {
  if (groups_ == 0) return 0;
  Arr sums = Arr::Zero(groups_);
  for (int i = 0; i < count(rows); ++i) sums[options.row_groups[rows[i]]] += unit[i] * unit[i] - weights[i];
  return sums.maxCoeff();
}

Arr Frame::restore(const Arr& transformed) const {
  const int exponent = exponent_of(transform);
  if (exponent == 0) return transformed.exp();
  const Arr root = std::abs(exponent) == 2 ? Arr(transformed.sqrt()) : transformed;
  return exponent < 0 ? Arr(root.inverse()) : root;
}

}  // namespace termwise
