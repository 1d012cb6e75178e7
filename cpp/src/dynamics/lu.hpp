// Gaussian elimination for the small unsymmetric systems of implicit steps.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise::dynamics {

// A method that is told the size when it is compiled unrolls its loops.
class Lu {
 public:
  explicit Lu(int size) : size_(size), entries_(size * size), swaps_(size) {}

  double& operator()(int row, int column) { return entries_[row * size_ + column]; }

  // In place, with partial pivoting. A singular matrix gives solutions that are not finite.
  template <int Size = 0>
  void factor() {
    const int size = Size > 0 ? Size : size_;
    const auto a = [&](int row, int column) -> double& { return entries_[row * size + column]; };
    for (int j = 0; j < size; ++j) {
      int pivot = j;
      for (int i = j + 1; i < size; ++i) pivot = std::abs(a(i, j)) > std::abs(a(pivot, j)) ? i : pivot;
      swaps_[j] = pivot;
      if (pivot != j) std::swap_ranges(&a(j, 0), &a(j, 0) + size, &a(pivot, 0));
      a(j, j) = 1 / a(j, j);
      for (int i = j + 1; i < size; ++i) {
        a(i, j) *= a(j, j);
        for (int m = j + 1; m < size; ++m) a(i, m) -= a(i, j) * a(j, m);
      }
    }
  }

  // Replaces `x` with the solution. `Real` is a double, or a Pack with a right-hand side in each lane.
  template <int Size = 0, class Real>
  void solve(Real* x) const {
    const int size = Size > 0 ? Size : size_;
    for (int i = 0; i < size; ++i) {
      if (swaps_[i] != i) std::swap(x[i], x[swaps_[i]]);
    }
    for (int i = 1; i < size; ++i) {
      for (int m = 0; m < i; ++m) x[i] -= entries_[i * size + m] * x[m];
    }
    for (int i = size - 1; i >= 0; --i) {
      for (int m = i + 1; m < size; ++m) x[i] -= entries_[i * size + m] * x[m];
      x[i] *= entries_[i * size + i];
    }
  }

 private:
  int size_;
  std::vector<double> entries_;
  Indices swaps_;
};

}  // namespace termwise::dynamics
