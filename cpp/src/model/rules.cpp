#include "model/rules.hpp"

#include "termwise/selection.hpp"

namespace termwise {
namespace {

constexpr int kDeepestBisection = 10;   // of a column's range, to tighten the bounds on a slope
constexpr double kHighestPower = 16;    // above that of any law in use
constexpr double kMostLawWeight = 100;  // standardised; terms that cancel more are a derivative in disguise
constexpr int kMostBends = 3;           // functions or brackets in one term; more cannot be read

// A hinge that bends few rows is a line in disguise, and one that holds few can fit a gross error.
bool is_idle_hinge(const Regression& regression, const Factor& factor) {
  const Arr argument = regression.columns.argument(factor);
  const double fewest = kRareShare * regression.length();
  return (argument < 0).count() < fewest || (argument > 0).count() < std::min<double>(fewest, kFewRows / 2);
}

// Rows on a grid cannot tell a frequency above half their sampling rate from a lower one.
bool is_alias(const SearchSample& sample, const Factor& wave) {
  return count(wave.addends) == 1 && is_bare(wave.addends[0].product) &&
         std::abs(wave.addends[0].coefficient) * sample.spacing(wave.addends[0].product[0].column) >
             (1 + kRareShare) * kPi;
}

bool obeys_settings(const Regression& regression, const Term& term, const Factor& factor) {
  const SearchSample& sample = regression.sample;
  const Problem& problem = regression.problem;
  const bool is_ratio = factor.power == -1 && problem.allows("product") && count(term.product) > 1;
  if (std::abs(factor.power) > kHighestPower) return false;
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
  if (factor.function == Function::hinge && is_idle_hinge(regression, factor)) return false;
  if (is_wave(factor.function) && is_alias(sample, factor)) return false;
  // A function of one column of categories says no more than a plain sum of its indicators.
  const Indices columns = columns_of({factor});
  const bool is_sum = factor.function == Function::identity && factor.power == 1;
  if (!is_sum && count(columns) == 1 && !sample.features[columns[0]].number) return false;
  return problem.allows(operator_of(factor.function).family);
}

// Brackets of one column's indicators, multiplied together, are a lookup in disguise.
bool repeats_a_category(const SearchSample& sample, const Product& product) {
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
  bool obeys = size_of(product) <= problem.options.max_term_size &&
               std::count_if(product.begin(), product.end(), is_bend) <= kMostBends &&
               (count(product) == 1 || problem.allows("product")) &&
               (problem.dimensions.empty() || dimension_of(product, problem.dimensions)) &&
               !repeats_a_category(regression.sample, product);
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
      if (std::pow(values.mean(), 2) > (1 - kRareShare / 2) * values.square().mean()) continue;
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

double most_correlation(const Regression& regression) {
  // Without an intercept, all positive terms look alike.
  return regression.intercept ? SelectorOptions{}.max_correlation : 0.999;
}

std::optional<std::pair<int, int>> clash_in(const Regression& regression, const Model& model) {
  const bool may_be_collinear =
      model.is_exact() || (regression.shows_law(model.rss) && model.weights.norm() < kMostLawWeight);
  for (int t = 0; t < model.size(); ++t) {
    for (int u = 0; u < t; ++u) {
      const Term &first = *model.terms[u], &second = *model.terms[t];
      const bool alike = std::abs(model.gram(t, u)) > most_correlation(regression) && !may_be_collinear;
      const bool are_required = first.origin.required >= 0 && second.origin.required >= 0;
      if (((first.group != 0 && first.group == second.group) || alike) && !are_required) return std::pair(u, t);
    }
  }
  return {};
}

bool obeys_masks(const Regression& regression, const Model& model) {
  for (int t = 0; t < model.size(); ++t) {
    if (!model.terms[t]->allowed || model.terms[t]->sign * model.weights[t] < 0) return false;
  }
  return !clash_in(regression, model);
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
