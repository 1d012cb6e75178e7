// The best constants of a form under any loss.
#pragma once

#include "forms/tuner.hpp"

namespace termwise {

struct Solution {
  Estimate estimate;
  FormLikelihood likelihood;
};

// `starts` is NaN for each constant that has none. If every constant that needs one has one, the result is the minimum
// that they lead to, and a search follows only if they lead to none.
Solution solve_form(Curve& curve, const FormRows& rows, const ConstantBounds& bounds, const Vec& starts, Loss loss,
                    double effort, Monitor& monitor);

}  // namespace termwise
