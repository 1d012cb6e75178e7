#include "model/term.hpp"

#include "model/cost.hpp"
#include "model/risk.hpp"
#include "model/rules.hpp"

namespace termwise {
namespace {

// A term must vary by this share of its mean, so that its variation is more than rounding; a column is taken as it is.
constexpr double kLeastVariation = 1e-7, kLeastColumnVariation = 1e-14;
constexpr double kSmallestSpread = 1e-140, kLargestSpread = 1e140;  // their squares are still numbers
constexpr double kFactorWork = 150, kFactorWorkPerRow = 0.3;

}  // namespace

bool is_plain(const SearchSample& sample, const Product& product) {
  if (is_bare(product)) return true;
  if (count(product) != 1) return false;
  const Factor& only = product[0];
  return only.function == Function::lookup ||
         (only.function == Function::is_zero && sample.leaf(columns_of(product)[0]).info.levels > 0);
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
  const double least = (is_bare(product) ? kLeastColumnVariation : kLeastVariation) * std::abs(term->mean);
  if (!(term->spread > std::max(least, kSmallestSpread) && term->spread < kLargestSpread)) return nullptr;
  term->unit *= 1 / term->spread;
  term->product = std::move(product);
  term->origin = origin;
  term->key = key_of(term->product);
  term->constants = count_free_constants(term->product);
  term->group = group_of(regression, term->product);
  term->cost = origin.is_given() ? given_cost(regression, *term) : statement_cost(regression, term->product);
  term->allowed = origin.is_given() || obeys_settings(regression, *term);
  charge_risk(regression, seen, *term);
  require_direction(regression, *term);
  return term;
}

}  // namespace termwise
