#include "subsets/screening.hpp"

#include <map>
#include <random>

#include "runtime/checks.hpp"
#include "subsets/ranks.hpp"

namespace termwise {
namespace {

constexpr double kNearDuplicate = 0.995;
constexpr double kCurvedDiscount = 0.02;
constexpr double kSameColumn = 1 - 1e-9;

double dot(const double* a, const double* b, Index length) {
  return Eigen::Map<const Vec>(a, length).dot(Eigen::Map<const Vec>(b, length));
}

// Walks `order`, keeping each column that is not a near-duplicate of one already kept. Columns that lie far apart on
// the first rows alone cannot be near-duplicates, which spares most full dot products.
Indices without_near_duplicates(const Design& design, const Indices& order, int keep, Monitor& monitor) {
  constexpr int kBatch = 16;
  const Index head = std::min(design.length(), round_up(design.length() / 8 + 16, kLanes));
  const double total = design.sample.total;
  Indices kept;
  std::vector<double> head_squares;
  for (int first = 0; first < count(order) && count(kept) < keep; first += kBatch) {
    monitor.check();
    const Indices batch(order.begin() + first, order.begin() + std::min(count(order), first + kBatch));
    Indices known = kept;
    known.insert(known.end(), batch.begin(), batch.end());
    const Mat heads = dots(design.columns(known), design.columns(batch), head);
    const int before = count(kept);
    Indices positions = iota(before);
    for (int b = 0; b < count(batch) && count(kept) < keep; ++b) {
      const double own = heads(before + b, b);
      bool repeats = false;
      for (int k = 0; k < count(kept) && !repeats; ++k) {
        const double distance = own + head_squares[k] - 2 * std::abs(heads(positions[k], b));
        repeats =
            distance <= 2.001 * (1 - kNearDuplicate) * total &&
            std::abs(dot(design.column(kept[k]), design.column(batch[b]), design.length())) > kNearDuplicate * total;
      }
      if (repeats) continue;
      kept.push_back(batch[b]);
      positions.push_back(before + b);
      head_squares.push_back(own);
    }
  }
  return kept;
}

}  // namespace

Correlations correlations(const Matrix& values, const Design& design, Monitor& monitor) {
  const double norm = std::sqrt(design.target_squares) * std::sqrt(design.sample.total);
  Correlations result{{}, spearman(values, design.sample, monitor)};
  for (double moment : design.moments) result.pearson.push_back(norm > 0 ? moment / norm : 0);
  return result;
}

Indices screen(const Matrix& values, const Design& design, const ScreenOptions& options, Monitor& monitor) {
  require_at_least(options.keep, 1, "keep");
  require(!std::isnan(options.linear_gap), "linear_gap must be a number");
  const Correlations found = correlations(values, design, monitor);
  std::vector<double> strength(design.size());
  int varying = 0;
  for (Index j = 0; j < design.size(); ++j) {
    const double linear = std::abs(found.pearson[j]), monotone = std::abs(found.spearman[j]);
    strength[j] = std::max(linear, monotone) - (monotone - linear > options.linear_gap ? kCurvedDiscount : 0);
    design.scales[j].spread > 0 ? ++varying : strength[j] = -kInfinity;
  }
  return without_near_duplicates(design, top(strength, varying), options.keep, monitor);
}

// Equal unit columns have equal projections on any direction, so only columns that are close on a few fixed
// directions are compared in full.
Indices distinct_columns(const Matrix& values, Monitor& monitor) {
  const Data data{values, std::vector<double>(values.rows), {}, {}};
  require_valid(data);
  const Sample sample(data);
  constexpr int kProbes = 4;
  std::minstd_rand random;
  Mat probes(values.rows, kProbes);
  for (double& entry : probes.reshaped()) entry = static_cast<double>(random()) / random.max() - 0.5;
  probes.colwise().normalize();
  const auto unit_column = [&](Index j, Vec& out) {
    sample.gather(values, j, 1, out.data(), 0);
    if (!std::isfinite(standardise(sample, out.data(), out.data()).spread)) reject_column(j);
    out /= std::sqrt(sample.total);
  };

  const double reach = 1.01 * std::sqrt(2 * (1 - kSameColumn));
  Eigen::Matrix<double, kProbes, Eigen::Dynamic> marks(kProbes, values.columns);
  std::multimap<double, int> by_first_mark;
  Indices kept;
  Vec column(values.rows), other(values.rows);
  for (Index j = 0; j < values.columns; ++j) {
    monitor.check();
    unit_column(j, column);
    marks.col(j) = (probes.transpose() * column).cwiseAbs();
    const auto same = [&](const std::pair<const double, int>& entry) {
      if ((marks.col(entry.second) - marks.col(j)).cwiseAbs().maxCoeff() > reach) return false;
      unit_column(entry.second, other);
      return std::abs(other.dot(column)) > kSameColumn;
    };
    const double mark = marks(0, j);
    if (std::any_of(by_first_mark.lower_bound(mark - reach), by_first_mark.upper_bound(mark + reach), same)) continue;
    by_first_mark.emplace(mark, j);
    kept.push_back(static_cast<int>(j));
  }
  return kept;
}

}  // namespace termwise
