// Profile-likelihood intervals for formulas of a form's constants.
#pragma once

#include "forms/likelihood.hpp"
#include "runtime/monitor.hpp"
#include "termwise/form.hpp"

namespace termwise {

// As Engine::profile_form.
std::vector<FormInterval> profile_intervals(Curve& curve, const FormRows& rows, Loss loss, const ConstantBounds& bounds,
                                            const Vec& constants, const std::vector<FormQuantity>& quantities,
                                            Monitor& monitor);

}  // namespace termwise
