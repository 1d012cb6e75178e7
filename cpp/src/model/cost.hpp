// The prior over forms, as a code: what it takes to state an expression, in chi-square units. Both searches and the
// criterion use it.
#pragma once

#include "expression/tree.hpp"

namespace termwise {

// A free constant gains 1 from noise on average, and rarely over 4. The searches charge this for each; the criterion
// charges by how finely the data determine it.
constexpr double kConstantCost = 4;
constexpr double kNodeCost = 2;      // of a further addend, and of a bracket or a function beside the operator table's
constexpr double kNumberCost = 1.5;  // of a number that is not fitted, such as the 1 of 1 + x
// Of a function that is undefined near the data, or on some of it while a search is still tuning it.
constexpr double kDomainCost = 10;

// Times the logarithm of the number of choices: about what the best of so many tries gains by chance.
inline double choice_cost(double log_choices) { return 1.5 * log_choices; }

// What depends on more than the expression.
struct Prices {
  double column = 0, constant = 0;

  // Those that a search among so many columns uses.
  static Prices among(int columns) { return {1 + choice_cost(std::log(columns + 1)), kConstantCost}; }
};

double power_cost(double power);
double form_cost(const Product& product, const Prices& prices);
// Of a factor's argument.
double sum_cost(const Factor& sum, const Prices& prices);

}  // namespace termwise
