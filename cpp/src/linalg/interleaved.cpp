#include "linalg/interleaved.hpp"

namespace termwise {
namespace {

constexpr int kPanelPacks = 2, kPanelColumns = kPanelPacks * kLanes;
constexpr int kTileProbes = 6;  // as many accumulators as the registers hold

template <int Probes, bool Squared>
void multiply_interleaved(const double* panel, Index length, const Arr* probes, double* out, Index stride) {
  constexpr int kStrands = Probes == 1 ? 4 : Probes <= 3 ? 2 : 1;  // independent sums hide the latency of each
  Pack total[kStrands][Probes][kPanelPacks] = {};
  const double* columns[Probes];
  for (int c = 0; c < Probes; ++c) columns[c] = probes[c].data();
  for (Index t = 0; t < length; t += kStrands) {
#pragma GCC unroll 4
    for (int s = 0; s < kStrands; ++s, panel += kPanelColumns) {
      Pack low = load(panel), high = load(panel + kLanes);
      if constexpr (Squared) {
        low *= low;
        high *= high;
      }
#pragma GCC unroll 6
      for (int c = 0; c < Probes; ++c) {
        const Pack value = columns[c][t + s];
        total[s][c][0] += low * value;
        total[s][c][1] += high * value;
      }
    }
  }
  for (int c = 0; c < Probes; ++c) {
    for (int p = 0; p < kPanelPacks; ++p) {
      for (int s = 1; s < kStrands; ++s) total[0][c][p] += total[s][c][p];
      store(out + c * stride + p * kLanes, total[0][c][p]);
    }
  }
}

}  // namespace

void InterleavedColumns::add(const Arr& values) {
  const int lane = size_++ % kPanelColumns;
  length_ = values.size();
  if (lane == 0) panels_.push_back(Arr::Zero(length_ * kPanelColumns));
  Eigen::Map<Arr, 0, Eigen::InnerStride<kPanelColumns>>(panels_.back().data() + lane, length_) = values;
}

Arr InterleavedColumns::operator[](int index) const {
  const double* first = panels_[index / kPanelColumns].data() + index % kPanelColumns;
  return Eigen::Map<const Arr, 0, Eigen::InnerStride<kPanelColumns>>(first, length_);
}

Eigen::ArrayXXd InterleavedColumns::dots(const std::vector<Arr>& probes, int squared) const {
  constexpr decltype(&multiply_interleaved<1, false>) kTiles[] = {
      multiply_interleaved<1, false>, multiply_interleaved<2, false>, multiply_interleaved<3, false>,
      multiply_interleaved<4, false>, multiply_interleaved<5, false>, multiply_interleaved<6, false>};
  const int plain = count(probes) - squared;
  Eigen::ArrayXXd result(count(panels_) * kPanelColumns, count(probes));
  for (int panel = 0; panel < count(panels_); ++panel) {
    for (int c = 0; c < count(probes);) {
      const int width = c < plain ? std::min(kTileProbes, plain - c) : 1;
      const auto tile = c < plain ? kTiles[width - 1] : multiply_interleaved<1, true>;
      tile(panels_[panel].data(), length_, &probes[c], &result(panel * kPanelColumns, c), result.rows());
      c += width;
    }
  }
  return result;
}

}  // namespace termwise
