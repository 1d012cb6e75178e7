// Interval arithmetic, without directed rounding: the margins that callers leave dwarf rounding errors.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

// Holds every value that a quantity can take. An end that is not finite says that it may be undefined somewhere.
struct Interval {
  double low = 0, high = 0;

  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
  bool holds(double value) const { return low <= value && value <= high; }
  bool lies_within(const Interval& other) const { return other.low <= low && high <= other.high; }
  double width() const { return high - low; }
};

constexpr Interval kWholeLine{-kInfinity, kInfinity};

inline Interval between(double a, double b) { return a <= b ? Interval{a, b} : a > b ? Interval{b, a} : kWholeLine; }
inline Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

inline Interval operator+(const Interval& a, const Interval& b) { return between(a.low + b.low, a.high + b.high); }
inline Interval operator*(double scale, const Interval& a) { return between(scale * a.low, scale * a.high); }
inline Interval operator*(const Interval& a, const Interval& b) { return hull(a.low * b, a.high * b); }

inline Interval raised(const Interval& base, double power) {
  if (power == 1) return base;
  if (power == 0) return {1, 1};
  const bool whole = power == std::rint(power);
  if ((!whole && base.low < 0) || (power < 0 && base.holds(0))) return kWholeLine;
  const Interval ends = between(std::pow(base.low, power), std::pow(base.high, power));
  return base.holds(0) ? hull(ends, {0, 0}) : ends;
}

}  // namespace termwise
