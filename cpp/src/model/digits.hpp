// Numbers as people write them.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

// Rounded to so many significant digits.
double with_digits(double value, int digits);
// The number with the fewest digits from `low` to `high`.
double roundest_between(double low, double high);

// To how many digits some values were recorded.
class Recording {
 public:
  Recording() = default;
  explicit Recording(const Arr& values);

  // The variance that rounding to the last digit adds to each of these values.
  Arr variance(const Arr& values) const;

 private:
  double step_ = 0, relative_step_ = 0;  // of the last decimal place; of the last significant digit
};

}  // namespace termwise
