#include "expression/values.hpp"

#include "expression/blocks.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

// Short blocks keep intermediate values in the first-level cache. The processor follows only a few columns from one
// block to the next, so more are read in runs long enough to be prefetched afresh.
constexpr Index kShortBlock = 512, kLongBlock = 4096;
constexpr int kFollowedColumns = 2;

// Both loops below are quick where all is well, and look at single values only where it is not.

// Meanwhile fetches as many values from `next`.
Index count_outside(const double* values, Index size, double low, double high, const double* next) {
  Index i = 0;
  for (; i + 2 * kLanes <= size; i += 2 * kLanes) {
    const Pack first = load(values + i), second = load(values + i + kLanes);
    prefetch(next + i), prefetch(next + i + kLanes);
    if (lane_bits(first < low) | lane_bits(first > high) | lane_bits(second < low) | lane_bits(second > high)) break;
  }
  return std::count_if(values + i, values + size, [&](double value) { return value < low || value > high; });
}

// Copies the values with NaN for infinities, and counts the NaNs.
Index store_finite(const Arr& values, double* out) {
  const double* from = values.data();
  const Index size = values.size();
  Index i = 0, undefined = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const Pack value = load(from + i);
    if (lane_bits(magnitude(value) < kInfinity) != (1u << kLanes) - 1) break;
    store(out + i, value);
  }
  for (; i < size; ++i) {
    out[i] = from[i] + (from[i] - from[i]);
    undefined += std::isnan(out[i]);
  }
  return undefined;
}

}  // namespace

EvaluationCounts evaluate_terms(const std::vector<Product>& terms, const Table& table, double* out,
                                const UsualRanges& usual) {
  require(table.rows >= 0, "the number of rows must not be negative");
  if (!usual.empty()) require_length(usual.size(), table.columns.size(), "usual", "columns");
  for (const Product& term : terms) require_valid(term, count(table.columns));
  BlockReader reader(table, terms);
  const Index rows = count(table.columns) <= kFollowedColumns ? kShortBlock : kLongBlock;
  EvaluationCounts counts;
  for (Index first = 0; first < table.rows; first += rows) {
    const Columns block = reader.read(first, std::min(rows, table.rows - first));
    for (int t = 0; t < count(terms); ++t) {
      counts.undefined += store_finite(block.evaluate(terms[t]), out + t * table.rows + first);
    }
    for (int j = 0; j < count(usual); ++j) {
      const auto [low, high] = usual[j];
      if (block[j].data() == nullptr || (low == -kInfinity && high == kInfinity)) continue;
      const bool goes_on = rows == kShortBlock && table.columns[j].stride == 1 && first + 2 * rows <= table.rows;
      const double* values = block[j].data();
      counts.unusual += count_outside(values, block.length(), low, high, values + goes_on * rows);
    }
  }
  return counts;
}

}  // namespace termwise
