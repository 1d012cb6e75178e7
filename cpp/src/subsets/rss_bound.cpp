#include "subsets/rss_bound.hpp"

namespace termwise {

void RssBound::prepare(const State<double>& state) {
  constexpr int kWidth = kPanel<double>;
  along_.resize(state.panels() * kWidth);
  squares_.resize(along_.size());
  const auto weights = state.weights();
  for (int index = 0; index < state.panels(); ++index) {
    const double* panel = state.panel(index);
    Pack along[kPacks] = {}, squares[kPacks] = {};
    for (int m = 0; penalty_ > 0 && m < state.size(); ++m) {
      for (int p = 0; p < kPacks; ++p) {
        const Pack mix = load(panel + State<double>::mix_offset(m) + p * kLanes);
        along[p] += mix * weights[m];
        squares[p] += mix * mix;
      }
    }
    for (int p = 0; p < kPacks; ++p) {
      store(&along_[index * kWidth + p * kLanes], -2 * penalty_ * along[p]);
      store(&squares_[index * kWidth + p * kLanes], penalty_ * (1 + 2 * squares[p]));
    }
  }
}

const Indices& RssBound::hopefuls(const State<double>& state, int slot, double bar) {
  constexpr int kWidth = kPanel<double>;
  const Removal removed = state.removal(slot);
  const auto inverse = state.inverse_column(slot);
  const double slot_along = -2 * penalty_ * inverse.dot(state.weights());
  const double slot_squares = 2 * penalty_ * inverse.dot(inverse);
  const double needed = removed.objective - (state.objective() - state.rss()) - bar;
  const int offset = State<double>::mix_offset(slot);
  hopefuls_.clear();
  for (int index = 0, end = state.panels(); index < end; ++index) {
    const int first = index * kWidth;
    const double* panel = state.panel(index);
    std::uint64_t bits = 0;
#pragma GCC unroll 4
    for (int j = 0; j < kWidth; j += kLanes) {
      const Pack mix = load(panel + offset + j), lean = mix * removed.gain;
      const Pack moment = load(panel + j) + mix * removed.shift;
      const Pack t = moment / (load(panel + kWidth + j) + mix * lean), u = removed.shift - lean * t;
      const Pack fall = t * (moment + load(&along_[first + j]) + t * load(&squares_[first + j])) +
                        u * (slot_along + u * slot_squares);
      bits |= std::uint64_t{lane_bits(fall > needed)} << j;
    }
    for (bits &= state.allowed_from({slot, first}); bits != 0; bits &= bits - 1) {
      const int term = first + lowest_bit(bits);
      if (term != state.members()[slot]) hopefuls_.push_back(term);
    }
  }
  return hopefuls_;
}

}  // namespace termwise
