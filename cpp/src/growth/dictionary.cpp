#include "growth/dictionary.hpp"

#include "model/term.hpp"

namespace termwise {
namespace {

using Factors = std::vector<Factor>;

// Beyond this at the mean, an exponent or a logarithm's scale gives a weight too large or small to read.
constexpr double kLargestExponent = 2 * kFarExponent;

bool is_logarithm(const Product& product) { return count(product) == 1 && termwise::is_logarithm(product[0]); }

constexpr int kMostCodes = 32, kMostIndicators = 12;  // of a column of numbers; of a column's commonest categories

// Some of a column's values, in order.
class Quantiles {
 public:
  Quantiles(const SearchSample& sample, int column) : values_(sample.columns[column](sample.order(column))) {}

  double operator()(double share) const { return values_[std::lround(share * (values_.size() - 1))]; }

  // The distinct values, if they look like codes: whole, few, recurring and close together.
  std::vector<double> codes() const {
    std::vector<double> levels;
    std::unique_copy(values_.begin(), values_.end(), std::back_inserter(levels));
    const bool recur = count(levels) <= std::min(kMostCodes, count(values_) / kRowsPerCode);
    const bool are_close = levels.back() - levels.front() < 2 * count(levels);
    return recur && are_close && (values_ == values_.round()).all() ? levels : std::vector<double>{};
  }

