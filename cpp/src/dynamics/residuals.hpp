// What the order of a solution's residuals shows.
#pragma once

#include "dynamics/shooting.hpp"

namespace termwise::dynamics {

// Random disturbances of a system add up, so its residuals are correlated even if the model is right. Each state's are
// therefore also read as an autoregression of order 1, whose innovations are then the noise.
struct SerialCorrelation {
  double deviance = 0;        // under the better of the two readings for each state, with the price of the second
  double of_residuals = 0;    // with the next residual; 0 unless it is more than independent noise would give
  double of_innovations = 0;  // likewise
};

SerialCorrelation serial_correlation(const Record& record, const Solution& solution);

inline bool leaves_pattern(const Record& record, const Solution& solution) {
  return serial_correlation(record, solution).of_residuals > 0;
}

// The effective sample size, as a share of the observations, at this correlation.
inline double effective_share(double correlation) { return (1 - correlation) / (1 + correlation); }

}  // namespace termwise::dynamics
