// The parts of a model's description length, in nats, other than its residuals.
#pragma once

#include "dynamics/proposals.hpp"

namespace termwise::dynamics {

// A constant is stated as finely as the data fix it, and at no less than the Bayesian information criterion's price.
// `signal` is its square over its variance, were the other constants known.
inline double constant_price(double signal, double observations) {
  return 0.5 * std::log(std::max({signal, observations, 1.0}));
}

// Of the choice of terms.
double form_price(const Library& library, const Model& model);

// For the Selector: the least price of each candidate, as a change in the logarithm of the sum of squares.
std::vector<double> selection_costs(const Library& library, const Model& candidates, double observations);

// What a proposal's form and constants are expected to cost, if the residuals have this variance.
double expected_price(const Library& library, const Regression::Proposal& proposal, double variance,
                      double observations);

}  // namespace termwise::dynamics
