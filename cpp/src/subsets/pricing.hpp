// Finding the best moves from a state, over the whole pool.
#pragma once

#include "subsets/key_set.hpp"
#include "subsets/state.hpp"

namespace termwise {

struct PricedMove {
  Move move;
  double score;
};

// Scores a subset as (objective + a floor) * exp(its costs). The floor makes exact fits tie, so the cheaper one wins.
// Each weight of the wrong sign multiplies the score by more than any fit can make up for, so a search passes through
// such subsets only for want of others.
template <class Real>
class Pricing {
 public:
  // `options` must outlive this object.
  Pricing(const GramColumns<Real>& gram, const SearchOptions& options);

  // The score of the subset that the move leads to, were its objective this.
  double score(const State<Real>& state, Move move, double objective) const;
  double score(const State<Real>& state) const { return score(state, {}, state.objective()); }

  // The first two give up to `keep` moves that score below `bar` and that the masks allow, best first, in the table's
  // precision. The members in the first `fixed` slots stay.
  std::vector<PricedMove> additions(const State<Real>& state, int keep) const {
    const double bar = likely_bar(state, keep);
    std::vector<PricedMove> moves = scan(state, -1, 0, keep, bar);
    if (count(moves) < keep && bar < kInfinity) moves = scan(state, -1, 0, keep, kInfinity);
    return moves;
  }
  std::vector<PricedMove> swaps(const State<Real>& state, int fixed, int keep, double bar) const {
    return scan(state, fixed, state.size(), keep, bar);
  }
  std::vector<PricedMove> removals(const State<Real>& state, int fixed) const;

  // No move to the same subset as this one will be given again.
  void ban(const State<Real>& state, Move move) { banned_.insert(state.key_after(move)); }

 private:
  std::vector<PricedMove> scan(const State<Real>& state, int first_slot, int end_slot, int keep, double bar) const;
  double likely_bar(const State<Real>& state, int keep) const;
  double discount_of(const State<Real>& state) const;
  double score(const State<Real>& state, Move move, double objective, double discount) const;

  double floor_;
  double least_pivot_;
  const Indices& signs_;
  std::vector<Real> discounts_;  // exp(-cost)
  KeySet banned_;
};

}  // namespace termwise
