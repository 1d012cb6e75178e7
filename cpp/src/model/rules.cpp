#include "model/rules.hpp"

namespace termwise {
namespace {

constexpr int kDeepestBisection = 10;     // of a column's range, to tighten the bounds on a slope
constexpr double kNearlyConstant = 0.99;  // a factor's squared mean over its mean square

// A function that hardly bends over the data is a sum in disguise, which would slip past the masks and the costs.
bool is_idle(const Regression& regression, const Factor& factor) {
  const bool bends_a_sum = count(factor.addends) > 1 && factor.function != Function::identity;
  if (bends_a_sum && regression.aim == Aim::approximation) {
    const Arr argument = regression.columns.argument(factor), values = regression.columns.evaluate(factor);
    const Arr before = argument - argument.mean(), after = values - values.mean();
    return std::pow((before * after).sum(), 2) >
           kPolicy.terms.straightest_bend * before.square().sum() * after.square().sum();
  }
  if (factor.function != Function::hinge) return false;
  const Arr argument = regression.columns.argument(factor);
  const double fewest = kPolicy.terms.least_bent_share * regression.length();
  return (argument < 0).count() < fewest || (argument > 0).count() < std::min(fewest, kPolicy.terms.fewest_hinge_rows);
}

bool obeys_settings(const Regression& regression, const Term& term, const Factor& factor) {
  const SearchSample& sample = regression.sample;
  const Problem& problem = regression.problem;
  const bool is_ratio = factor.power == -1 && problem.allows("product") && count(term.product) > 1;
  if (std::abs(factor.power) > kPolicy.terms.highest_power) return false;
  if (factor.power != 1 && !is_ratio && !problem.allows("power")) return false;
  if (factor.column >= 0) {
    // Rows with a stand-in are noisier than the rest, so a curve on those alone would fit their errors.
    if (sample.leaf(factor.column).source.function == Function::is_missing) return false;
    return factor.power == 1 || !sample.features[factor.column].two_valued || count(term.product) > 1;
  }
  if (factor.function == Function::lookup) return term.origin.has_lookup();
  if (factor.function == Function::is_zero && is_plain(sample, {factor})) return true;
  for (const Addend& addend : factor.addends) {
    if (count(addend.product) > 1 && !problem.allows("product")) return false;
  }
  if (is_idle(regression, factor)) return false;
  // A function of one column of labels says no more than a plain sum of its indicators.
  const Indices columns = columns_of({factor});
  const bool is_sum = factor.function == Function::identity && factor.power == 1;
  if (!is_sum && count(columns) == 1 && !sample.features[columns[0]].number) return false;
  return problem.allows(operator_of(factor.function).family);
}

// Brackets of one column's indicators, multiplied together, are a lookup in disguise.
bool repeats_a_label(const SearchSample& sample, const Product& product) {
  Indices seen;
  for (const Factor& factor : product) {
    for (int column : factor.column < 0 ? columns_of({factor}) : Indices{}) {
      if (sample.leaf(column).info.levels > 0 && contains(seen, column)) return true;
      seen.push_back(column);
    }
  }
  return false;
}

// Whether direction times the slope by the column is nowhere negative.
bool never_falls(const Product& product, Box& box, int column, int direction, int depth) {
  const Interval slope = double(direction) * slope_range(product, box, column), whole = box[column];
  if (slope.low >= 0) return true;
  if (slope.high < 0 || depth == kDeepestBisection) return false;
  const double middle = whole.low > 0 ? std::sqrt(whole.low * whole.high) : (whole.low + whole.high) / 2;
  bool holds = true;
  for (const Interval& half : {Interval{whole.low, middle}, Interval{middle, whole.high}}) {
    box[column] = half;
    holds = holds && never_falls(product, box, column, direction, depth + 1);
  }
  box[column] = whole;
  return holds;
}

}  // namespace

bool obeys_settings(const Regression& regression, const Term& term) {
  const Problem& problem = regression.problem;
  const Product& product = term.product;
  if (is_bare(product)) return true;
  const auto is_bend = [](const Factor& factor) { return factor.column < 0; };
  // A law was judged on all the rows, of which a fold has fewer.
  const int vouched_for = regression.aim == Aim::law ? 1 : 0;
  bool obeys = (term.constants <= vouched_for || has_rows_to_spare(regression.sample.size(), term.constants + 2)) &&
               size_of(product) <= problem.options.max_term_size &&
               std::count_if(product.begin(), product.end(), is_bend) <= kPolicy.terms.most_bends &&
               (count(product) == 1 || problem.allows("product")) &&
               (problem.dimensions.empty() || dimension_of(product, problem.dimensions)) &&
               !repeats_a_label(regression.sample, product);
  for_each_factor(product, [&](const Factor& factor) { obeys = obeys && obeys_settings(regression, term, factor); });
  return obeys;
}

std::uint64_t group_of(const Regression& regression, const Product& product) {
  if (!regression.problem.options.one_term_per_combination || is_bare(product)) return 0;
  Indices features;
  for (const Factor& factor : product) {
    // A factor that hardly varies does not make the term one over another set of features.
    if (count(product) > 2 && factor.column < 0) {
      const Arr values = regression.columns.evaluate(factor);
      if (std::pow(values.mean(), 2) > kNearlyConstant * values.square().mean()) continue;
    }
    const auto add = [&](const Factor& part) {
      const int feature = part.column < 0 ? -1 : regression.sample.leaf(part.column).feature;
      if (feature >= 0 && !contains(features, feature)) features.push_back(feature);
    };
    add(factor);
    for (const Addend& addend : factor.addends) for_each_factor(addend.product, add);
    for_each_factor(factor.second, add);
  }
  std::uint64_t group = 0;
  for (int feature : features) group += scramble(feature);
  return count(features) > 1 ? group : 0;
}

void require_direction(const Regression& regression, Term& term) {
  const SearchSample& sample = regression.sample;
  const int outer = regression.problem.sign * (exponent_of(regression.objective.transform) < 0 ? -1 : 1);
  for_each_factor(term.product, [&](const Factor& factor) {
    const int wanted = factor.column < 0 ? 0 : outer * sample.leaf(factor.column).info.monotone;
    if (wanted == 0 || !term.allowed) return;
    Box box = sample.box;
    const auto serves = [&](int sign) {
      return term.sign != -sign && never_falls(term.product, box, factor.column, sign * wanted, 0);
    };
    term.sign = serves(1) ? 1 : serves(-1) ? -1 : 0;
    term.allowed = term.sign != 0;
  });
}

}  // namespace termwise
