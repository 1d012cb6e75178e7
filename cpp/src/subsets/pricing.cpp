#include "subsets/pricing.hpp"

#include <bitset>

#include "linalg/ridge.hpp"
#include "subsets/search.hpp"

namespace termwise {
namespace {

constexpr double kWrongSignFactor = 10 / kLeastImprovement;
constexpr int kMostWrongSigns = 8;  // more count as this many, which keeps the score finite
constexpr double kAnyGoal = 1e20;   // every move meets it, and a float holds it
constexpr int kRoundings = 16;      // more than lie between two ways of working out one price

// `yes` in each lane whose bit is set, and `no` in the others.
template <class Real>
Lanes<Real> where_set(std::uint64_t bits, Lanes<Real> yes, Real no) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return select(typename Lanes<Real>::Mask{static_cast<decltype(Lanes<Real>::Mask::lanes)>(bits)}, yes, no);
#else
  Real flags[Lanes<Real>::kCount];
  for (int lane = 0; lane < Lanes<Real>::kCount; ++lane) flags[lane] = bits >> lane & 1 ? 1 : 0;
  return select(load(flags) > Lanes<Real>{}, yes, no);
#endif
}

}  // namespace

template <class Real>
Pricing<Real>::Pricing(const GramColumns<Real>& gram, const SearchOptions& options)
    : floor_(score_floor(gram.target_squares)),
      least_pivot_(kNegligiblePivot * gram.total),
      signs_(options.signs),
      discounts_(round_up(gram.size(), kPanel<Real>), 1) {
  for (int j = 0; j < count(options.costs); ++j) discounts_[j] = static_cast<Real>(std::exp(-options.costs[j]));
}

template <class Real>
double Pricing<Real>::discount_of(const State<Real>& state) const {
  double discount = 1;
  for (int term : state.members()) discount *= discounts_[term];
  return discount;
}

template <class Real>
inline double Pricing<Real>::score(const State<Real>& state, Move move, double objective, double discount) const {
  const double plain = (std::max(objective, 0.0) + floor_) / discount;
  const int wrong = signs_.empty() ? 0 : state.wrong_signs_after(move, signs_);
  return wrong == 0 ? plain : plain * std::pow(kWrongSignFactor, std::min(wrong, kMostWrongSigns));
}

template <class Real>
double Pricing<Real>::score(const State<Real>& state, Move move, double objective) const {
  double discount = discount_of(state);
  if (move.slot >= 0) discount /= discounts_[state.members()[move.slot]];
  if (move.term >= 0) discount *= discounts_[move.term];
  return score(state, move, objective, discount);
}

template <class Real>
std::vector<PricedMove> Pricing<Real>::removals(const State<Real>& state, int fixed) const {
  const double discount = discount_of(state);
  std::vector<PricedMove> moves;
  moves.reserve(state.size());
  for (int slot = fixed; slot < state.size(); ++slot) {
    const double left = discount / discounts_[state.members()[slot]];
    moves.push_back({{slot, -1}, score(state, {slot, -1}, state.removal(slot).objective, left)});
  }
  std::sort(moves.begin(), moves.end(), [](const PricedMove& a, const PricedMove& b) {
    return std::pair(a.score, a.move.slot) < std::pair(b.score, b.move.slot);
  });
  return moves;
}

// A score that `keep` additions beat, unless some are banned or of the wrong sign. It is the keep-th least among each
// lane's best. With it, a scan looks closely at a few terms, and not at every one that is the best so far.
template <class Real>
double Pricing<Real>::likely_bar(const State<Real>& state, int keep) const {
  using Values = Lanes<Real>;
  constexpr int kStep = Values::kCount, kWidth = kPanel<Real>;
  constexpr Real kNever = std::numeric_limits<Real>::infinity();
  if (keep > kStep || !signs_.empty()) return kInfinity;
  const auto start = static_cast<Real>(state.objective() + floor_), least_pivot = static_cast<Real>(least_pivot_);
  Values least = kNever;
  for (int index = 0, end = state.panels(); index < end; ++index) {
    const Real* panel = state.panel(index);
    const std::uint64_t allowed = state.allowed_from({-1, index * kWidth});
    for (int j = 0; j < kWidth; j += kStep) {
      const Values moment = load(panel + j), pivot = load(panel + kWidth + j);
      const Values price = (start * pivot - moment * moment) / (pivot * load(&discounts_[index * kWidth + j]));
      least = smaller(least, select(pivot > least_pivot, where_set<Real>(allowed >> j, price, kNever), kNever));
    }
  }
  Real lanes[kStep], bar = kNever;
  store(lanes, least);
  for (Real price : lanes) {
    const auto ahead = std::bitset<kStep>(lane_bits(least <= price)).count();
    bar = std::min(bar, static_cast<int>(ahead) >= keep ? price : kNever);
  }
  return (bar + kRoundings * std::numeric_limits<Real>::epsilon() * start) / discount_of(state);
}

