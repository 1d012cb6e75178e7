#include "subsets/strengths.hpp"

namespace termwise {

void Strengths::measure(const State<double>& state, int slot) {
  constexpr int kWidth = kPanel<double>;
  const double shift = state.removal(slot).shift;
  const int offset = slot < 0 ? 0 : State<double>::mix_offset(slot);
  strength_.resize(state.panels() * kWidth);
  for (int index = 0; index < state.panels(); ++index) {
    const double* panel = state.panel(index);
    double* out = &strength_[index * kWidth];
    for (int j = 0; j < kWidth; j += kLanes)
      store(out + j, magnitude(load(panel + j) + load(panel + offset + j) * shift));
  }
}

void Strengths::exclude_masked(const State<double>& state, int pool_size) {
  for (int first = 0; first < pool_size; first += 64) {
    for (std::uint64_t bits = ~state.allowed_from({-1, first}); bits != 0; bits &= bits - 1) {
      exclude(first + lowest_bit(bits));
    }
  }
  strength_.tail(strength_.size() - pool_size).setConstant(-1);
}

int Strengths::count_above(double bar) const {
  Pack passed[kPacks] = {};
  for (Index first = 0; first < strength_.size(); first += kPanel<double>) {
    for (int p = 0; p < kPacks; ++p) passed[p] += select(load(&strength_[first + p * kLanes]) > bar, 1, 0);
  }
  return static_cast<int>(sum((passed[0] + passed[1]) + (passed[2] + passed[3])));
}

int Strengths::count_stronger(int term) const {
  const double own = strength_[term];
  return count_above(own) + static_cast<int>(std::count(strength_.data(), strength_.data() + term, own));
}

const Indices& Strengths::shortlist(int keep) {
  // Bisect for a bar that exactly `keep` terms pass: counting is branch-free, where selection is not.
  constexpr int kBisections = 12;
  double low = -0.5, high = strength_.maxCoeff();
  const bool all_pass = count(strength_) / kLanes <= keep && count_above(low) <= keep;  // as is usual in a small pool
  for (int step = 0; step < kBisections && !all_pass; ++step) {
    const double bar = (std::max(low, 0.0) + high) / 2;
    const int passed = count_above(bar);
    (passed >= keep ? low : high) = bar;
    if (passed == keep) break;
  }
  shortlist_.clear();
  for (int first = 0; first < count(strength_); first += kPanel<double>) {
    std::uint64_t bits = 0;
    for (int j = 0; j < kPanel<double>; j += kLanes) {
      bits |= std::uint64_t{lane_bits(load(&strength_[first + j]) > low)} << j;
    }
    for (; bits != 0; bits &= bits - 1) shortlist_.push_back(first + lowest_bit(bits));
  }
  if (count(shortlist_) > keep) {
    std::nth_element(shortlist_.begin(), shortlist_.begin() + keep, shortlist_.end(),
                     [&](int a, int b) { return stronger(a, b); });
    shortlist_.resize(keep);
  }
  return shortlist_;
}

}  // namespace termwise
