// Screening and subset search.
#pragma once

#include "termwise/common.hpp"

namespace termwise {

// Of each column with the target; 0 for a constant column. Tied ranks are averaged.
struct Correlations {
  std::vector<double> pearson;
  std::vector<double> spearman;
};

struct ScreenOptions {
  int keep = 250;
  double linear_gap = 0.05;  // a column whose |Spearman| exceeds its |Pearson| by more than this ranks a little lower
};

struct SelectorOptions {
  double penalty = 10.0;                              // ridge penalty on standardised columns
  double max_correlation = 0.95;                      // columns more alike than this exclude each other
  std::size_t memory_bytes = std::size_t{256} << 20;  // bound on memoised Gram columns and fitted subsets
};

enum class Strategy { classic, thorough };

struct SearchOptions {
  Strategy strategy = Strategy::thorough;
  int max_terms = 12;
  int beam_width = 6;
  int candidates = 24;    // classic: length of each shortlist
  int refine_rounds = 2;  // classic: most rounds of swaps at each size
  int runners_up = 0;     // how many further subsets to return at each size
  std::vector<int> required;
  // Empty, or one per column: subsets of one size are compared by rss * exp(sum of costs). Thorough search only.
  std::vector<double> costs;
  // Empty, or one per column: 1 for a weight that must be positive, -1 for negative, 0 for either. Only subsets whose
  // ridge fit has these signs are returned, so some sizes may be missing.
  std::vector<int> signs;
};

struct Subset {
  std::vector<int> indices;     // ascending
  std::vector<double> weights;  // of the standardised columns
  double rss = 0;               // residual sum of squares at those weights
};

struct SearchResult {
  std::vector<Subset> best;                     // by ascending size
  std::vector<std::vector<Subset>> runners_up;  // for each of `best`, from better to worse
  bool stopped_early = false;
};

// All that a Selector holds but its memo, as plain numbers. The Selector restored from it gives the same results.
struct SelectorSnapshot {
  std::ptrdiff_t rows = 0;      // of positive weight
  std::vector<double> columns;  // one after another, standardised, each row times the root of its weight
  std::vector<double> moments;  // each column's dot product with the centred target, weighted likewise
  double target_squares = 0;
  double total_weight = 0;
  std::vector<int> groups;
  SelectorOptions options;
};

// Holds a standardised copy of the data. Any number of threads may use one Selector at once.
class Selector {
 public:
  virtual ~Selector() = default;
  // The ridge fit of these columns; the minimum-norm fit if they are singular.
  virtual Subset evaluate(const std::vector<int>& indices) const = 0;
  // The best subset of the pool at each size. Ties go to the earlier position in the pool.
  virtual SearchResult search(const std::vector<int>& pool, const SearchOptions& options,
                              const Control& control = {}) const = 0;
  virtual SelectorSnapshot snapshot() const = 0;
};

}  // namespace termwise
