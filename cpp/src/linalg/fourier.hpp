// The discrete Fourier transform, which the vendored part of Eigen lacks.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

// The squared magnitude of each Fourier coefficient of the values, whose number must be a power of two.
Arr power_spectrum(const Arr& values);

}  // namespace termwise
