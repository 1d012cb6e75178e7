#include "linalg/qr.hpp"

#include <Eigen/QR>

#include "runtime/checks.hpp"

namespace termwise {

// Folds blocks of rows into R by Householder reflections, each block small enough to stay in the cache.
Mat qr_triangle(const Matrix& values) {
  constexpr Index kBlock = 128;
  const Index size = values.columns;
  Mat triangle = Mat::Zero(size, size);
  Eigen::Matrix<double, kBlock, Eigen::Dynamic> block(kBlock, size);
  for (Index first = 0; first < values.rows; first += kBlock) {
    const Index rows = std::min(kBlock, values.rows - first);
    if (rows < kBlock) block.setZero();
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < rows; ++i) block(i, j) = values(first + i, j);
    }
    for (Index j = 0; j < size; ++j) {
      const double below = block.col(j).squaredNorm(), head = triangle(j, j);
      if (below < std::numeric_limits<double>::min()) continue;
      triangle(j, j) = -std::copysign(std::sqrt(head * head + below), head);
      const double tau = 1 - head / triangle(j, j);
      const Eigen::Matrix<double, kBlock, 1> reflector = block.col(j) * (1 / (head - triangle(j, j)));
      for (Index k = j + 1; k < size; ++k) {
        const double change = tau * (triangle(j, k) + reflector.dot(block.col(k)));
        triangle(j, k) -= change;
        block.col(k) -= change * reflector;
      }
    }
  }
  return triangle;
}

Subset fit_form(const Matrix& values, const Indices& form, double penalty) {
  constexpr double kRankTolerance = 1e-11;
  const int size = count(form);
  Mat system = Mat::Zero(values.rows + (penalty > 0 ? size : 0), size + 1);
  for (int j = 0; j <= size; ++j) {
    for (Index i = 0; i < values.rows; ++i) system(i, j) = values(i, j < size ? form[j] : values.columns - 1);
    if (penalty > 0 && j < size) system(values.rows + j, j) = std::sqrt(penalty);
  }
  const Mat triangle = qr_triangle(view(system));
  const Mat factor = triangle.topLeftCorner(size, size);
  Vec weights = triangle.col(size).head(size);
  if ((factor.diagonal().array().abs() > kRankTolerance * factor.colwise().norm().transpose().array()).all()) {
    factor.triangularView<Eigen::Upper>().solveInPlace(weights);
  } else if (factor.isZero(0)) {
    weights.setZero();
  } else {
    Eigen::CompleteOrthogonalDecomposition<Mat> rescue(size, size);
    rescue.setThreshold(kRankTolerance);
    weights = rescue.compute(factor).solve(Vec(weights));
  }
  const Vec residual = system.col(size).head(values.rows) - system.topLeftCorner(values.rows, size) * weights;
  return {form, {weights.begin(), weights.end()}, residual.squaredNorm()};
}

std::vector<Subset> fit_forms(const Matrix& values, const std::vector<Indices>& forms, double penalty) {
  require_penalty(penalty);
  require(values.columns > 0, "the target's column is missing");
  std::vector<Subset> fits;
  for (const Indices& form : forms) {
    require_indices(form, values.columns - 1, "form");
    fits.push_back(fit_form(values, form, penalty));
  }
  return fits;
}

}  // namespace termwise
