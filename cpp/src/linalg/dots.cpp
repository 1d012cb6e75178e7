#include "linalg/dots.hpp"

namespace termwise {
namespace {

constexpr int kTileRows = kLanes == 8 ? 6 : 3;  // as many accumulators as the registers hold
constexpr int kTileColumns = 4;
constexpr Index kSpan = 384;  // a span of a tile's `many` columns stays in the first cache, and of a band in the second
constexpr int kBand = 48;
constexpr int kStrip = 24;  // columns of a Gram matrix that share one pass over the others

// Adds the sum of each of the first `rows` packs to its place in `out`.
template <int Rows>
inline void add_sums(const Pack (&totals)[Rows], int rows, double* out) {
#if defined(EIGEN_VECTORIZE_AVX512)
  // Folding the packs together shares the shuffles. Each sum has the same order, whatever its place.
  const auto at = [&](int i) { return i < Rows ? totals[i].packet : _mm512_setzero_pd(); };
  const auto pairs = [&](int i) {
    return _mm512_add_pd(_mm512_unpacklo_pd(at(i), at(i + 1)), _mm512_unpackhi_pd(at(i), at(i + 1)));
  };
  const auto fold = [](__m512d a, __m512d b) {
    return _mm512_add_pd(_mm512_shuffle_f64x2(a, b, 0x88), _mm512_shuffle_f64x2(a, b, 0xdd));
  };
  const __m512d low = fold(pairs(0), pairs(2));
  const __m512d sums = fold(low, Rows > 4 ? fold(pairs(4), pairs(4)) : low);
  const auto wanted = static_cast<__mmask8>((1u << rows) - 1);
  _mm512_mask_storeu_pd(out, wanted, _mm512_add_pd(_mm512_maskz_loadu_pd(wanted, out), sums));
#else
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    if (i < rows) out[i] += sum(totals[i]);
  }
#endif
}

template <int Rows, int Columns>
void add_tile(const double* const* a, int rows, const double* const* b, Index begin, Index end, double* const* out,
              int at) {
  Pack total[Columns][Rows] = {};
  Index t = begin;
  do {
    Pack left[Rows];
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) left[i] = load(a[i] + t);
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) {
      const Pack right = load(b[j] + t);
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) total[j][i] += left[i] * right;
    }
  } while ((t += kLanes) < end);
#pragma GCC unroll 4
  for (int j = 0; j < Columns; ++j) add_sums(total[j], rows, out[j] + at);
}

constexpr int kShortRows = 3;
using Tile = decltype(&add_tile<kTileRows, 1>);
template <int Rows>
constexpr Tile kTiles[] = {add_tile<Rows, 1>, add_tile<Rows, 2>, add_tile<Rows, 3>, add_tile<Rows, 4>};

}  // namespace

void dots(const Pointers& many, const Pointers& few, Index length, double* const* out) {
  for (int j = 0; j < count(few); ++j) std::fill_n(out[j], many.size(), 0.0);
  const Index span = (count(few) <= 2 * kTileColumns ? 24 : 6) * kSpan;
  for (int band = 0; band < count(few); band += kBand) {
    for (Index outer = 0; outer < length; outer += span) {
      for (int i = 0; i < count(many); i += kTileRows) {
        const int rows = std::min(kTileRows, count(many) - i);
        const Tile* tiles = rows <= kShortRows ? kTiles<kShortRows> : kTiles<kTileRows>;
        const double* a[kTileRows];
        for (int r = 0; r < kTileRows; ++r) a[r] = many[i + std::min(r, rows - 1)];
        for (Index begin = outer; begin < std::min(length, outer + span); begin += kSpan) {
          for (int j = band; j < std::min(count(few), band + kBand); j += kTileColumns) {
            tiles[std::min(kTileColumns, count(few) - j) - 1](a, rows, &few[j], begin, std::min(length, begin + kSpan),
                                                              out + j, i);
          }
        }
      }
    }
  }
}

Mat dots(const Pointers& many, const Pointers& few, Index length) {
  Mat result(many.size(), few.size());
  std::vector<double*> out(few.size());
  for (int j = 0; j < count(few); ++j) out[j] = result.data() + j * result.rows();
  dots(many, few, length, out.data());
  return result;
}

Mat gram_of(const Pointers& columns, Index length) {
  const int size = count(columns);
  Mat result(size, size);
  // Fills the rows from `top` to `bottom` of the columns from `left` to `right`.
  const auto fill = [&](int top, int bottom, int left, int right) {
    double* out[kStrip];
    for (int j = left; j < right; ++j) out[j - left] = &result(top, j);
    const auto begin = columns.begin();
    dots({begin + top, begin + bottom}, {begin + left, begin + right}, length, out);
  };
  for (int first = 0; first < size; first += kStrip) {
    const int end = std::min(size, first + kStrip);
    for (int j = first; j < end; j += kTileColumns) fill(j, end, j, std::min(end, j + kTileColumns));
    if (end < size) fill(end, size, first, end);
  }
  result.triangularView<Eigen::StrictlyUpper>() = result.transpose();
  return result;
}

}  // namespace termwise
