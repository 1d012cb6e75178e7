#include "laws/noise.hpp"

namespace termwise::laws {
namespace {

constexpr int kRowsPerBin = 12, kMostBins = 16;
// In standard errors. Few rows cannot reach the usual bar, and their errors lean the other way by chance.
constexpr double kSurprise = 3.2, kSurprisePerRootRow = 0.4, kBinSurprise = 6;
constexpr double kPairedVariance = 1.7;  // most rows are their neighbour's neighbour, and so count twice
constexpr double kMeasuredDigits = 11;
constexpr int kDigitRows = 32;

// Each value's place in the order, which equal values share.
Arr ranks_of(const Arr& values) {
  const Indices order = top(values, values.size());
  Arr ranks(values.size());
  for (int i = 0; i < count(order); ++i) {
    ranks[order[i]] = i > 0 && values[order[i]] == values[order[i - 1]] ? ranks[order[i - 1]] : i;
  }
  return ranks;
}

// Whether the mean error differs along the ranks by more than chance.
bool drifts(const Arr& ranks, const Arr& errors) {
  const int bins = std::min(static_cast<int>(ranks.size()) / kRowsPerBin, kMostBins);
  if (bins < 3) return false;
  Arr sums = Arr::Zero(bins), squares = Arr::Constant(bins, 1e-300);
  for (Index i = 0; i < ranks.size(); ++i) {
    const auto bin = static_cast<Index>(ranks[i] * bins / ranks.size());
    sums[bin] += errors[i];
    squares[bin] += errors[i] * errors[i];
  }
  return (sums.square() / squares).sum() > bins + kBinSurprise * std::sqrt(2 * bins);
}

Indices nearest_neighbours(const std::vector<Arr>& ranks) {
  const Index rows = ranks[0].size();
  Indices nearest(rows);
  Arr distances(rows);
  const Arr tie_breaks = Arr::LinSpaced(rows, 0, rows - 1);
  for (Index i = 0; i < rows; ++i) {
    distances.setZero();
    for (const Arr& column : ranks) distances += (column - column[i]).square();
    distances[i] = kInfinity;
    // The distances are whole numbers, so one number can hold a distance and its row.
    nearest[i] = static_cast<int>(std::fmod((distances * rows + tie_breaks).minCoeff(), rows));
  }
  return nearest;
}

}  // namespace

Remainder::Remainder(const SearchSample& sample, const Indices& columns, const Arr& residual, const Arr& fitted,
                     const Indices& others) {
  const Index rows = residual.size();
  if (rows < 4 || columns.empty() || !(residual.square().sum() > 0)) return;
  const Arr standard = residual / std::sqrt(residual.square().mean());
  // The mean size of normal errors is 0.8 of their deviation, give or take 0.21 over the root of their number.
  is_bell_shaped = std::abs(standard.abs().mean() - std::sqrt(2 / kPi)) < 0.02 + 0.21 * kSurprise / std::sqrt(rows);

  Arr errors = standard.sign() * standard.abs().sqrt();  // so that no few rows decide
  errors -= errors.mean();
  std::vector<Arr> ranks;
  for (int column : columns) ranks.push_back(ranks_of(sample.columns[column].head(rows)));
  const Arr products = errors * errors(nearest_neighbours(ranks));
  smoothness = products.sum() / errors.square().sum();
  const double surprise = products.sum() / std::sqrt(kPairedVariance * products.square().sum());
  has_pattern = surprise > std::min(kSurprise, kSurprisePerRootRow * std::sqrt(rows));
  ranks.push_back(ranks_of(fitted));
  for (int column : others) {
    if (!contains(columns, column)) ranks.push_back(ranks_of(sample.columns[column].head(rows)));
  }
  for (const Arr& along : ranks) has_pattern = has_pattern || drifts(along, errors);
}

bool looks_computed(const Arr& values) {
  int long_ones = 0, seen = 0;
  for (double value : values.head(std::min<Index>(values.size(), kDigitRows))) {
    if (value == 0) continue;
    int exponent;
    const double fraction = std::frexp(value, &exponent);
    const double digits = value * std::pow(10, kMeasuredDigits - std::ceil(std::log10(std::abs(value))));
    long_ones += static_cast<float>(fraction) != fraction && std::abs(digits - std::round(digits)) > 1e-3;
    ++seen;
  }
  return 2 * long_ones > seen;
}

}  // namespace termwise::laws
