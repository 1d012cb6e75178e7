#include "dynamics/residuals.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kStandardErrors = 3;  // that make a correlation significant
// Nats, besides the price of its constant. Without it, a short noisy curve would pass for a random walk.
constexpr double kDisturbancePrice = 6;
constexpr double kNeighbourGap = 3;  // in mean steps; residuals further apart are not neighbours

// A residual that has a neighbour before it in its window.
struct Pair {
  double residual, before;  // each with its own weight
  double carried;           // the one before, with this one's weight
  bool continues;           // whether the one before is the previous pair's residual
};

std::vector<Pair> pairs_of(const Record& record, const Solution& solution, int state) {
  double duration = 0;
  for (const Window& window : solution.windows) duration += record.times[window.last] - record.times[window.first];
  const double longest = kNeighbourGap * duration / solution.observations[state];
  std::vector<Pair> pairs;
  for (const Window& window : solution.windows) {
    bool continues = false;
    for (int row = window.first, last = -1; row <= window.last; ++row) {
      if (record.weights(state, row) == 0) continue;
      const bool is_neighbour = last >= 0 && record.times[row] - record.times[last] <= longest;
      if (is_neighbour) {
        const double before = weighted_residual(record, solution.path, state, last);
        pairs.push_back({weighted_residual(record, solution.path, state, row), before,
                         before * record.weights(state, row) / record.weights(state, last), continues});
      }
      continues = is_neighbour;
      last = row;
    }
  }
  return pairs;
}

}  // namespace

SerialCorrelation serial_correlation(const Record& record, const Solution& solution) {
  SerialCorrelation result;
  for (int state = 0; state < record.states(); ++state) {
    const double observations = solution.observations[state], variance = solution.variances[state];
    if (observations == 0) continue;
    const std::vector<Pair> pairs = pairs_of(record, solution, state);
    double products = 0, carried_products = 0, carried_squares = 0;
    for (const Pair& pair : pairs) {
      products += pair.residual * pair.before;
      carried_products += pair.residual * pair.carried;
      carried_squares += pair.carried * pair.carried;
    }
    const double memory = carried_products > 0 ? std::min(1.0, carried_products / carried_squares) : 0;
    double squares = 0, innovation_products = 0, before = 0;
    for (const Pair& pair : pairs) {
      const double innovation = pair.residual - memory * pair.carried;
      squares += innovation * innovation;
      innovation_products += pair.continues * before * innovation;
      before = innovation;
    }
    const double innovation_variance = squares / count(pairs) + record.least_variance;
    const double saving =
        observations * std::log(variance / innovation_variance) - std::log(observations) - 2 * kDisturbancePrice;
    const bool is_serial = memory > 0 && saving > 0;
    result.deviance += observations * std::log(variance) - (is_serial ? saving : 0);
    result.of_residuals += products / variance;
    result.of_innovations += is_serial ? innovation_products / innovation_variance : products / variance;
  }
  const double observations = solution.observations.sum();
  for (double* sum : {&result.of_residuals, &result.of_innovations}) {
    *sum = *sum > kStandardErrors * std::sqrt(observations) ? std::min(*sum, observations - 1) / observations : 0;
  }
  return result;
}

}  // namespace termwise::dynamics
