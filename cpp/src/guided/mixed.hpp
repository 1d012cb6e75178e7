// Fits the nonlinear mixed model of termwise/mixed.hpp.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/mixed.hpp"

namespace termwise {

MixedFit fit_mixed_form(const Product& form, const Observations& data, const MixedOptions& options, Monitor& monitor);

}  // namespace termwise
