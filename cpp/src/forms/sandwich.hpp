// Sandwich estimates of a covariance, which read the size of the noise off each row or group of rows.
//
// Everything is in the coordinates of an orthonormal basis Q of the weighted Jacobian, where noise of one size has a
// multiple of the identity for its covariance. Residuals are corrected for leverage as in HC3, or for groups
// CR2 (Bell and McCaffrey, 2002), and the degrees of freedom are Satterthwaite's.
#pragma once

#include "linalg/strips.hpp"

namespace termwise {

struct Sandwich {
  Mat covariance;
  Arr freedoms;  // for each of the contrasts
};

struct SandwichInput {
  const StripBasis& basis;
  const Arr& residual;   // weighted, and orthogonal to the basis
  const Mat& contrasts;  // columns of unit length
  // A row or a group that alone determines a constant cannot show its noise. A variance of 1 then stands in, with
  // these degrees of freedom.
  double freedom;
};

// Each row stands for `repeats` independent observations.
Sandwich sandwich_by_row(const SandwichInput& input, const Arr& repeats);

// `members` holds the rows of each group, ascending.
Sandwich sandwich_by_group(const SandwichInput& input, const std::vector<Indices>& members);

// Moves the estimate towards `variance` times the identity, which must exceed 1, until no variance is less than 1.
void raise_to_identity(Sandwich& sandwich, double variance, double freedom);

// Replaces a symmetric matrix with its `factor_ldlt`, and returns whether it is positive definite.
bool factor_positive(Mat& matrix);
// A matrix L for which L L' is the covariance.
Mat square_root_of(Mat covariance);

// Q' diag(weights) Q.
Mat weighted_gram(const StripBasis& basis, const Arr& weights);

}  // namespace termwise
