// The standard errors of a form's fitted constants.
#pragma once

#include "forms/curve.hpp"
#include "forms/rows.hpp"
#include "termwise/form.hpp"

namespace termwise {

struct Noise {
  bool is_known = false;  // whether the targets are in units of their standard deviation
  Arr groups;             // empty, or an id for each row
};

// Everything but `converged`, for the curve at these constants; no constants if it is undefined there.
FormFit assess(Curve& curve, const FormRows& rows, const Box& box, const Vec& constants, const Objective& objective,
               const Noise& noise);

}  // namespace termwise
