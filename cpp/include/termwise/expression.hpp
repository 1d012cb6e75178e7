// The one expression tree: what growth builds, what a user writes, and what `predict` evaluates. It speaks of columns
// by number; the caller gives them names.
#pragma once

#include <string>
#include <vector>

namespace termwise {

// Each has a row in the operator table, src/expression/operators.cpp. Below, u is a factor's argument and v its second.
enum class Function {
  identity,
  log,
  exp,
  sin,
  cos,
  tanh,
  asin,
  acos,
  atan,
  abs,
  hinge,       // max(0, u)
  is_zero,     // 1 where u is 0, and 0 elsewhere
  minimum,     // min(u, v)
  maximum,     // max(u, v)
  power,       // u^v
  fill,        // u, or v where u is NaN
  is_missing,  // 1 where u is NaN, and 0 elsewhere
  lookup,      // the entry of the factor's `levels` for the code u
  erf,
  gamma,
  step,     // 1 where u >= 0, and 0 elsewhere
  sign,     // -1, 0 or 1
  defined,  // the factor's `definition`, with u as its column 0
};

struct Factor;
// A term. The empty product is 1.
using Product = std::vector<Factor>;

struct Addend {
  double coefficient = 1;
  Product product;
  bool free = false;  // whether a fit may move the coefficient
};

// A value for each level of a column whose cells are the codes 0, 1, 2 and so on.
struct LevelValues {
  std::vector<double> by_code;
  double other = 0;    // for any other code
  double missing = 0;  // for NaN; may be NaN itself
};

// With a column, (its value)^power. Without, function(offset + sum of addends, second)^power; so a factor with neither
// a column nor addends is the constant `offset`.
struct Factor {
  int column = -1;
  double power = 1;
  Function function = Function::identity;
  double offset = 0;
  std::vector<Addend> addends;
  Product second;
  bool free_power = false, free_offset = false;  // whether a fit may move them
  int name = -1;                                 // free offsets that share a name of 0 or more are one constant
  std::vector<LevelValues> levels;               // one entry for `lookup`, and otherwise none
  const Product* definition = nullptr;           // for `defined` alone; the factor does not own it
};

// A row of the operator table, as far as a caller needs it.
struct FunctionInfo {
  Function function;
  std::string name;
  int arguments;
};

}  // namespace termwise
