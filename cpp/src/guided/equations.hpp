// The normal equations of a linear mixed model, solved level by level, in a time in proportion to the levels.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise::mixed {

// Each level's constants are the typical ones plus its deviations. The loss is the deviance, plus each squared
// deviation times its constant's precision, which is the variance of the noise over that between levels.
struct Point {
  Vec typical;
  Mat deviations;  // a column for each level
  Vec precisions;  // of the constants that vary
  Indices varying;

  Mat by_level() const { return deviations.colwise() + typical; }
  double penalty() const {
    return precisions(varying).dot(deviations(varying, Eigen::placeholders::all).rowwise().squaredNorm());
  }
};

// For the weighted slopes J and residuals r of one level, J'J and J'r.
struct Moments {
  Mat curvature;
  Vec pull;
};

// Covariances are in units of the noise's variance.
struct Solution {
  struct Level {
    Mat own_root;  // of the covariance of its constants, were the typical ones known
    Mat response;  // how its constants follow a change in the typical ones
  };

  // `damping` is the share by which the diagonal of each curvature is raised.
  Solution(const std::vector<Moments>& moments, const Point& from, double damping);

  Point point;      // the minimum
  double gain = 0;  // by how much the loss is lower there
  std::vector<Level> levels;
  Mat information;             // about the typical constants
  Mat typical_root;            // of their covariance; upper triangular
  double log_determinant = 0;  // of the deviations' precision after the data, less that before
};

// An upper triangle U for which U U' is the inverse of a symmetric matrix. A row that is empty, or that depends on
// earlier ones, gets a column of zeros.
Mat inverse_root(const Mat& matrix);

}  // namespace termwise::mixed