template <class Real>
std::vector<PricedMove> Pricing<Real>::scan(const State<Real>& state, int first_slot, int end_slot, int keep,
                                            double bar) const {
  using Values = Lanes<Real>;
  constexpr int kStep = Values::kCount, kWidth = kPanel<Real>;
  struct Slot {
    int index, offset, member;
    Real shift, gain, start, goal;
    Removal removed;
    double discount;  // of the members that stay
  };
  const double discount = discount_of(state);
  std::vector<Slot> slots(end_slot - first_slot);
  for (int index = first_slot; index < end_slot; ++index) {
    Slot& slot = slots[index - first_slot];
    slot.index = index;
    slot.offset = index < 0 ? 0 : State<Real>::mix_offset(index);
    slot.member = index < 0 ? -1 : state.members()[index];
    slot.removed = state.removal(index);
    slot.shift = static_cast<Real>(slot.removed.shift);
    slot.gain = static_cast<Real>(slot.removed.gain);
    slot.start = static_cast<Real>(slot.removed.objective + floor_);
    slot.discount = index < 0 ? discount : discount / discounts_[slot.member];
  }
  const auto set_bar = [&](double value) {
    bar = value;
    for (Slot& slot : slots) slot.goal = static_cast<Real>(std::min(kAnyGoal, bar * slot.discount));
  };
  set_bar(bar);

  std::vector<PricedMove> best;
  best.reserve(std::min(keep, kWidth));
  const auto consider = [&](const Slot& slot, int term, const Real* cell) {
    const double mix = cell[slot.offset], moment = cell[0] + mix * slot.removed.shift;
    const double pivot = cell[kWidth] + mix * mix * slot.removed.gain;
    const double term_discount = discounts_[term];
    // The bar may have fallen since the term's pack was tested.
    if (!(moment * moment > (slot.start - term_discount * slot.goal) * pivot)) return;
    if (term == slot.member || !(pivot > least_pivot_)) return;
    const Move move{slot.index, term};
    const double objective = slot.removed.objective - moment * moment / pivot;
    const double price = score(state, move, objective, slot.discount * term_discount);
    if (!(price < bar) || banned_.contains(state.key_after(move))) return;
    if (count(best) < keep) best.emplace_back();
    int at = count(best) - 1;
    for (; at > 0 && best[at - 1].score > price; --at) best[at] = best[at - 1];
    best[at] = {move, price};
    if (count(best) == keep) set_bar(best.back().score);
  };

  // A move beats the bar when moment^2 / pivot exceeds what it must gain, which needs no division to test.
  for (int index = 0, end = state.panels(); index < end; ++index) {
    const Real* panel = state.panel(index);
    Values moments[kPacks], pivots[kPacks], discounts[kPacks];
    for (int p = 0; p < kPacks; ++p) {
      moments[p] = load(panel + p * kStep);
      pivots[p] = load(panel + kWidth + p * kStep);
      discounts[p] = load(discounts_.data() + index * kWidth + p * kStep);
    }
    for (const Slot& slot : slots) {
      Values excess[kPacks];
#pragma GCC unroll 4
      for (int p = 0; p < kPacks; ++p) {
        const Values mix = load(panel + slot.offset + p * kStep);
        const Values moment = moments[p] + mix * slot.shift, pivot = pivots[p] + mix * mix * slot.gain;
        excess[p] = moment * moment - (slot.start - discounts[p] * slot.goal) * pivot;
      }
      if (lane_bits(larger(larger(excess[0], excess[1]), larger(excess[2], excess[3])) > Values{}) == 0) continue;
      std::uint64_t hits = 0;
#pragma GCC unroll 4
      for (int p = 0; p < kPacks; ++p) hits |= std::uint64_t{lane_bits(excess[p] > Values{})} << p * kStep;
      for (hits &= state.allowed_from({slot.index, index * kWidth}); hits != 0; hits &= hits - 1) {
        consider(slot, index * kWidth + lowest_bit(hits), panel + lowest_bit(hits));
      }
    }
  }
  return best;
}

template class Pricing<double>;
template class Pricing<float>;

}  // namespace termwise
