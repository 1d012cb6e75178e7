// A fitted equation, and the kinds of noise under which one is fitted.
#pragma once

#include <limits>

#include "termwise/expression.hpp"

namespace termwise {

// What the sum of terms stands for: y, log y, 1/y, y^2, 1/y^2 or the log odds of y.
enum class Transform { identity, log, inverse, square, inverse_square, logit };

enum class Loss {
  squared,   // errors of one size
  relative,  // errors in proportion to the value, of either sign
  robust,    // errors of one size, but for a few wild ones
  logistic,  // a target of 0 or 1
  poisson,   // counts, overdispersed or not
};

// prediction = exposure * clamp(sign * inverse transform(intercept + sum of weight * term), lowest, highest)
struct Equation {
  std::vector<Product> terms;
  std::vector<double> weights;
  double intercept = 0;
  Transform transform = Transform::identity;
  int sign = 1;
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
};

}  // namespace termwise
