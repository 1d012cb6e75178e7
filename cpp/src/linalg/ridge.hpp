// Ridge solves on a Gram matrix.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

// A pivot below this share of its diagonal entry is rounding noise.
constexpr double kNegligiblePivot = 1e-10;

// Factors the lower triangle of the row-major matrix `a` in place as L D L', with 1 / D on the diagonal, and returns
// the least pivot as a share of its diagonal entry. `Real` is a double, or a Pack that holds a matrix in each lane.
template <class Real>
Real factor_ldlt(Real* a, int size, Real* scratch) {
  Real least = Real{} + 1;
  for (int j = 0; j < size; ++j) {
    Real* row = a + j * size;
    Real pivot = row[j];
    for (int m = 0; m < j; ++m) scratch[m] = row[m], row[m] *= a[m * size + m], pivot -= scratch[m] * row[m];
    const Real share = pivot / row[j];
    least = select(share >= least, least, select(share > 0, share, Real{}));
    row[j] = 1 / pivot;
    int i = j + 1;
    for (; i + 4 <= size; i += 4) {  // four independent sums hide the latency of each
      Real* below = a + i * size;
      Real sums[4] = {below[j], below[size + j], below[2 * size + j], below[3 * size + j]};
      for (int m = 0; m < j; ++m) {
        for (int r = 0; r < 4; ++r) sums[r] -= below[r * size + m] * row[m];
      }
      for (int r = 0; r < 4; ++r) below[r * size + j] = sums[r];
    }
    for (; i < size; ++i) {
      Real entry = a[i * size + j];
      for (int m = 0; m < j; ++m) entry -= a[i * size + m] * row[m];
      a[i * size + j] = entry;
    }
  }
  return least;
}

// Replaces `x` with the solution of L D L' w = x, over the leading `size` rows of a factor with `stride` columns.
template <class Real>
void solve_ldlt(const Real* factor, int size, int stride, Real* x) {
  for (int i = 0; i < size; ++i) {
    Real entry = x[i];
    for (int m = 0; m < i; ++m) entry -= factor[i * stride + m] * x[m];
    x[i] = entry;
  }
  for (int i = 0; i < size; ++i) x[i] *= factor[i * stride + i];
  for (int i = size - 1; i > 0; --i) {
    const Real entry = x[i];
    for (int m = 0; m < i; ++m) x[m] -= factor[i * stride + m] * entry;
  }
}

// The same two for one matrix, with vector instructions where it is large enough to gain by them.
double factor_ldlt(double* a, int size, double* scratch);
void solve_ldlt(const double* factor, int size, int stride, double* x);

// The columns made orthonormal in turn, given the factor of their Gram matrix. `length` is a multiple of kLanes.
Mat orthonormal_basis(const std::vector<const double*>& columns, Index length, const double* factor);

// Solves (gram + penalty I) w = moments; for a singular matrix, gives the solution of least norm.
Vec solve_ridge(Mat gram, const Vec& moments, double penalty);

// The plain residual sum of squares at ridge weights.
inline double ridge_rss(double target_squares, const Vec& moments, const Vec& weights, double penalty) {
  return std::max(0.0, target_squares - weights.dot(moments) - penalty * weights.squaredNorm());
}

// Whether the last column of an unpenalised Gram matrix is independent of the others, which must be so themselves.
// A pivot below the `negligible` share of its diagonal entry counts as zero.
bool last_is_independent(Mat gram, double negligible);

}  // namespace termwise
