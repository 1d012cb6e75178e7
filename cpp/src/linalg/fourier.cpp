#include "linalg/fourier.hpp"

namespace termwise {

// Decimation in frequency, so that each stage works on whole runs of values. The coefficients end in bit-reversed
// order.
Arr power_spectrum(const Arr& values) {
  const Index size = values.size();
  Arr real = values, imaginary = Arr::Zero(size);
  const Arr angles = Arr::LinSpaced(size / 2 + 1, 0, -static_cast<double>(EIGEN_PI)).head(size / 2);
  Arr cosines = angles.cos(), sines = angles.sin();
  for (Index half = size / 2; half > 0; half /= 2) {
    for (Index first = 0; first < size; first += 2 * half) {
      for (Index i = first, j = first + half, k = 0; k < half; ++i, ++j, ++k) {
        const double real_gap = real[i] - real[j], imaginary_gap = imaginary[i] - imaginary[j];
        real[i] += real[j];
        imaginary[i] += imaginary[j];
        real[j] = real_gap * cosines[k] - imaginary_gap * sines[k];
        imaginary[j] = real_gap * sines[k] + imaginary_gap * cosines[k];
      }
    }
    for (Index k = 0; k < half / 2; ++k) {
      cosines[k] = cosines[2 * k];
      sines[k] = sines[2 * k];
    }
  }
  Arr power(size);
  for (Index i = 0, reversed = 0; i < size; ++i) {
    power[reversed] = real[i] * real[i] + imaginary[i] * imaginary[i];
    Index bit = size / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
  }
  return power;
}

}  // namespace termwise
