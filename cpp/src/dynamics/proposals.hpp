// Choosing terms by linear regression, with the thorough Selector.
#pragma once

#include <memory>

#include "dynamics/library.hpp"
#include "termwise/selection.hpp"

namespace termwise::dynamics {

// A regression on candidate entries, reduced to as many rows as it has independent columns.
class Regression {
 public:
  // `gram` is that of the candidates' columns, and then of the residuals at the candidates' present weights. A
  // candidate with NaN on the diagonal is passed over.
  Regression(const Mat& gram, Model candidates);

  struct Proposal {
    Model model;
    double squares;               // of the residuals that it is expected to leave
    std::vector<double> signals;  // for each entry, the sum of squares of its weighted column
  };
  // The best few subsets of each size up to `most`. They minimise squares * exp(sum of costs), hold the `required`
  // candidates, and draw others from `pool`.
  std::vector<Proposal> best_subsets(const Indices& pool, const Indices& required, const std::vector<double>& costs,
                                     int most, int runners_up) const;

 private:
  Model candidates_;
  Vec norms_;
  std::unique_ptr<Selector> selector_;
};

}  // namespace termwise::dynamics
