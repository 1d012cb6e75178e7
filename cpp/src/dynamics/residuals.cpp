#include "dynamics/residuals.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kStandardErrors = 3;  // that make a correlation significant

// Nats, besides the price of its constant. Without it, a short noisy curve would pass for a random walk.
constexpr double kDisturbancePrice = 6;
constexpr double kNeighbourGap = 3;  // in mean steps; residuals further apart are not neighbours

// A state's weighted residuals, with NaN between windows and in gaps.
std::vector<double> residual_series(const Record& record, const Solution& solution, int state) {
  double duration = 0;
  for (const Window& window : solution.windows) duration += record.times[window.last] - record.times[window.first];
  const double longest = kNeighbourGap * duration / solution.observations[state];
  std::vector<double> series;
  for (const Window& window : solution.windows) {
    double before = -kInfinity;
    for (int row = window.first; row <= window.last; ++row) {
      if (record.weights(state, row) == 0) continue;
      if (record.times[row] - before > longest) series.push_back(kUnknown);
      series.push_back(weighted_residual(record, solution.path, state, row));
      before = record.times[row];
    }
  }
  return series;
}

// Sums over the pairs of neighbours.
struct PairSums {
  explicit PairSums(const std::vector<double>& series) {
    for (int i = 1; i < count(series); ++i) {
      const double product = series[i - 1] * series[i];
      if (!std::isnan(product))
        products += product, earlier += series[i - 1] * series[i - 1], later += series[i] * series[i], ++pairs;
    }
  }
  double products = 0, earlier = 0, later = 0, pairs = 0;
};

}  // namespace

SerialCorrelation serial_correlation(const Record& record, const Solution& solution) {
  SerialCorrelation result;
  for (int state = 0; state < record.states(); ++state) {
    const double observations = solution.observations[state], variance = solution.variances[state];
    if (observations == 0) continue;
    std::vector<double> series = residual_series(record, solution, state);
    const PairSums residuals(series);
    const double memory = residuals.products > 0 ? std::min(1.0, residuals.products / residuals.earlier) : 0;
    for (int i = count(series) - 1; i >= 0; --i) series[i] -= i > 0 ? memory * series[i - 1] : kUnknown;
    const PairSums innovations(series);
    const double squares = residuals.later - memory * (2 * residuals.products - memory * residuals.earlier);
    const double innovation_variance = std::max(squares, 0.0) / residuals.pairs + record.least_variance;
    const double saving =
        observations * std::log(variance / innovation_variance) - std::log(observations) - 2 * kDisturbancePrice;
    const bool is_serial = memory > 0 && saving > 0;
    result.deviance += observations * std::log(variance) - (is_serial ? saving : 0);
    result.of_residuals += residuals.products / variance;
    result.of_innovations += is_serial ? innovations.products / innovation_variance : residuals.products / variance;
  }
  const double observations = solution.observations.sum();
  for (double* sum : {&result.of_residuals, &result.of_innovations}) {
    *sum = *sum > kStandardErrors * std::sqrt(observations) ? std::min(*sum, observations - 1) / observations : 0;
  }
  return result;
}

}  // namespace termwise::dynamics
