// The standard errors of a form's fitted constants.
#pragma once

#include "forms/likelihood.hpp"
#include "termwise/form.hpp"

namespace termwise {

struct Noise {
  bool is_known = false;  // whether the targets are in units of their standard deviation
  Arr groups;             // empty, or an id for each row
  Arr trials;             // empty, or the factor in each row's weight that counts its trials
};

// An orthonormal basis of the weighted Jacobian by the constants that are not fixed.
struct JacobianBasis {
  JacobianBasis(Curve& curve, const Columns& columns, const ConstantBounds& bounds, const Arr& root_weights);

  // For each coordinate, the change of the constants that moves the fit by one unit along it. Its product with its
  // own transpose is a generalised inverse of J'WJ.
  Mat inverse_root() const;

  int size;
  Indices free;
  StripBasis basis;
};

// The errors and the noise of the curve at these constants; no constants if it is undefined there.
FormFit assess(Curve& curve, const FormLikelihood& likelihood, const ConstantBounds& bounds, const Vec& constants,
               const Noise& noise);

}  // namespace termwise
