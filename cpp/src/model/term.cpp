#include "model/term.hpp"

#include "model/risk.hpp"
#include "model/rules.hpp"

namespace termwise {
namespace {

// A term must vary by this share of its mean, so that its variation is more than rounding. A column need only vary by
// the square of it.
constexpr double kLeastVariation = 1e-7;
constexpr double kFactorWork = 150, kFactorWorkPerRow = 0.3;

// The cost of a factor's form, less what the sample makes natural.
double structure_of(const SearchSample& sample, const Factor& factor) {
  if (factor.function == Function::lookup) return operator_of(factor.function).cost;
  if (factor.function == Function::is_zero && is_plain(sample, {factor})) {
    return choice_cost(std::log(std::max(sample.leaf(columns_of({factor})[0]).info.levels - 1, 1)));
  }
  if (is_logarithm(factor) && sample.features[columns_of({factor})[0]].is_skewed) return 0;
  double cost = form_cost({factor}, {});
  const Product whole{factor};
  for_each_factor(whole, [&](const Factor& part) {
    // Every further turn over the data is another chance to fit noise.
    if (is_wave(part.function) && !part.addends.empty() && part.addends[0].free) {
      cost += 2 * std::log(std::max(argument_range(part, sample.box).width() / (2 * kPi), 1.0));
    }
  });
  return std::isfinite(cost) ? cost : form_cost({factor}, {}) + kDomainCost;
}

// A term of the wrong dimension needs two constants to make up the target's unit.
double dimension_cost(const Regression& regression, const Product& product) {
  const Problem& problem = regression.problem;
  if (problem.options.target_dimension.empty()) return 0;
  const std::optional<Dimension> dimension = dimension_of(product, problem.dimensions);
  const int power = exponent_of(regression.objective.transform);
  return dimension && same_dimension(*dimension, problem.options.target_dimension, power) ? 0 : 2 * kConstantCost;
}

int count_mentions(const Product& product) {
  int mentions = 0;
  for_each_factor(product, [&](const Factor& factor) { mentions += factor.column >= 0; });
  return mentions;
}

void set_costs(const Regression& regression, Term& term) {
  const SearchSample& sample = regression.sample;
  const Groups& groups = sample.groups;
  term.optimism = term.origin.levels_cost;
  if (term.origin.is_given()) {
    // It was one choice among those given, however long it is.
    term.mentions = 1;
    term.structure =
        choice_cost(std::log1p(count(regression.problem.extra) / double(sample.width()))) + size_of(term.product) - 1;
  } else {
    term.mentions = count_mentions(term.product);
    double most_shared = 0;
    term.structure = dimension_cost(regression, term.product);
    for (const Factor& factor : term.product) {
      const double structure = structure_of(sample, factor);
      term.structure += structure;
      // In so far as a factor tells groups apart, its choice has only so many groups for its observations (Moulton).
      if (groups.design_effect > 1) {
        const double share = std::max(groups.between_share(regression.columns.evaluate(factor)), 2 * kRareShare);
        const double choices = 2 * count_mentions({factor}) * std::log(std::max(groups.group_level_columns, 1.0));
        const double levels = factor.function == Function::lookup ? term.origin.levels_cost : 0;
        const int constants = count_free_constants({factor});
        term.optimism += (groups.design_effect - 1) * share * (structure + choices + levels + constants);
        term.shared += share * constants;
        most_shared = std::max(most_shared, share);
      }
    }
    term.shared += most_shared;
  }
  const Prices prices = Prices::among(sample.width());
  term.cost = term.structure + term.mentions * prices.column + term.constants * prices.constant;
}

}  // namespace

bool is_plain(const SearchSample& sample, const Product& product) {
  if (is_bare(product)) return true;
  if (count(product) != 1) return false;
  const Factor& only = product[0];
  return only.function == Function::lookup ||
         (only.function == Function::is_zero && sample.leaf(columns_of(product)[0]).info.levels > 0);
}

bool is_logarithm(const Factor& factor) {
  return factor.function == Function::log && factor.power == 1 && count(factor.addends) == 1 &&
         is_bare(factor.addends[0].product);
}

TermPtr make_term(const Regression& regression, Product product, const Origin& origin) {
  if (product.empty()) return nullptr;
  for_each_factor(product, [&](const Factor& factor) {
    regression.work.add(kFactorWork + (factor.column < 0 ? 2 : 1) * kFactorWorkPerRow * regression.length());
  });
  auto term = std::make_shared<Term>();
  term->unit = regression.columns.evaluate(product);
  const Interval seen{term->unit.minCoeff(), term->unit.maxCoeff()};
  term->mean = regression.centre(term->unit);
  term->spread = term->unit.matrix().norm();
  const double least = std::pow(kLeastVariation, 1 + is_bare(product)) * std::abs(term->mean);
  if (!(term->spread > std::max(least, kTiny) && term->spread < 1 / kTiny)) return nullptr;
  term->unit *= 1 / term->spread;
  term->product = std::move(product);
  term->origin = origin;
  term->key = key_of(term->product);
  term->constants = count_free_constants(term->product);
  term->group = group_of(regression, term->product);
  term->allowed = origin.is_given() || obeys_settings(regression, *term);
  set_costs(regression, *term);
  assess_risk(regression, seen, *term);
  require_direction(regression, *term);
  return term;
}

}  // namespace termwise
