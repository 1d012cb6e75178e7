// Reading a set of folds.
#pragma once

#include "runtime/numeric.hpp"
#include "termwise/validation.hpp"

namespace termwise {

// Subtracted moments are trusted while a column keeps this share of its sum of squares.
constexpr double kCancellationGuard = 1e-3;

// A fold's rows on each side, ascending.
struct Split {
  Split(const Folds& folds, const Folds::Fold& fold, Index rows) {
    std::vector<char> out(rows);
    for (int block : {fold.left_out, fold.also_left_out}) {
      if (block < 0) continue;
      for (int row : folds.blocks[block]) out[row] = true;
    }
    for (int row = 0; row < rows; ++row) (out[row] ? left_out : training).push_back(row);
  }
  Indices training, left_out;
};

// Where each fold's test rows start among all predictions, and last their number.
inline std::vector<Index> test_offsets(const Folds& folds) {
  std::vector<Index> offsets{0};
  for (const Folds::Fold& fold : folds.folds) offsets.push_back(offsets.back() + count(folds.blocks[fold.test]));
  return offsets;
}

}  // namespace termwise
