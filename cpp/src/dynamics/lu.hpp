// Gaussian elimination for the small unsymmetric systems of implicit steps.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise::dynamics {

class Lu {
 public:
  explicit Lu(int size) : size_(size), entries_(size * size), swaps_(size) {}

  double& operator()(int row, int column) { return entries_[row * size_ + column]; }

  // In place, with partial pivoting. A singular matrix gives solutions that are not finite.
  void factor() {
    Lu& a = *this;
    for (int j = 0; j < size_; ++j) {
      int pivot = j;
      for (int i = j + 1; i < size_; ++i) pivot = std::abs(a(i, j)) > std::abs(a(pivot, j)) ? i : pivot;
      swaps_[j] = pivot;
      if (pivot != j) std::swap_ranges(&a(j, 0), &a(j, 0) + size_, &a(pivot, 0));
      a(j, j) = 1 / a(j, j);
      for (int i = j + 1; i < size_; ++i) {
        a(i, j) *= a(j, j);
        for (int m = j + 1; m < size_; ++m) a(i, m) -= a(i, j) * a(j, m);
      }
    }
  }

  // Replaces `x` with the solution. `Real` is a double, or a Pack with a right-hand side in each lane.
  template <class Real>
  void solve(Real* x) const {
    for (int i = 0; i < size_; ++i) {
      if (swaps_[i] != i) std::swap(x[i], x[swaps_[i]]);
    }
    for (int i = 1; i < size_; ++i) {
      for (int m = 0; m < i; ++m) x[i] -= entries_[i * size_ + m] * x[m];
    }
    for (int i = size_ - 1; i >= 0; --i) {
      for (int m = i + 1; m < size_; ++m) x[i] -= entries_[i * size_ + m] * x[m];
      x[i] *= entries_[i * size_ + i];
    }
  }

 private:
  int size_;
  std::vector<double> entries_;
  Indices swaps_;
};

}  // namespace termwise::dynamics
