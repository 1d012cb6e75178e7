// Cross-validation of subsets.
#pragma once

#include "termwise/selection.hpp"

namespace termwise {

// Folds, written as blocks of rows so that the moments of a block serve every fold that leaves it out.
struct Folds {
  // Trains on every row outside `left_out` and `also_left_out`, and predicts `test`; each names a block. `test` lies
  // within `left_out`. With a second block, `test` must be exactly the rows that the two share.
  struct Fold {
    int test = 0;
    int left_out = 0;
    int also_left_out = -1;
  };
  std::vector<std::vector<int>> blocks;
  std::vector<Fold> folds;

  // One fold for each block: k-fold, leave-one-out or leave-one-group-out.
  static Folds hold_out(std::vector<std::vector<int>> blocks) {
    Folds result{std::move(blocks), {}};
    for (int i = 0; i < static_cast<int>(result.blocks.size()); ++i) result.folds.push_back({i, i, -1});
    return result;
  }
};

// A search on raw columns: screening, if any, and then the Selector.
struct SearchPlan {
  int pool_size = 0;  // 0 searches every column without screening
  SelectorOptions selector;
  SearchOptions search;
};

struct SearchedFolds {
  // For each size from 0 to max_terms, the folds' test rows in order. A fold that cannot reach a size uses its
  // longest subset below that, or else its shortest.
  std::vector<std::vector<double>> predictions;
  std::vector<std::vector<Subset>> subsets;  // for each fold, by ascending size
};

}  // namespace termwise
