// Ranking columns against the target, and finding those that repeat another.
#pragma once

#include "linalg/design.hpp"
#include "termwise/selection.hpp"

namespace termwise {

// In each function, `design` is the standardised form of `values`.
Correlations correlations(const Matrix& values, const Design& design, Monitor& monitor);
Indices screen(const Matrix& values, const Design& design, const ScreenOptions& options, Monitor& monitor);

Indices distinct_columns(const Matrix& values, Monitor& monitor);

}  // namespace termwise
