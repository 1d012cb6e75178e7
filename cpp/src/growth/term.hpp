// A product on a frame: its values, and what it costs to state.
#pragma once

#include <memory>

#include "growth/frame.hpp"

namespace termwise {

struct Term {
  Product product;
  Arr unit;  // the values, centred and scaled to length 1
  double mean = 0, spread = 0;
  double cost = 0;  // in chi-square: the fall in evidence * log(error) that pays for the term
  std::uint64_t key = 0;
  std::uint64_t group = 0;  // of its set of features; 0 for a single feature
  bool allowed = false;     // by the user's operators, size limit and units
  int constants = 0;        // that tuning may move
};
using TermPtr = std::shared_ptr<const Term>;
using Terms = std::vector<TermPtr>;

constexpr double kConstantCost = 4;
constexpr double kFreePowerCost = 9;

// A transform of the target is as much to read as a function with a constant in it.
inline double transform_cost(Transform transform) {
  return transform == Transform::identity ? 0 : transform == Transform::log ? 16 : 7;
}

// Null if the product is constant, undefined on a row, or near a pole. The product is taken as it is.
TermPtr make_term(const Frame& frame, Product product);

// The exponents of the base units; empty if a sum mixes them or a function's argument has any.
std::vector<double> dimension_of(const Frame& frame, const Product& product);

}  // namespace termwise
