#include "linalg/dots.hpp"

namespace termwise {
namespace {

constexpr int kTileRows = kLanes == 8 ? 4 : 3;  // as many accumulators as the registers hold
constexpr int kTileColumns = 4;
constexpr Index kSpan = 1024;  // a span of every `few` column in a band stays in the cache
constexpr int kBand = 48;
constexpr int kStrip = 24;  // columns of a Gram matrix that share one pass over the others

template <int Columns>
void add_tile(const double* const* a, int rows, const double* const* b, Index begin, Index end, double* const* out,
              int at) {
  Pack total[kTileRows][Columns] = {};
  for (Index t = begin; t < end; t += kLanes) {
    Pack left[kTileRows];
#pragma GCC unroll 4
    for (int i = 0; i < kTileRows; ++i) left[i] = load(a[i] + t);
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) {
      const Pack right = load(b[j] + t);
#pragma GCC unroll 4
      for (int i = 0; i < kTileRows; ++i) total[i][j] += left[i] * right;
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 4
    for (int i = 0; i < kTileRows; ++i) {
      if (i < rows) out[j][at + i] += sum(total[i][j]);
    }
  }
}

}  // namespace

void dots(const Pointers& many, const Pointers& few, Index length, double* const* out) {
  constexpr decltype(&add_tile<1>) kTiles[] = {add_tile<1>, add_tile<2>, add_tile<3>, add_tile<4>};
  for (int j = 0; j < count(few); ++j) std::fill_n(out[j], many.size(), 0.0);
  const Index span = count(few) <= 2 * kTileColumns ? 8 * kSpan : kSpan;
  for (int band = 0; band < count(few); band += kBand) {
    for (Index outer = 0; outer < length; outer += span) {
      for (int i = 0; i < count(many); i += kTileRows) {
        const int rows = std::min(kTileRows, count(many) - i);
        const double* a[kTileRows];
        for (int r = 0; r < kTileRows; ++r) a[r] = many[i + std::min(r, rows - 1)];
        for (Index begin = outer; begin < std::min(length, outer + span); begin += kSpan) {
          for (int j = band; j < std::min(count(few), band + kBand); j += kTileColumns) {
            kTiles[std::min(kTileColumns, count(few) - j) - 1](a, rows, &few[j], begin, std::min(length, begin + kSpan),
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
