// A loss to second order in some constants. Both tuners take their steps from it, and both snap constants by it.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

class Curvature {
 public:
  Curvature() = default;
  // From J'J and J'r, for the Jacobian J and the residual r. A constant whose entry of J'J is not above `least` stays
  // where it is.
  Curvature(Mat gram, Vec descent, const Vec& least);

  // Sets the damped Gauss-Newton step, and returns the fall in the sum of squares that it promises.
  double step(double damping, Vec& change) const;
  // The rise in the sum of squares for each squared unit by which a constant is forced from its best value.
  double stiffness(int index);
  // Holds a constant from now on, after moving it by `shift`. Returns how the best values of all move with it.
  Vec hold(int index, double shift);

 private:
  Mat factored(double damping) const;
  const Mat& covariance();

  Vec units_;  // the rest is kept for constants scaled by these
  Mat gram_, covariance_;
  Vec descent_;
};

}  // namespace termwise