 private:
  Arr values_;
};

// Those for which the column's zero has a meaning.
void add_powers(const SearchSample& sample, int column, Factors& factors) {
  const Feature& feature = sample.features[column];
  const Product x{column_factor(column)};
  for (double power : {2.0, 3.0, -1.0, -2.0, kSquareRoot, -kSquareRoot}) {
    if (raised(Interval{feature.low, feature.high}, power).is_finite()) factors.push_back(column_factor(column, power));
  }
  if (feature.low > 0) factors.push_back(applied(Function::log, kNone, kNone, x));
  const double reach = feature.mean * feature.mean / feature.spread;
  if (sample.wide_box[column].low > 0 && reach < kLargestExponent * feature.low) {
    factors.push_back(applied(Function::exp, kNone, -reach, {column_factor(column, -1)}));
  }
}

constexpr double kLongTail = 3;  // a column that reaches so much further up than down gets a shifted logarithm
constexpr double kDecile = 0.1;

// Those that serve wherever the column's zero is.
void add_exponentials(const SearchSample& sample, int column, Factors& factors) {
  const Feature& feature = sample.features[column];
  const Product x{column_factor(column)};
  if (std::abs(feature.mean) < kLargestExponent * feature.spread) {
    // A decay is safer than a growth.
    for (double rate : {-2.0, 1.0}) factors.push_back(applied(Function::exp, kNone, rate / (2 * feature.spread), x));
  }
  if (const double below = feature.mean - feature.low; feature.high - feature.mean > kLongTail * below) {
    factors.push_back(applied(Function::log, below / kLongTail - feature.low, kNone, x));
  }
  if (feature.is_skewed && feature.low == 0) factors.push_back(natural_logarithm(sample, column));
}

// The waves of each of a date's periods that the data span, and their overtones. Only their phases are free.
void add_seasons(const SearchSample& sample, int column, Factors& factors) {
  constexpr int kOvertones = 5;       // give a season any shape that is worth reading
  constexpr double kLeastSpan = 0.7;  // of a period
  constexpr int kPhases = 4;          // within half a turn; the weight's sign gives the other half
  for (double period : sample.leaf(column).info.periods) {
    if (sample.box[column].width() < kLeastSpan * period) continue;
    for (int overtone = 1; overtone <= kOvertones; ++overtone) {
      for (int phase = 0; phase < kPhases; ++phase) {
        Factor wave = applied(Function::sin, phase * kPi / kPhases, kNone, {column_factor(column)});
        wave.addends[0].coefficient = 2 * kPi * overtone / period;
        // At half the sampling rate, one phase vanishes.
        const Arr values = sample.columns.evaluate(wave);
        if (values.maxCoeff() - values.minCoeff() >= 1) factors.push_back(std::move(wave));
      }
    }
  }
}

// A column with a unit has no logarithm of its own, but its ratio to a like column has.
void add_log_ratios(const SearchSample& sample, int column, Factors& factors) {
  const Dimension& dimension = sample.leaf(column).info.dimension;
  if (as_vector(dimension).isZero() || !sample.is_positive(column)) return;
  constexpr int kPartners = 4;
  for (int other = column - 1, wanted = kPartners; other >= 0 && wanted > 0; --other) {
    if (!sample.is_positive(other) || sample.leaf(other).info.dimension != dimension) continue;
    factors.push_back(applied(Function::log, kNone, kNone, {column_factor(other, -1), column_factor(column)}));
    --wanted;
  }
}

// A bowl, hinges, and the indicators of codes.
void add_bends(const SearchSample& sample, int column, Factors& factors) {
  const Feature& feature = sample.features[column];
  const Product x{column_factor(column)};
  const Quantiles quantile(sample, column);
  factors.push_back(shifted(column, -feature.mean, 2));
  double previous = feature.low;
  constexpr int kKnots = 5;
  for (int at = 0; at < kKnots; ++at) {
    const double knot = quantile((2 * at + 1.0) / (2 * kKnots));
    if (knot <= previous || knot >= feature.high) continue;
    factors.push_back(applied(Function::hinge, -knot, kNone, x));
    // A pause in the latest rows is no reason to forecast that a trend has ended for good.
    if (!sample.is_date(column)) factors.push_back(applied(Function::hinge, knot, -1, x));
    previous = knot;
  }
  if (sample.unshifted(column) != column) return;
  std::vector<double> codes = quantile.codes();
  // Many rows at zero are often of another kind than the rest.
  if (codes.empty() && quantile(kDecile) == 0 && feature.low == 0) codes = {0};
  for (double code : codes) factors.push_back(indicator_factor(column, code));
}

Factors steps_and_peaks(const SearchSample& sample, int column) {
  const double spread = sample.features[column].spread, rate = 2 / spread;
  const Quantiles quantile(sample, column);
  Factors factors;
  for (double share : {2 * kDecile, 0.5, 1 - 2 * kDecile}) {
    const double centre = quantile(share);
    factors.push_back(applied(Function::tanh, -rate * centre, rate, {column_factor(column)}));
    factors.push_back(applied(Function::exp, kNone, -2 / (spread * spread), {shifted(column, -centre, 2)}));
  }
  return factors;
}

// Those that the vocabulary adds to the ones before it.
Factors factors_of(const SearchSample& sample, int column, Vocabulary vocabulary) {
  const Feature& feature = sample.features[column];
  if (vocabulary == kLinear) return plain_factors(sample, column);
  if (!feature.number) return {};
  if (feature.two_valued) {
    return vocabulary == kPlain ? Factors{shifted(column, -feature.low), shifted(column, -feature.high)} : Factors{};
  }
  // Far from zero, a column's powers are all but straight, and its curves count from an origin.
  const int near = sample.shifted(column);
  if (vocabulary == kDeep) return steps_and_peaks(sample, near);
  Factors factors;
  if (sample.is_date(column)) {
    add_seasons(sample, column, factors);
  } else {
    if (near == column) add_powers(sample, column, factors);
    add_exponentials(sample, near, factors);
  }
  add_log_ratios(sample, column, factors);
  add_bends(sample, near, factors);
  for (double code : near == column ? std::vector<double>{} : Quantiles(sample, column).codes())
    factors.push_back(indicator_factor(column, code));
  for (const Product& definition : sample.problem.options.functions) {
    const Product x{column_factor(column)};
    factors.push_back(defined_call(definition, kNone, kNone, x));
    for (double rate : {-1 / feature.spread, 1 / feature.spread}) {
      factors.push_back(defined_call(definition, kNone, rate, x));
      factors.push_back(defined_call(definition, -rate * feature.mean, rate, x));
    }
  }
  return factors;
}

}  // namespace

std::vector<Factor> plain_factors(const SearchSample& sample, int column) {
  const int levels = sample.leaf(column).info.levels;
  if (levels == 0) return {column_factor(column)};
  Arr shares = Arr::Zero(levels);
  for (int i = 0; i < sample.size(); ++i)
    shares[static_cast<Index>(sample.values(i, column))] += sample.targets.weights[i];
  Factors result;
  for (int level : sorted(top(shares, kMostIndicators))) {
    if (shares[level] > 0) result.push_back(indicator_factor(column, level));
  }
  return result;
}

Factor natural_logarithm(const SearchSample& sample, int column) {
  Factor logarithm = applied(Function::log, kNone, kNone, {column_factor(column)});
  if (sample.features[column].low > 0) return logarithm;
  const Arr values = sample.columns[column];
  const double usual = weighted_quantile(values, sample.targets.weights * (values > 0).cast<double>(), kDecile);
  logarithm.offset = with_digits(usual, 1);
  return logarithm;
}

Product with_scaled_logarithms(const SearchSample& sample, Product product) {
  for (Factor& factor : product) {
    if (factor.column >= 0) continue;
    double shift = 0;
    if (is_bracket({factor}) && count(factor.addends) == 1 && is_logarithm(factor.addends[0].product)) {
      shift = factor.offset / factor.addends[0].coefficient;
      if (std::abs(shift) > kFarExponent) continue;
      factor = Factor(factor.addends[0].product[0]);
    }
    if (!is_logarithm({factor})) continue;
    // It starts at zero on the lowest row, so that a product keeps the sign of its other factors.
    if (!factor.addends[0].free) shift -= range_of({factor}, sample.box).low;
    factor.offset *= std::exp(shift);
    factor.addends[0] = {factor.addends[0].coefficient * std::exp(shift), factor.addends[0].product, true};
  }
  return product;
}

void Dictionary::append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out) {
  for (int& listed = extent_[column]; listed < vocabulary;) {
    const auto level = static_cast<Vocabulary>(++listed);
    for (Factor& factor : factors_of(regression_.sample, column, level)) {
      const TermPtr term = make_term(regression_, {factor});
      if (!term || !term->allowed) continue;
      factor = with_scaled_logarithms(regression_.sample, {factor})[0];
      Arr values = regression_.columns.evaluate(factor);
      const double scale = (values * regression_.sqrt_weights).matrix().norm();
      values /= scale;
      auto priced = std::make_shared<Term>(*term);
      priced->unit.resize(0);
      atoms_[column].emplace_back(level, Atom{std::move(factor), column, priced, values, values.square(), scale});
    }
  }
  for (const auto& [level, atom] : atoms_[column]) {
    if (level <= vocabulary) out.push_back(&atom);
  }
}

}  // namespace termwise
