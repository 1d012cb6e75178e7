#include "linalg/ridge.hpp"

#include "linalg/qr.hpp"

namespace termwise {
namespace {

// Below these sizes, setting up the vectors costs more than it saves.
constexpr int kLeastVectorFactor = 20, kLeastVectorSolve = 64;

// Takes from `Packs` packs of `out` the mix of `columns` columns, `stride` apart, with these weights.
template <int Packs>
void subtract_mix(const double* first, Index stride, const double* weights, int columns, double* out) {
  Pack rest[Packs];
#pragma GCC unroll 8
  for (int p = 0; p < Packs; ++p) rest[p] = load(out + p * kLanes);
  for (int m = 0; m < columns; ++m) {
#pragma GCC unroll 8
    for (int p = 0; p < Packs; ++p) rest[p] -= load(first + m * stride + p * kLanes) * weights[m];
  }
#pragma GCC unroll 8
  for (int p = 0; p < Packs; ++p) store(out + p * kLanes, rest[p]);
}

}  // namespace

double factor_ldlt(double* a, int size, double* scratch) {
  if (size < kLeastVectorFactor) return factor_ldlt<double>(a, size, scratch);
  // The columns of L D, with room below them for a whole step of packs.
  Mat scaled = Mat::Zero(round_up(size, kLanes) + 3 * kLanes, size);
  double* reciprocals = scratch;
  double least = 1;
  for (int j = 0; j < size; ++j) {
    double* row = a + j * size;
    for (int m = 0; m < j; ++m) row[m] = scaled(j, m) * reciprocals[m];
    for (int i = j; i < size; ++i) scaled(i, j) = a[i * size + j];
    int i = j / kLanes * kLanes;
    for (; i + 4 * kLanes < size; i += 8 * kLanes) subtract_mix<8>(&scaled(i, 0), scaled.rows(), row, j, &scaled(i, j));
    if (i < size) subtract_mix<4>(&scaled(i, 0), scaled.rows(), row, j, &scaled(i, j));
    const double share = scaled(j, j) / row[j];
    least = share > 0 ? std::min(least, share) : 0;
    row[j] = reciprocals[j] = 1 / scaled(j, j);
  }
  return least;
}

void solve_ldlt(const double* factor, int size, int stride, double* x) {
  if (size < kLeastVectorSolve) return solve_ldlt<double>(factor, size, stride, x);
  const auto row = [&](int i) { return Eigen::Map<const Vec>(factor + i * stride, i); };
  Eigen::Map<Vec> solution(x, size);
  for (int i = 1; i < size; ++i) x[i] -= row(i).dot(solution.head(i));
  for (int i = 0; i < size; ++i) x[i] *= factor[i * stride + i];
  for (int i = size - 1; i > 0; --i) solution.head(i) -= x[i] * row(i);
}

Mat orthonormal_basis(const std::vector<const double*>& columns, Index length, const double* factor) {
  constexpr int kBlockPacks = 8,
                kRows = kBlockPacks * kLanes;  // a block of rows stays in the cache for all its columns
  const int size = count(columns);
  Mat result(length, size), block(kRows, size);
  Vec scales(size);
  for (int t = 0; t < size; ++t) scales[t] = std::sqrt(factor[t * size + t]);
  for (Index first = 0; first < length; first += kRows) {
    const Index rows = std::min<Index>(kRows, length - first);
    block.bottomRows(kRows - rows).setZero();
    for (int t = 0; t < size; ++t) {
      double *own = &block(0, t), *out = &result(first, t);
      const double* in = columns[t] + first;
      for (Index i = 0; i < rows; i += kLanes) store(own + i, load(in + i));
      subtract_mix<kBlockPacks>(block.data(), kRows, factor + t * size, t, own);
      const Pack scale = scales[t];
      for (Index i = 0; i < rows; i += kLanes) store(out + i, load(own + i) * scale);
    }
  }
  return result;
}

Vec solve_ridge(Mat gram, const Vec& moments, double penalty) {
  const int size = count(moments);
  gram.diagonal().array() += penalty;
  Mat factor = gram;
  Vec weights(size);
  if (factor_ldlt(factor.data(), size, weights.data()) > kNegligiblePivot) {
    weights = moments;
    solve_ldlt(factor.data(), size, size, weights.data());
    return weights;
  }
  return solve_least_norm(std::move(gram), moments, kNegligiblePivot * 1e-2);
}

bool last_is_independent(Mat gram, double negligible) {
  const int size = static_cast<int>(gram.rows()), last = size - 1;
  const double diagonal = gram(last, last);
  Vec mix = gram.col(last), scratch(size);
  if (!(factor_ldlt(gram.data(), size, scratch.data()) > 0)) return false;
  // The rounding noise in a pivot grows with the weights that mix the other columns into this one.
  solve_ldlt(gram.data(), last, size, mix.data());
  return 1 / gram(last, last) > negligible * diagonal * (1 + mix.head(last).squaredNorm());
}

}  // namespace termwise
