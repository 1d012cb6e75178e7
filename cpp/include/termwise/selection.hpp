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

// Holds a standardised copy of the data. Any number of threads may use one Selector at once.
class Selector {
 public:
  virtual ~Selector() = default;
  // The ridge fit of these columns; the minimum-norm fit if they are singular.
  virtual Subset evaluate(const std::vector<int>& indices) const = 0;
  // The best subset of the pool at each size. Ties go to the earlier position in the pool.
  virtual SearchResult search(const std::vector<int>& pool, const SearchOptions& options,
                              const Control& control = {}) const = 0;
};

}  // namespace termwise
