// A whole fit, and prediction. Engine documents each call.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/fit.hpp"
#include "termwise/validation.hpp"

namespace termwise {

Fit fit(const Observations& data, const FitOptions& options, const Folds& folds, Monitor& monitor);
Equation refit(const Observations& data, Equation equation, Loss loss, double penalty, bool intercept,
               Monitor& monitor);
std::vector<double> predict(const Equation& equation, const Table& table, ColumnView exposure);

}  // namespace termwise
