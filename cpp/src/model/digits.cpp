#include "model/digits.hpp"

#include <cstdio>

#include "model/policy.hpp"

namespace termwise {
namespace {

constexpr int kAllDigits = std::numeric_limits<double>::max_digits10;
constexpr double kRadix = 10;

int exponent10(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

}  // namespace

double with_digits(double value, int digits) {
  char text[2 * kAllDigits];
  std::snprintf(text, sizeof text, "%.*e", std::clamp(digits, 1, kAllDigits) - 1, value);
  return std::strtod(text, nullptr);
}

double roundest_between(double low, double high) {
  if (low <= 0 && high >= 0) return 0;
  const double middle = (low + high) / 2;
  for (int digits = 1; digits < kAllDigits; ++digits) {
    if (const double value = with_digits(middle, digits); low <= value && value <= high) return value;
  }
  return middle;
}

Recording::Recording(const Arr& values) {
  int digits = 1, place = 0;
  const Arr some = values.head(std::min<Index>(values.size(), 2 * kFewRows));
  for (double value : some) {
    if (value == 0) continue;
    while (digits < kAllDigits && with_digits(value, digits) != value) ++digits;
    place = std::min(place, exponent10(value));
    const auto own = [&] { return exponent10(value) - place + 1; };
    while (own() < kAllDigits && with_digits(value, own()) != value) --place;
  }
  step_ = std::pow(kRadix, place);
  relative_step_ = 2 * std::pow(kRadix, -digits);
  if ((some.cast<float>().cast<double>() == some).all()) {
    relative_step_ = std::max<double>(relative_step_, std::numeric_limits<float>::epsilon());
  }
}

Arr Recording::variance(const Arr& values) const {
  constexpr double kUniformVariance = 1.0 / 12;
  return kUniformVariance * (relative_step_ * values.abs()).max(step_).square();
}

}  // namespace termwise
