// The polynomial through a few neighbouring points of a series.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>

namespace termwise::dynamics {

class Interpolant {
 public:
  static constexpr int kMostPoints = 5;

  Interpolant() = default;
  // Through `wanted` of the points from `begin` to before `end`, as nearly centred on `middle` as those allow.
  // `point(i)` gives a time and a value.
  template <class Point>
  Interpolant(int wanted, int begin, int end, int middle, const Point& point) : size_(std::min(wanted, end - begin)) {
    const int first = std::clamp(middle - (size_ - 1) / 2, begin, end - size_);
    for (int i = 0; i < size_; ++i) std::tie(times_[i], differences_[i]) = point(first + i);
    for (int order = 1; order < size_; ++order) {
      for (int i = size_ - 1; i >= order; --i) {
        differences_[i] = (differences_[i] - differences_[i - 1]) / (times_[i] - times_[i - order]);
      }
    }
  }

  // The value and the first two derivatives.
  std::array<double, 3> at(double time) const {
    double value = 0, slope = 0, curvature = 0;
    for (int i = size_ - 1; i >= 0; --i) {
      const double offset = time - times_[i];
      curvature = curvature * offset + 2 * slope;
      slope = slope * offset + value;
      value = value * offset + differences_[i];
    }
    return {value, slope, curvature};
  }

 private:
  int size_ = 0;
  std::array<double, kMostPoints> times_{}, differences_{};  // Newton's form
};

}  // namespace termwise::dynamics
