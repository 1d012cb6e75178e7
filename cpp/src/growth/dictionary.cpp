#include "growth/dictionary.hpp"

#include "growth/term.hpp"

namespace termwise {

namespace {

std::vector<Factor> law_factors(int column, const Feature& feature, Vocabulary vocabulary) {
  const Product x{column_factor(column)};
  std::vector<Factor> result;
  if (vocabulary == kPlain) {
    result = {column_factor(column, 2), column_factor(column, 3)};
    if (feature.low > 0 || feature.high < 0)
      result.insert(result.end(), {column_factor(column, -1), column_factor(column, -2)});
    if (feature.low >= 0) result.push_back(column_factor(column, 0.5));
    if (feature.low > 0) result.insert(result.end(), {column_factor(column, -0.5), applied(Function::log, 0, 1, x)});
    if (const double reach = feature.mean * feature.mean / feature.spread;
        feature.clear && feature.low > 0 && reach < 50 * feature.low) {
      result.push_back(applied(Function::exp, 0, -reach, {column_factor(column, -1)}));
    }
    if (std::abs(feature.mean) < 50 * feature.spread) {
      for (double rate : {-1.0, 0.5}) result.push_back(applied(Function::exp, 0, rate / feature.spread, x));
    }
  } else if (vocabulary == kPeriodic) {
    // An angle in radians or in degrees, and its double.
    for (double rate : {1.0, 2.0, kPi / 180, kPi / 90}) {
      if (rate * feature.spread < 0.2 || rate * feature.spread > 8) continue;
      result.insert(result.end(), {applied(Function::sin, 0, rate, x), applied(Function::cos, 0, rate, x)});
      if (rate == 1 || rate == kPi / 180)
        result.insert(result.end(), {applied(Function::sin, 0, rate, x, 2), applied(Function::cos, 0, rate, x, 2)});
    }
  }
  return result;
}

// A column with a unit has no logarithm of its own, but its ratio to a like column has.
void add_log_ratios(const Frame& frame, int column, std::vector<Factor>& factors) {
  const std::vector<double>& dimension = frame.info(column).dimension;
  if (as_vector(dimension).isZero() || !frame.is_positive(column)) return;
  for (int other = column - 1, wanted = 4; other >= 0 && wanted > 0; --other) {
    if (!frame.is_positive(other) || frame.info(other).dimension != dimension) continue;
    factors.push_back(applied(Function::log, 0, 1, {column_factor(other, -1), column_factor(column)})), --wanted;
  }
}

}  // namespace

// Those that the vocabulary adds to the ones before it.
std::vector<Factor> Dictionary::factors(int column, Vocabulary vocabulary) const {
  const Feature& feature = frame_.features[column];
  const Product x{column_factor(column)};
  if (vocabulary == kLinear) return x;
  if (feature.two_valued && frame_.info(column).kind != ColumnInfo::Kind::given) {
    if (vocabulary != kPlain || !feature.number) return {};
    return {shifted(column, -feature.low), shifted(column, -feature.high)};
  }
  if (!feature.number) return {};
  std::vector<Factor> result = law_factors(column, feature, vocabulary);
  if (vocabulary == kPlain) add_log_ratios(frame_, column, result);
  if (scope_ == Scope::laws) {
    const bool from_zero = feature.low >= 0 && feature.low < 1 && feature.mean > 1;
    if (vocabulary == kPlain && from_zero) result.push_back(applied(Function::log, 1, 1, x));
    return result;
  }
  Arr order = frame_.columns[column].head(std::min(count(frame_.rows), 1024));
  std::sort(order.begin(), order.end());
  const auto quantile = [&](double share) { return order[static_cast<Index>(share * (order.size() - 1) + 0.5)]; };
  const double mean = feature.mean, spread = feature.spread;

  if (vocabulary == kPlain) {
    result.push_back(shifted(column, -mean - 1e-3 * spread, 2));
    if (!feature.clear && feature.high - mean > 3 * (mean - feature.low)) {
      result.push_back(applied(Function::log, 0.3 * (mean - feature.low) - feature.low, 1, x));
    }
    double previous = feature.low;
    for (double share : {0.1, 0.3, 0.5, 0.7, 0.9}) {
      const double knot = quantile(share);
      if (knot <= previous || knot >= feature.high) continue;
      result.insert(result.end(), {applied(Function::hinge, -knot, 1, x), applied(Function::hinge, knot, -1, x)});
      previous = knot;
    }
    // A few consecutive whole values that recur are likely to be codes.
    const Index levels = std::unique(order.begin(), order.end()) - order.begin();
    if (levels <= 32 && 4 * levels <= order.size() && feature.high - feature.low < 1.5 * levels &&
        (order == order.round()).all()) {
      for (double level : order.head(levels)) result.push_back(applied(Function::is_zero, -level, 1, x));
    }
  } else if (vocabulary == kDeep) {
    for (double share : {0.2, 0.5, 0.8}) {
      const double centre = quantile(share) + 1e-3 * spread;
      result.push_back(applied(Function::tanh, -2 * centre / spread, 2 / spread, x));
      result.push_back(applied(Function::exp, 0, -1.5 / (spread * spread), {shifted(column, -centre, 2)}));
    }
  } else if (vocabulary == kPeriodic) {
    // A wave about as long as the column's range.
    for (Function wave : {Function::sin, Function::cos}) result.push_back(applied(wave, 0, 1.5 / spread, x));
  }
  return result;
}

void Dictionary::append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out) {
  for (int& listed = extent_[column]; listed < vocabulary;) {
    const auto level = static_cast<Vocabulary>(++listed);
    for (Factor& factor : factors(column, level)) {
      const TermPtr term = make_term(frame_, {factor});
      if (!term || !term->allowed || frame_.info(column).kind == ColumnInfo::Kind::given) continue;
      const double scale = std::hypot(term->mean, term->spread);
      const Arr values = frame_.columns.evaluate(factor) / scale;
      atoms_[column].emplace_back(level, Atom{std::move(factor), column, term->cost, values, values.square(), scale});
    }
  }
  for (const auto& [level, atom] : atoms_[column]) {
    if (level <= vocabulary) out.push_back(&atom);
  }
}

}  // namespace termwise
