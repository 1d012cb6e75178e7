#include "model/sample.hpp"

namespace termwise {
namespace {

// How far below the least of the values a new one may lie: a share of the way from there to the mean, or the span of a
// few outermost rows, which is wide where a tail is long.
double margin_below(const Arr& values, double low, double mean) {
  constexpr double kMargin = 0.2;
  constexpr int kTailRows = 4;
  std::vector<double> least(std::min<Index>(kTailRows, (values.size() - 1) / kTailRows + 1));
  std::partial_sort_copy(values.begin(), values.end(), least.begin(), least.end());
  return std::max(kMargin * (mean - low), least.back() - least.front());
}

// Whether positive values thin out on the way to zero, as those of a skewed quantity do, which never gets there.
bool thins_out(const Arr& values) {
  const Arr weights = Arr::Constant(values.size(), 1.0 / values.size());
  return skewness_of(values, weights) > kSkewed && skewness_of(values.log(), weights) > -2 * kSkewed;
}

// As far beyond `end` as `next` is within it; by their ratio where the `usual` widening does not pass zero.
double mirrored(double end, double next, double usual) {
  if (end == 0) return 0;
  return usual * end > 0 && std::abs(next) > std::abs(end) ? end * end / next : 2 * end - next;
}

// The low end of the wide box for `sign` times a column.
double widened_end(const Arr& values, const Feature& feature, double sign) {
  const double low = sign > 0 ? feature.low : -feature.high;
  if (low == 0) return 0;
  const double margin = margin_below(sign * values, low, sign * feature.mean);
  const bool stays_positive = low > 0 && (margin < low || (values == values.round()).all() || thins_out(sign * values));
  return stays_positive ? low * low / (low + margin) : low - margin;
}

}  // namespace

double skewness_of(const Arr& values, const Arr& weights) {
  const Arr centred = values - (values * weights).sum();
  return ((centred / std::sqrt((centred.square() * weights).sum())).cube() * weights).sum();
}

SearchSample::SearchSample(const Problem& all, Indices chosen, int most)
    : problem(all), candidates(std::move(chosen)), columns({}, 0) {
  draw(most);
  Indices padded = rows;
  padded.resize(targets.weights.size(), rows[0]);
  targets.values = problem.targets.values(padded);
  targets.exposure = problem.targets.exposure(padded);
  values = problem.values(padded, Eigen::placeholders::all);
  columns = Columns(values);
  // Weights that state precision leave every row counting, and those that state importance only some.
  observations = static_cast<float>(std::sqrt(size() / targets.weights.square().sum()));
  for (int j = 0; j < columns.size(); ++j) describe(j);
  orders_.resize(features.size());
  groups = Groups(*this);
}

Indices SearchSample::read_by(const Form& terms) const {
  Indices read = columns_in(terms);
  for (int& column : read) column = unshifted(column);
  read = sorted(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  return read;
}

const Indices& SearchSample::order(int column) const {
  const int first = std::min(size(), kPilotRows);
  if (orders_[column].empty()) orders_[column] = top(Arr(-columns[column].head(first)), first);
  return orders_[column];
}

double SearchSample::spacing(int column) const {
  const Arr ascending = columns[column](order(column));
  const Arr gaps = ascending.tail(ascending.size() - 1) - ascending.head(ascending.size() - 1);
  return gaps.size() > 0 ? (gaps > 0).select(gaps, features[column].spread).minCoeff() : 0;
}

void SearchSample::draw(int most) {
  std::vector<double> weights;
  int certain = 0;
  double drawn = 0, passed_over = 0;
  for (int row : candidates) {
    const double weight = problem.targets.weights[row];
    const bool is_certain = row < problem.certain && certain < most / 2;
    if (!rows.empty() && problem.originals[row] == problem.originals[rows.back()]) {
      weights.back() += weight;
    } else if (size() < most && (is_certain || row >= problem.certain)) {
      rows.push_back(row);
      weights.push_back(weight);
      certain += is_certain;
    } else {
      passed_over += weight;
      continue;
    }
    if (row >= problem.certain) drawn += weight;
  }
  for (int i = certain; i < size(); ++i) weights[i] *= 1 + passed_over / drawn;
  // The certain rows are scattered among the others.
  for (int i = 0; i < certain; ++i) {
    const int other = i + static_cast<int>(scramble(i) % (size() - i));
    std::swap(rows[i], rows[other]);
    std::swap(weights[i], weights[other]);
  }
  weights.resize(round_up(size(), kLanes));
  targets.weights = as_vector(weights) / as_vector(weights).sum();
}

void SearchSample::describe(int column) {
  const Arr x = columns[column].head(size());
  const auto weights = targets.weights.head(size());
  Feature& feature = features.emplace_back();
  feature.low = x.minCoeff();
  feature.high = x.maxCoeff();
  if (count(candidates) > size()) {
    const Arr others = problem.values.col(column)(candidates);
    feature.low = std::min(feature.low, others.minCoeff());
    feature.high = std::max(feature.high, others.maxCoeff());
  }
  feature.mean = (x * weights).sum();
  feature.spread = std::sqrt(((x - feature.mean).square() * weights).sum());
  feature.two_valued = (x == feature.low || x == feature.high).all();
  feature.number = leaf(column).info.levels == 0 && leaf(column).source.function != Function::is_missing &&
                   feature.spread > 0 && x.maxCoeff() > x.minCoeff();
  feature.is_skewed = feature.is_continuous() && feature.low >= 0 && !is_date(column) && skewness_of(x, weights) > 2;

  Interval range{feature.low, feature.high};
  Interval wide = range;
  if (feature.is_continuous()) wide = {widened_end(x, feature, 1), -widened_end(x, feature, -1)};
  // A new group may lie as far beyond the others as the outermost one does.
  if (feature.is_continuous() && !problem.groups.empty()) {
    Index lowest, highest;
    x.minCoeff(&lowest), x.maxCoeff(&highest);
    Interval others{feature.high, feature.low};
    for (int i = 0; i < size(); ++i) {
      const int group = problem.groups[rows[i]];
      if (group != problem.groups[rows[lowest]]) others.low = std::min(others.low, x[i]);
      if (group != problem.groups[rows[highest]]) others.high = std::max(others.high, x[i]);
    }
    wide = hull(wide, {mirrored(feature.low, others.low, wide.low), mirrored(feature.high, others.high, wide.high)});
  }
  for (double value : leaf(column).info.domain) range = hull(range, {value, value});
  box.push_back(range);
  wide_box.push_back(hull(range, wide));
}

}  // namespace termwise
