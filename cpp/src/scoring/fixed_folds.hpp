// Cross-validation of given forms.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/validation.hpp"

namespace termwise {

std::vector<std::vector<double>> validate_forms(const Data& data, const std::vector<std::vector<int>>& forms,
                                                const Folds& folds, double penalty, Monitor& monitor);

}  // namespace termwise
