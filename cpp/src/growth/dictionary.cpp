#include "growth/dictionary.hpp"

#include "model/term.hpp"

namespace termwise {

namespace {

constexpr int kMostIndicators = 12;
constexpr int kOvertones = 5;
constexpr double kLeastSeasons = 0.7;

std::vector<Factor> law_factors(const SearchSample& sample, int column, Vocabulary vocabulary, bool is_law) {
  const Feature& feature = sample.features[column];
  const Product x{column_factor(column)};
  std::vector<Factor> result;
  if (vocabulary == kPlain) {
    result = {column_factor(column, 2), column_factor(column, 3)};
    if (feature.low > 0 || feature.high < 0)
      result.insert(result.end(), {column_factor(column, -1), column_factor(column, -2)});
    if (feature.low >= 0) result.push_back(column_factor(column, 0.5));
    if (feature.low > 0)
      result.insert(result.end(), {column_factor(column, -0.5), applied(Function::log, kNone, kNone, x)});
    if (const double reach = feature.mean * feature.mean / feature.spread;
        sample.wide_box[column].low > 0 && reach < 50 * feature.low) {
      result.push_back(applied(Function::exp, kNone, -reach, {column_factor(column, -1)}));
    }
    if (std::abs(feature.mean) < 50 * feature.spread) {
      for (double rate : {-1.0, 0.5}) result.push_back(applied(Function::exp, kNone, rate / feature.spread, x));
    }
  } else if (vocabulary == kPeriodic) {
    // An angle in radians or in degrees, and its double.
    if (!is_law) return result;
    for (double rate : {1.0, 2.0, kPi / 180, kPi / 90}) {
      if (rate * feature.spread < 0.2 || rate * feature.spread > 8) continue;
      result.insert(result.end(), {applied(Function::sin, kNone, rate, x), applied(Function::cos, kNone, rate, x)});
      if (rate == 1 || rate == kPi / 180)
        result.insert(result.end(),
                      {applied(Function::sin, kNone, rate, x, 2), applied(Function::cos, kNone, rate, x, 2)});
    }
  }
  return result;
}

// The waves of each of a date's periods that the data span, and their overtones. Only their phases are free.
std::vector<Factor> seasons(const SearchSample& sample, int column, Vocabulary vocabulary) {
  std::vector<Factor> result;
  for (double period : sample.leaf(column).info.periods) {
    if (vocabulary != kPlain || sample.features[column].high - sample.features[column].low < kLeastSeasons * period)
      continue;
    for (int overtone = 1; overtone <= kOvertones; ++overtone) {
      for (int eighths = 0; eighths < 4; ++eighths) {
        result.push_back(applied(Function::sin, eighths * kPi / 4, kNone, {column_factor(column)}));
        Factor& wave = result.back();
        wave.addends[0].coefficient = 2 * kPi * overtone / period;
        // Dates a whole period apart cannot see its wave.
        if (const Arr values = sample.columns.evaluate(wave); values.maxCoeff() - values.minCoeff() < 1)
          result.pop_back();
      }
    }
  }
  return result;
}

// A column with a unit has no logarithm of its own, but its ratio to a like column has.
void add_log_ratios(const Regression& regression, int column, std::vector<Factor>& factors) {
  const Dimension& dimension = regression.sample.leaf(column).info.dimension;
  if (as_vector(dimension).isZero() || !regression.sample.is_positive(column)) return;
  for (int other = column - 1, wanted = 4; other >= 0 && wanted > 0; --other) {
    if (!regression.sample.is_positive(other) || regression.sample.leaf(other).info.dimension != dimension) continue;
    factors.push_back(applied(Function::log, kNone, kNone, {column_factor(other, -1), column_factor(column)})),
        --wanted;
  }
}

}  // namespace

std::vector<Factor> plain_factors(const SearchSample& sample, int column) {
  const int levels = sample.leaf(column).info.levels;
  if (levels == 0) return {column_factor(column)};
  Arr shares = Arr::Zero(levels);
  for (int i = 0; i < sample.size(); ++i)
    shares[static_cast<Index>(sample.values(i, column))] += sample.targets.weights[i];
  std::vector<Factor> result;
  for (int level : sorted(top(shares, kMostIndicators))) {
    if (shares[level] > 0) result.push_back(indicator_factor(column, level));
  }
  return result;
}

// Those that the vocabulary adds to the ones before it.
std::vector<Factor> Dictionary::factors(int column, Vocabulary vocabulary) const {
  const Feature& feature = regression_.sample.features[column];
  const Product x{column_factor(column)};
  if (vocabulary == kLinear) return plain_factors(regression_.sample, column);
  if (feature.two_valued) {
    if (vocabulary != kPlain || !feature.number) return {};
    return {shifted(column, -feature.low), shifted(column, -feature.high)};
  }
  if (!feature.number) return {};
  // A date's zero means nothing, and so neither do its powers.
  const bool is_date = !regression_.sample.leaf(column).info.periods.empty();
  std::vector<Factor> result = is_date
                                   ? seasons(regression_.sample, column, vocabulary)
                                   : law_factors(regression_.sample, column, vocabulary, regression_.aim == Aim::law);
  if (vocabulary == kPlain) add_log_ratios(regression_, column, result);
  if (scope_ == Scope::laws) {
    const bool from_zero = feature.low >= 0 && feature.low < 1 && feature.mean > 1;
    if (vocabulary == kPlain && from_zero) result.push_back(applied(Function::log, 1, kNone, x));
    return result;
  }
  Arr order = regression_.columns[column].head(std::min(count(regression_.sample.rows), 1024));
  std::sort(order.begin(), order.end());
  const auto quantile = [&](double share) { return order[static_cast<Index>(share * (order.size() - 1) + 0.5)]; };
  const double mean = feature.mean, spread = feature.spread;

  if (vocabulary == kPlain) {
    result.push_back(shifted(column, -mean - 1e-3 * spread, 2));
    if (!is_date && feature.high - mean > 3 * (mean - feature.low)) {
      result.push_back(applied(Function::log, 0.3 * (mean - feature.low) - feature.low, kNone, x));
    }
    double previous = feature.low;
    for (double share : {0.1, 0.3, 0.5, 0.7, 0.9}) {
      const double knot = quantile(share);
      if (knot <= previous || knot >= feature.high) continue;
      result.insert(result.end(), {applied(Function::hinge, -knot, kNone, x), applied(Function::hinge, knot, -1, x)});
      previous = knot;
    }
    // A long tail levels off, at a knot that is not tuned.
    for (double sign : {1.0, -1.0}) {
      const double knot = quantile(0.5 + sign * KNOB(capq, 0.45)), end = sign > 0 ? feature.high : feature.low;
      if (sign * (end - knot) < KNOB(capgap, 1.0) * spread || knot == quantile(0.5 - sign * 0.5)) continue;
      result.push_back(applied(sign > 0 ? Function::minimum : Function::maximum, kNone, kNone, x));
      result.back().second = {constant_factor(knot, false)};
    }
    // A few consecutive whole values that recur are likely to be codes.
    const Index levels = std::unique(order.begin(), order.end()) - order.begin();
    if (levels <= 32 && 4 * levels <= order.size() && feature.high - feature.low < 1.5 * levels &&
        (order == order.round()).all()) {
      for (double level : order.head(levels)) result.push_back(indicator_factor(column, level));
    }
  } else if (vocabulary == kDeep) {
    for (double share : {0.2, 0.5, 0.8}) {
      const double centre = quantile(share) + 1e-3 * spread;
      result.push_back(applied(Function::tanh, -2 * centre / spread, 2 / spread, x));
      result.push_back(applied(Function::exp, kNone, -1.5 / (spread * spread), {shifted(column, -centre, 2)}));
    }
  } else if (vocabulary == kPeriodic) {
    // A wave about as long as the column's range.
    for (Function wave : {Function::sin, Function::cos}) result.push_back(applied(wave, kNone, 1.5 / spread, x));
  }
  return result;
}

void Dictionary::append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out) {
  for (int& listed = extent_[column]; listed < vocabulary;) {
    const auto level = static_cast<Vocabulary>(++listed);
    for (Factor& factor : factors(column, level)) {
      const TermPtr term = make_term(regression_, {factor});
      if (!term || !term->allowed) continue;
      const double scale = std::hypot(term->mean, term->spread);
      const Arr values = regression_.columns.evaluate(factor) / scale;
      atoms_[column].emplace_back(level, Atom{std::move(factor), column, term->cost, values, values.square(), scale});
    }
  }
  for (const auto& [level, atom] : atoms_[column]) {
    if (level <= vocabulary) out.push_back(&atom);
  }
}

}  // namespace termwise
