#include "model/residuals.hpp"

namespace termwise {
namespace {

constexpr int kBins = 16;  // at most, of as many rows at least
// In standard errors: chance gives as much once in a thousand tests. Few rows cannot reach it, and their errors lean
// the other way by chance, so they need only the second times the root of their number.
constexpr double kSignificant = 3.2, kSignificantPerRootRow = 0.4;

// Each row's place in an order, which equal values share.
Arr ranks_of(const Arr& values, const Indices& order) {
  Arr ranks(count(order));
  for (int i = 0; i < count(order); ++i) {
    ranks[order[i]] = i > 0 && values[order[i]] == values[order[i - 1]] ? ranks[order[i - 1]] : i;
  }
  return ranks;
}

// Whether the mean error differs along the ranks by more than chance. Chi-square has a long tail, so the bar is twice
// the usual.
bool drifts(const Arr& ranks, const Arr& errors) {
  const int bins = std::min(count(ranks) / kBins + 1, kBins);
  Arr sums = Arr::Zero(bins), squares = Arr::Constant(bins, kTiny);
  for (Index i = 0; i < ranks.size(); ++i) {
    const auto bin = static_cast<Index>(ranks[i] * bins / ranks.size());
    sums[bin] += errors[i];
    squares[bin] += errors[i] * errors[i];
  }
  return (sums.square() / squares).sum() > bins + 2 * kSignificant * std::sqrt(2 * bins);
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
    nearest[i] = static_cast<int>(static_cast<std::int64_t>((distances * rows + tie_breaks).minCoeff()) % rows);
  }
  return nearest;
}

}  // namespace

ResidualTests::ResidualTests(const SearchSample& sample, const Indices& columns, const Arr& residual, const Arr& fitted,
                             const Indices& others) {
  const int rows = std::min(sample.size(), kPilotRows);
  const Arr standard = residual.head(rows) / std::sqrt(residual.head(rows).square().mean());
  if (rows < 2 || columns.empty() || !standard.allFinite()) return;
  // Geary's test of the mean size, whose variance is (1 - 3 / pi) / rows. The allowance is for a slight misfit.
  const double allowance = kRareShare + kSignificant * std::sqrt((1 - 3 / kPi) / rows);
  const double excess = standard.abs().mean() - std::sqrt(2 / kPi);
  is_normal = std::abs(excess) < allowance;
  has_heavy_tails = excess < -allowance;

  Arr errors = standard.sign() * standard.abs().sqrt();  // so that no few rows decide
  errors -= errors.mean();
  std::vector<Arr> ranks;
  for (int column : columns) ranks.push_back(ranks_of(sample.columns[column], sample.order(column)));
  Indices& neighbours = sample.neighbours[columns];
  if (neighbours.empty()) neighbours = nearest_neighbours(ranks);
  const Arr products = errors * errors(neighbours);
  correlation = products.sum() / errors.square().sum();
  // A pair of rows that are each other's neighbour counts twice.
  const double mutual = (Eigen::Map<const Eigen::ArrayXi>(neighbours.data(), rows)(neighbours) ==
                         Eigen::ArrayXi::LinSpaced(rows, 0, rows - 1))
                            .count();
  const double statistic = products.sum() / std::sqrt((1 + mutual / rows) * products.square().sum());
  has_pattern = statistic > std::min(kSignificant, kSignificantPerRootRow * std::sqrt(rows));
  ranks.push_back(ranks_of(fitted, top(Arr(fitted.head(rows)), rows)));
  for (int column : others) {
    if (!contains(columns, column)) ranks.push_back(ranks_of(sample.columns[column], sample.order(column)));
  }
  for (const Arr& along : ranks) has_pattern = has_pattern || drifts(along, errors);
}

}  // namespace termwise
