#include "subsets/pricing.hpp"

#include "subsets/search.hpp"

namespace termwise {

Pricing::Pricing(const Gram& gram, const std::vector<double>& costs)
    : floor_(kLeastImprovement * gram.design.target_squares + std::numeric_limits<double>::min()),
      discounts_(Vec::Ones(round_up(gram.size(), kPanel))) {
  for (int j = 0; j < count(costs); ++j) discounts_[j] = std::exp(-costs[j]);
}

double Pricing::score(const Indices& members, double objective) const {
  double discount = 1;
  for (int term : members) discount *= discounts_[term];
  return (std::max(objective, 0.0) + floor_) / discount;
}

std::vector<PricedMove> Pricing::removals(const State& state, int fixed) const {
  std::vector<PricedMove> moves;
  for (int slot = fixed; slot < state.size(); ++slot) {
    const double kept = score(state.members(), state.objective_after({slot, -1}));
    moves.push_back({{slot, -1}, kept * discounts_[state.members()[slot]]});
  }
  return moves;
}

// Dependence is rare and costs a factorisation to rule out, so only the winners are tested.
std::vector<PricedMove> Pricing::scan(const State& state, int first_slot, int end_slot, int keep, double bar) const {
  for (std::vector<Move> banned;;) {
    const std::size_t known = banned.size();
    std::vector<PricedMove> moves = scan_without(state, first_slot, end_slot, keep + count(banned), bar, banned);
    std::vector<PricedMove> sound;
    for (const PricedMove& priced : moves) {
      if (count(sound) == keep) break;
      state.independent(priced.move) ? sound.push_back(priced) : banned.push_back(priced.move);
    }
    if (count(sound) == keep || banned.size() == known) return sound;
  }
}

std::vector<PricedMove> Pricing::scan_without(const State& state, int first_slot, int end_slot, int keep, double bar,
                                              const std::vector<Move>& banned) const {
  struct Slot {
    int index, offset;
    State::Removal removed;
    double discount;  // of the members that stay
  };
  double discount = 1;
  for (int term : state.members()) discount *= discounts_[term];
  std::vector<Slot> slots;
  slots.reserve(end_slot - first_slot);
  for (int slot = first_slot; slot < end_slot; ++slot) {
    slots.push_back({slot, slot < 0 ? 0 : State::mix_offset(slot), state.removal(slot),
                     slot < 0 ? discount : discount / discounts_[state.members()[slot]]});
  }

  std::vector<PricedMove> best;
  const auto consider = [&](const Slot& slot, int term) {
    const Move move{slot.index, term};
    if (move.slot >= 0 && state.members()[move.slot] == term) return;
    const double score = (std::max(state.objective_after(move), 0.0) + floor_) / (slot.discount * discounts_[term]);
    if (!(score < bar)) return;
    for (const Move& other : banned) {
      if (other.slot == move.slot && other.term == term) return;
    }
    const auto worse = [&](const PricedMove& other) { return other.score > score; };
    best.insert(std::find_if(best.begin(), best.end(), worse), {move, score});
    if (count(best) > keep) best.pop_back();
    if (count(best) == keep) bar = best.back().score;
  };

  // A move beats the bar when moment^2 / pivot exceeds what it must gain, which needs no division to test.
  bar = std::min(bar, 1e200);
  for (int index = 0; index < state.panels(); ++index) {
    const double* panel = state.panel(index);
    Pack moments[kPacks], pivots[kPacks], discounts[kPacks];
    for (int p = 0; p < kPacks; ++p) {
      moments[p] = load(panel + p * kLanes), pivots[p] = load(panel + kPanel + p * kLanes);
      discounts[p] = load(discounts_.data() + index * kPanel + p * kLanes);
    }
    for (const Slot& slot : slots) {
      const double start = slot.removed.objective + floor_, goal = bar * slot.discount;
      Pack excess[kPacks];
#pragma GCC unroll 4
      for (int p = 0; p < kPacks; ++p) {
        const Pack mix = load(panel + slot.offset + p * kLanes);
        const Pack moment = moments[p] + mix * slot.removed.shift, pivot = pivots[p] + mix * mix * slot.removed.gain;
        excess[p] = moment * moment - (start - discounts[p] * goal) * pivot;
      }
      if (lane_bits(larger(larger(excess[0], excess[1]), larger(excess[2], excess[3])) > 0) == 0) continue;
      std::uint64_t hits = 0;
#pragma GCC unroll 4
      for (int p = 0; p < kPacks; ++p) hits |= std::uint64_t{lane_bits(excess[p] > 0)} << p * kLanes;
      for (hits &= state.allowed_from({slot.index, index * kPanel}); hits != 0; hits &= hits - 1) {
        consider(slot, index * kPanel + lowest_bit(hits));
      }
    }
  }
  return best;
}

}  // namespace termwise
