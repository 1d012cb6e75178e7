#include "model/cost.hpp"

namespace termwise {
namespace {

// Naming one out of many is as much a free choice as the best of so many tries.
double naming_cost(int choices) { return kPolicy.terms.naming * std::log(choices + 1); }

double power_cost(const Factor& factor) {
  if (factor.free_power) return kPolicy.free_power_cost;
  return factor.power == 1 ? 0 : 1 + 0.5 * std::abs(factor.power) + !is_whole(factor.power);
}

double factor_cost(const Regression& regression, const Factor& factor) {
  const SearchSample& sample = regression.sample;
  if (factor.column >= 0) return power_cost(factor) + naming_cost(sample.columns.size());
  if (factor.function == Function::is_zero && is_plain(sample, {factor})) {
    return naming_cost(std::max(sample.leaf(columns_of({factor})[0]).info.levels - 2, 0));
  }
  int constants = factor.free_offset;
  for (const Addend& addend : factor.addends) constants += addend.free;
  double cost = power_cost(factor) + operator_of(factor.function).cost + kPolicy.constant_cost * constants;
  if (is_wave(factor.function) && !factor.addends.empty() && factor.addends[0].free) {
    // Every further turn over the data is another chance to fit noise.
    const Arr angle = regression.columns.argument(factor);
    cost += kPolicy.constant_cost * std::log(std::max((angle.maxCoeff() - angle.minCoeff()) / (2 * kPi), 1.0));
  }
  return cost;
}

}  // namespace

double statement_cost(const Regression& regression, const Product& product) {
  double cost = 1;
  for_each_factor(product, [&](const Factor& factor) { cost += factor_cost(regression, factor); });
  // Each further bend in one term is harder to read than the last.
  const auto is_bend = [](const Factor& factor) { return factor.column < 0; };
  cost *=
      1 + kPolicy.terms.further_bend * std::max<double>(std::count_if(product.begin(), product.end(), is_bend) - 1, 0);
  const Problem& problem = regression.problem;
  if (!problem.options.target_dimension.empty()) {
    const std::optional<Dimension> dimension = dimension_of(product, problem.dimensions);
    const int power = exponent_of(regression.objective.transform);
    if (!dimension || !same_dimension(*dimension, problem.options.target_dimension, power)) {
      cost += kPolicy.terms.wrong_dimension;
    }
  }
  return kPolicy.terms.thrift * cost;
}

double given_cost(const Regression& regression, const Term& term) {
  const int choices = regression.columns.size() + count(regression.problem.extra);
  const double nodes = size_of(term.product) - 1;
  return kPolicy.terms.thrift * (1 + naming_cost(choices) + nodes + kPolicy.constant_cost * term.constants);
}

double transform_cost(Transform transform) {
  if (transform == Transform::identity || transform == Transform::logit) return 0;
  return transform == Transform::log ? kPolicy.terms.log_transform : kPolicy.terms.power_transform;
}

}  // namespace termwise
