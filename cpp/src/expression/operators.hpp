// The operator table: all that the core knows of each function.
#pragma once

#include "expression/interval.hpp"
#include "termwise/expression.hpp"

namespace termwise {

constexpr double kPi = 3.14159265358979323846;

enum class DimensionRule {
  keeps,       // the result has the dimension that the arguments share
  needs_none,  // the arguments and the result are dimensionless
  drops,       // any argument gives a dimensionless result
};

enum class Symmetry { none, even, odd };

// Which infinite arguments, reached at a pole, the function takes to its own limit. See limits.hpp.
enum class LimitRule {
  none,
  one_sided,  // those that have one sign, as log(x) and 1/x^2 have at 0
  any,        // also 1/x: the function ignores the sign, or is defined on one side only
};

struct Arguments {
  Arr u, v;  // v is empty for a function of one argument
  const Factor& factor;
};

struct ArgumentRanges {
  Interval u, v;
  const Factor& factor;
};

struct Operator {
  Function function;
  const char* name;
  const char* family;  // the entry of FitOptions::operators that lets growth use it; empty if it needs none
  double cost;         // of stating it, in chi-square
  DimensionRule dimensions;
  Symmetry symmetry;
  bool bounded_input;  // an infinite argument could give a finite value, and so is made NaN first
  LimitRule limit;
  Interval domain;  // of u; for gamma, the part that has no poles between its ends
  // Replaces u with the function's value: NaN for NaN, and NaN or an infinity outside the domain.
  void (*value)(Arguments&);
  // The derivative by u, then by v. The first is null for a step function, and the second for one argument.
  Arr (*slope[2])(const Arguments&);
  // Bounds on the value and on those derivatives, for arguments within the domain.
  Interval (*range)(const ArgumentRanges&);
  Interval (*slope_range[2])(const ArgumentRanges&);

  int arguments() const { return slope[1] ? 2 : 1; }
};

// In the order of `Function`.
const std::vector<Operator>& operators();
inline const Operator& operator_of(Function function) { return operators()[static_cast<int>(function)]; }

}  // namespace termwise
