#include "forms/residual_hints.hpp"

#include "linalg/fourier.hpp"

namespace termwise {
namespace {

constexpr double kStepsPerCycle = 3;   // of frequency, for each cycle more over the whole range
constexpr double kCellsPerCycle = 3;   // of the grid, at the highest frequency
constexpr Index kMostCells = 1 << 20;  // which resolve about 100,000 cycles
constexpr int kKeptFrequencies = 6;

// Half a turn for each gap between rows, beyond which rows on a grid show only aliases. Uneven rows resolve more, so
// the gap is a short one: the lower quartile.
double highest_frequency(Arr phase) {
  std::sort(phase.begin(), phase.end());
  const double rounding = 1e-9 * (phase[phase.size() - 1] - phase[0]);
  std::vector<double> gaps;
  for (Index i = 1; i < phase.size(); ++i) {
    if (phase[i] - phase[i - 1] > rounding) gaps.push_back(phase[i] - phase[i - 1]);
  }
  const auto quartile = gaps.begin() + count(gaps) / 4;
  std::nth_element(gaps.begin(), quartile, gaps.end());
  return kPi / *quartile;
}

std::vector<double> strongest_frequencies(const Arr& residual, const Arr& phase) {
  const double range = phase.maxCoeff() - phase.minCoeff();
  if (!phase.allFinite() || !(range > 0 && range < kInfinity)) return {};
  const double step = 2 * kPi / (kStepsPerCycle * range), wanted = std::ceil(highest_frequency(phase) / step);
  Index cells = 16;
  while (cells < kMostCells && cells < kCellsPerCycle * wanted) cells *= 2;
  const int steps = static_cast<int>(std::min(wanted, cells / kCellsPerCycle));
  // Each row is shared between the two nearest points of an even grid.
  const Arr places = (phase - phase.minCoeff()) / range * (cells / kStepsPerCycle);
  Arr grid = Arr::Zero(cells);
  for (Index row = 0; row < places.size(); ++row) {
    const auto cell = static_cast<Index>(places[row]);
    grid[cell] += residual[row] * (cell + 1 - places[row]);
    grid[cell + 1] += residual[row] * (places[row] - cell);
  }
  Arr power = power_spectrum(grid);
  power[0] = 0;
  std::vector<double> heights, peaks;
  for (int m = 1; m <= steps; ++m) {
    if (!(power[m] > power[m - 1] && power[m] >= power[m + 1])) continue;
    // The top of a parabola through the three.
    const double shift = (power[m + 1] - power[m - 1]) / (2 * (2 * power[m] - power[m - 1] - power[m + 1]));
    heights.push_back(power[m]);
    peaks.push_back((m + shift) * step);
  }
  return pick(peaks, top(heights, kKeptFrequencies));
}

}  // namespace

ResidualHints::ResidualHints(Arr residual) : residual_(std::move(residual)), cumulative_(residual_.size()) {
  const double largest = residual_.abs().maxCoeff();
  if (largest > 0) residual_ /= largest;
  const Arr squares = residual_.square();
  std::partial_sum(squares.begin(), squares.end(), cumulative_.begin());
}

Index ResidualHints::row_at(double share) const {
  return std::upper_bound(cumulative_.begin(), cumulative_.end() - 1, share * cumulative_.back()) - cumulative_.begin();
}

const std::vector<double>& ResidualHints::frequencies(const Factor* place, const Arr& phase) {
  const auto [entry, is_new] = frequencies_.try_emplace(place);
  if (is_new) entry->second = strongest_frequencies(residual_, phase);
  return entry->second;
}

}  // namespace termwise
