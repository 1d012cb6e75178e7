// An expression on a regression: its values, and what it costs to state.
#pragma once

#include <memory>

#include "expression/normal_form.hpp"
#include "model/cost.hpp"
#include "model/regression.hpp"

namespace termwise {

// What is known of a term that its expression does not show. It stays with the term when its constants move.
struct Origin {
  int required = -1, extra = -1;  // its place among the user's terms of that kind, if it is one
  double levels_cost = 0;         // of the values in its lookup, if those were fitted
  double shrinkage = 0;           // the ridge penalty on its weight that keeps those values shrunken

  bool has_lookup() const { return levels_cost > 0; }
  bool is_given() const { return required >= 0 || extra >= 0; }
};

struct Term {
  Product product;
  Origin origin;
  Arr unit;  // the values, centred and scaled to length 1
  double mean = 0, spread = 0;
  std::uint64_t key = 0;
  std::uint64_t group = 0;  // of its set of features; 0 for a single feature
  bool allowed = false;     // by the user's settings
  int sign = 0;             // that its weight must have to keep the equation monotone; 0 for either

  int constants = 0;     // that tuning may move
  int mentions = 0;      // of columns
  double structure = 0;  // the cost of its form, without those two
  double optimism = 0;   // what it gains by chance that leaving out rows does not show
  double shared = 0;     // how many of its constants, its weight among them, rest on the groups alone
  double risk = 0;       // the cost of how it may behave on new rows; see model/risk.hpp
  double leverage = 0;   // the part of that which comes from resting on a few rows
  double cost = 0;       // of its structure, columns and constants, at the prices that guide a search
};
using TermPtr = std::shared_ptr<const Term>;
using Terms = std::vector<TermPtr>;

// Null if the product is constant, or undefined on a row. The product is taken as it is.
TermPtr make_term(const Regression& regression, Product product, const Origin& origin = {});

// Whether the product is a column, the indicator of a category, or a lookup: what a linear model holds.
bool is_plain(const SearchSample& sample, const Product& product);
// Whether the factor is just the logarithm of one column, perhaps shifted.
bool is_logarithm(const Factor& factor);

}  // namespace termwise
