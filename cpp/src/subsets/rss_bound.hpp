// Rules out, a pack at a time, the swaps that cannot lower the plain rss.
#pragma once

#include "subsets/state.hpp"

namespace termwise {

// The rss is the objective less penalty |w|^2. A swap turns w into w - t A_j - u H_slot, where t is the new term's
// weight. The square of that is taken exactly to first order in t and u, and bounded in the second.
class RssBound {
 public:
  explicit RssBound(double penalty) : penalty_(penalty) {}

  // Must be called again whenever the state changes.
  void prepare(const State<double>& state);
  // Every other term that the masks allow in `slot` and that might bring the rss below `bar`.
  const Indices& hopefuls(const State<double>& state, int slot, double bar);

 private:
  double penalty_;
  Vec along_;    // for each term, -2 penalty A_j . w
  Vec squares_;  // and penalty (1 + 2 |A_j|^2)
  Indices hopefuls_;
};

}  // namespace termwise
