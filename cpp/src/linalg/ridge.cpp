#include "linalg/ridge.hpp"

#include <Eigen/QR>

namespace termwise {

Vec solve_ridge(Mat gram, const Vec& moments, double penalty) {
  const int size = count(moments);
  gram.diagonal().array() += penalty;
  Mat factor = gram;
  Vec weights(size);
  if (factor_ldlt(factor.data(), size, weights.data()) > kNegligiblePivot) {
    weights = moments;
    solve_ldlt(factor.data(), size, size, weights.data());
    return weights;
  }
  if (gram.isZero(0)) return Vec::Zero(size);
  Eigen::CompleteOrthogonalDecomposition<Mat> rescue(size, size);
  rescue.setThreshold(kNegligiblePivot * 1e-2);
  return rescue.compute(gram).solve(moments);
}

bool last_is_independent(Mat gram) {
  const int size = static_cast<int>(gram.rows()), last = size - 1;
  const double diagonal = gram(last, last);
  Vec mix = gram.col(last), scratch(size);
  if (!(factor_ldlt(gram.data(), size, scratch.data()) > 0)) return false;
  // The rounding noise in a pivot grows with the weights that mix the other columns into this one.
  solve_ldlt(gram.data(), last, size, mix.data());
  return 1 / gram(last, last) > kNegligiblePivot * diagonal * (1 + mix.head(last).squaredNorm());
}

}  // namespace termwise
