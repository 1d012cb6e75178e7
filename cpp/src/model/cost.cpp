#include "model/cost.hpp"

#include "model/policy.hpp"

namespace termwise {
namespace {

constexpr double kInnerConstant = 1.3;  // times a weight's price, so that a polynomial stays multiplied out

// In the argument of a factor, at any depth.
int count_functions(const Factor& outer) {
  int functions = 0;
  for (const Addend& addend : outer.addends) {
    for_each_factor(addend.product, [&](const Factor& factor) { functions += factor.function != Function::identity; });
  }
  return functions;
}

double function_cost(const Factor& factor, const Prices& prices) {
  const double own = is_wave(factor.function) ? kConstantCost : operator_of(factor.function).cost;
  // Nested functions cost more, since true laws seldom have them.
  const bool is_algebraic = factor.function == Function::identity && is_half_integer(factor.power);
  int constants = factor.free_offset;
  for (const Addend& addend : factor.addends) constants += addend.free;
  return kNodeCost + std::min(own, operator_of(Function::sin).cost) + sum_cost(factor, prices) +
         form_cost(factor.second, prices) + (kInnerConstant - 1) * prices.constant * constants +
         (is_algebraic ? 0 : 2 * kNumberCost * count_functions(factor));
}

}  // namespace

double power_cost(double power) {
  if (power == 1) return 0;
  return (1 + std::abs(power) + (power < 0 && power != -1)) / 2 +
         kNumberCost * (!is_whole(power) + !is_half_integer(power) * std::max(std::abs(power), 1.0));
}

double sum_cost(const Factor& sum, const Prices& prices) {
  double cost = sum.free_offset ? prices.constant : sum.offset != 0 ? kNumberCost : 0;
  for (const Addend& addend : sum.addends) {
    cost += form_cost(addend.product, prices);
    cost += addend.free ? prices.constant : std::abs(addend.coefficient) != 1 ? kNumberCost : 0;
  }
  return cost + kNodeCost * std::max(count(sum.addends) - 1, 0);
}

double form_cost(const Product& product, const Prices& prices) {
  double cost = 0;
  for (const Factor& factor : product) {
    // An odd exponent is harder to read than any other constant.
    cost += factor.free_power ? kConstantCost + prices.constant : power_cost(factor.power);
    cost += factor.column >= 0 ? prices.column : function_cost(factor, prices);
  }
  return cost;
}

}  // namespace termwise
