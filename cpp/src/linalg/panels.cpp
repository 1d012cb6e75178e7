#include "linalg/panels.hpp"

namespace termwise {
namespace {

using Singles = Lanes<float>;
constexpr int kSingles = Singles::kCount;
constexpr int kTileTerms = kLanes == 8 ? 6 : 3;  // as many accumulators as the registers hold

// Rows that are summed in registers before they join the total. Two stages of about equal length lose least.
Index chunk_of(Index length) { return std::max<Index>(96, static_cast<Index>(std::sqrt(length))); }

// Adds the products of `rows` rows of a panel with those of `Terms` columns, `stride` apart, to out[c] + at.
template <int Terms>
void add_panel_tile(const float* panel, Index rows, const float* wanted, Index stride, float* const* out, Index at) {
  Singles total[Terms][kPacks] = {};
  for (Index t = 0; t < rows; ++t, panel += kPanel<float>) {
    Singles values[Terms];
#pragma GCC unroll 6
    for (int c = 0; c < Terms; ++c) values[c] = wanted[c * stride + t];
#pragma GCC unroll 4
    for (int p = 0; p < kPacks; ++p) {
      const Singles row = load(panel + p * kSingles);
#pragma GCC unroll 6
      for (int c = 0; c < Terms; ++c) total[c][p] += row * values[c];
    }
  }
#pragma GCC unroll 6
  for (int c = 0; c < Terms; ++c) {
    float* to = out[c] + at;
#pragma GCC unroll 4
    for (int p = 0; p < kPacks; ++p) store(to + p * kSingles, load(to + p * kSingles) + total[c][p]);
  }
}

// Copies a square of kSingles by kSingles numbers, with rows and columns exchanged.
template <class Real>
void transpose_square(const Real* from, Index from_stride, Real* to, Index to_stride) {
  if constexpr (Lanes<Real>::kCount == 1) {
    *to = *from;
  } else {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"  // a packet's may_alias, which nothing here relies on
    Eigen::internal::PacketBlock<typename Lanes<Real>::Packet, kSingles> square;
#pragma GCC diagnostic pop
    for (int i = 0; i < kSingles; ++i) square.packet[i] = load(from + i * from_stride).packet;
    Eigen::internal::ptranspose(square);
    for (int i = 0; i < kSingles; ++i) store(to + i * to_stride, Singles::of(square.packet[i]));
  }
}

}  // namespace

SinglePanels::SinglePanels(Pointers columns, Index length, double scale)
    : columns_(std::move(columns)),
      length_(length),
      stride_(round_up(length, kSingles)),
      scale_(scale),
      values_(Buffer::of<float>(panels() * stride_ * kPanel<float>)) {
  Buffer buffer = Buffer::of<float>(kSingles * stride_);
  float* strip = buffer.as<float>();
  for (int first = 0; first < panels() * kPanel<float>; first += kSingles) {
    for (int j = 0; j < kSingles; ++j) convert(first + j, strip + j * stride_);
    float* out = values_.as<float>() + first / kPanel<float> * stride_ * kPanel<float> + first % kPanel<float>;
    for (Index t = 0; t < stride_; t += kSingles) {
      transpose_square(strip + t, stride_, out + t * kPanel<float>, kPanel<float>);
    }
  }
}

double SinglePanels::error(Index length) {
  const Index roundings = 4 + chunk_of(length) + length / chunk_of(length);
  return static_cast<double>(roundings) * std::numeric_limits<float>::epsilon() / 2;
}

void SinglePanels::convert(int term, float* out) const {
  const Index filled = term < count(columns_) ? length_ : 0;
  const double *values = filled > 0 ? columns_[term] : nullptr, scale = scale_;
  for (Index t = 0; t < filled; ++t) out[t] = static_cast<float>(values[t] * scale);
  std::fill(out + filled, out + stride_, 0.0f);
}

Buffer SinglePanels::converted(const Indices& terms) const {
  Buffer result = Buffer::of<float>(count(terms) * stride_);
  for (int c = 0; c < count(terms); ++c) convert(terms[c], result.as<float>() + c * stride_);
  return result;
}

void SinglePanels::multiply_panel(int panel, const float* wanted, int terms, float* const* out) const {
  constexpr decltype(&add_panel_tile<1>) kTiles[] = {add_panel_tile<1>, add_panel_tile<2>, add_panel_tile<3>,
                                                     add_panel_tile<4>, add_panel_tile<5>, add_panel_tile<6>};
  const Index at = Index{panel} * kPanel<float>, chunk = chunk_of(length_);
  for (int c = 0; c < terms; ++c) std::fill_n(out[c] + at, kPanel<float>, 0.0f);
  for (Index first = 0; first < length_; first += chunk) {
    const float* rows = values_.as<float>() + at * stride_ + first * kPanel<float>;
    for (int c = 0; c < terms; c += kTileTerms) {
      kTiles[std::min(kTileTerms, terms - c) - 1](rows, std::min(chunk, length_ - first), wanted + c * stride_ + first,
                                                  stride_, out + c, at);
    }
  }
}

void SinglePanels::multiply(const Indices& terms, float* const* out, Monitor& monitor) const {
  const Buffer wanted = converted(terms);
  // Passes go back and forth, so that each starts with what the last one left in the cache.
  const bool backward = passes_++ % 2 == 1;
  monitor.share_out(panels(), length_ * count(columns_) * count(terms) / 2, [&](int part) {
    multiply_panel(backward ? panels() - 1 - part : part, wanted.as<float>(), count(terms), out);
  });
}

void SinglePanels::multiply_all(float* const* out, Monitor& monitor) const {
  const int size = count(columns_);
  monitor.share_out(panels(), length_ * size * size / 4, [&](int part) {
    const int last = panels() - 1 - part, first = last * kPanel<float>;  // the longest parts go first
    Indices terms = iota(std::min(kPanel<float>, size - first));
    for (int& term : terms) term += first;
    const Buffer wanted = converted(terms);
    for (int panel = 0; panel <= last; ++panel) {
      monitor.check();
      multiply_panel(panel, wanted.as<float>(), count(terms), out + first);
    }
    for (int i = 0; i < first; ++i) {
      for (int j = first; j < first + kPanel<float>; ++j) out[i][j] = j < size ? out[j][i] : 0;
    }
  });
}

}  // namespace termwise
