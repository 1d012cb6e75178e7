#include "expression/values.hpp"

#include "expression/blocks.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr Index kCachedRows = 256;  // a dozen columns and intermediate values then fit in the innermost cache

Index count_outside(const double* values, Index size, double low, double high) {
  Index outside = 0;
  for (Index i = 0; i < size; ++i) outside += (values[i] < low) | (values[i] > high);
  return outside;
}

// Copies the values with NaN for infinities, and counts the NaNs.
Index store_finite(const Arr& values, double* out) {
  Index undefined = 0;
  const double* from = values.data();
  for (Index i = 0, size = values.size(); i < size; ++i) {
    const double value = from[i] + (from[i] - from[i]);
    out[i] = value;
    undefined += value != value;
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
  EvaluationCounts counts;
  for (Index first = 0; first < table.rows; first += kCachedRows) {
    const Columns block = reader.read(first, std::min(kCachedRows, table.rows - first));
    for (int t = 0; t < count(terms); ++t) {
      counts.undefined += store_finite(block.evaluate(terms[t]), out + t * table.rows + first);
    }
    for (int j = 0; j < count(usual); ++j) {
      const auto [low, high] = usual[j];
      if (block[j].data() == nullptr || (low == -kInfinity && high == kInfinity)) continue;
      counts.unusual += count_outside(block[j].data(), block.length(), low, high);
    }
  }
  return counts;
}

}  // namespace termwise
