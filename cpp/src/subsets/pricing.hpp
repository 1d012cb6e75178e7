// Finding the best moves from a state, over the whole pool.
#pragma once

#include "subsets/state.hpp"

namespace termwise {

struct PricedMove {
  Move move;
  double score;
};

// Scores a subset as (objective + a floor) * exp(its costs). The floor makes exact fits tie, so the cheaper one wins.
class Pricing {
 public:
  Pricing(const Gram& gram, const std::vector<double>& costs);

  double score(const Indices& members, double objective) const;

  // Each gives up to `keep` moves that score below `bar` and that the masks allow, best first. The members in the
  // first `fixed` slots stay.
  std::vector<PricedMove> additions(const State& state, int keep) const { return scan(state, -1, 0, keep, kInfinity); }
  std::vector<PricedMove> swaps(const State& state, int fixed, int keep, double bar) const {
    return scan(state, fixed, state.size(), keep, bar);
  }
  std::vector<PricedMove> removals(const State& state, int fixed) const;

 private:
  std::vector<PricedMove> scan(const State& state, int first_slot, int end_slot, int keep, double bar) const;
  std::vector<PricedMove> scan_without(const State& state, int first_slot, int end_slot, int keep, double bar,
                                       const std::vector<Move>& banned) const;

  double floor_;
  Vec discounts_;  // exp(-cost)
};

}  // namespace termwise
