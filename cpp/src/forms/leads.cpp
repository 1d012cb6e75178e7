#include "forms/leads.hpp"

namespace termwise {
namespace {

constexpr double kPhaseStep = 1.3;  // radians over the whole range; a peak of the spectrum is about five steps wide
constexpr int kMostFrequencies = 16384;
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
  const double step = kPhaseStep / range;
  const int steps = static_cast<int>(std::min<double>(highest_frequency(phase) / step, kMostFrequencies));
  const Arr angle = step * (phase - phase.minCoeff()), cosine = angle.cos(), sine = angle.sin();
  Arr real = residual, imaginary = Arr::Zero(residual.size()), turned(residual.size());
  std::vector<double> power(steps + 2);
  for (int m = 1; m <= steps; ++m) {
    turned = real * cosine - imaginary * sine;
    imaginary = real * sine + imaginary * cosine;
    real.swap(turned);
    power[m] = std::pow(real.sum(), 2) + std::pow(imaginary.sum(), 2);
  }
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

Leads::Leads(Arr residual) : residual_(std::move(residual)), cumulative_(residual_.size()) {
  const double largest = residual_.abs().maxCoeff();
  if (largest > 0) residual_ /= largest;
  const Arr squares = residual_.square();
  std::partial_sum(squares.begin(), squares.end(), cumulative_.begin());
}

Index Leads::row_at(double share) const {
  return std::upper_bound(cumulative_.begin(), cumulative_.end() - 1, share * cumulative_.back()) - cumulative_.begin();
}

const std::vector<double>& Leads::frequencies(const Factor* place, const Arr& phase) {
  const auto [entry, is_new] = frequencies_.try_emplace(place);
  if (is_new) entry->second = strongest_frequencies(residual_, phase);
  return entry->second;
}

}  // namespace termwise
