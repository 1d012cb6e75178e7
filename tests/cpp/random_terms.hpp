// Seeded random expressions over positive columns.
#pragma once

#include <random>

#include "expression/tree.hpp"

class RandomTerms {
 public:
  static constexpr int kColumns = 3;

  double uniform(double low, double high) { return low + (high - low) * (random_() / 4294967296.0); }
  int below(int end) { return static_cast<int>(random_() % end); }

  termwise::Product product(int depth) {
    termwise::Product result;
    for (int factors = 1 + below(2); factors > 0; --factors) result.push_back(factor(depth));
    return result;
  }

 private:
  termwise::Factor factor(int depth) {
    using namespace termwise;
    constexpr double kPowers[] = {1, 1, 1, 2, -1, 0.5, -1.5};
    Factor result = column_factor(below(kColumns));
    if (depth > 0 && below(3) > 0) {
      const Operator* function = nullptr;
      while (!function || !function->slope[0] || function->function == Function::fill) {
        function = &operators()[below(count(operators()))];
      }
      // Drawn one by one, since compilers evaluate a call's arguments in different orders.
      const Product argument = product(depth - 1);
      const std::optional<double> scale = maybe();
      const std::optional<double> offset = maybe();
      result = applied(function->function, offset, scale, argument);
      if (function->function == Function::defined) result.definition = &definition_;
      if (below(3) == 0) result.addends.push_back({uniform(-1, 1), product(depth - 1), below(2) == 0});
      if (function->arguments() == 2) result.second = product(depth - 1);
    }
    result.power = kPowers[below(7)];
    return below(5) == 0 ? with_free_power(result, uniform(-2, 2)) : result;
  }
  std::optional<double> maybe() { return below(2) == 0 ? std::optional(uniform(-1, 1)) : std::nullopt; }

  std::mt19937 random_{7};
  const termwise::Product definition_{
      termwise::column_factor(0, 2),
      termwise::applied(termwise::Function::tanh, termwise::kNone, termwise::kNone, {termwise::column_factor(0)})};
};
