#include "forms/sandwich.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

// The correction for a leverage h is a power series in h. Its first 2^7 terms are exact to 0.1% up to h = 0.95, and
// h^128 is the share of the variance that they then miss.
constexpr int kSquarings = 7, kSeriesTerms = 1 << kSquarings;
constexpr double kNegligibleTerm = 1e-9;
constexpr double kHighLeverage = 0.9;  // below this, that share is under 1e-5
constexpr double kRootRidge = 1e-13;   // of the trace; few groups leave the matrix singular
// Degrees of freedom are exact up to so many groups, and multiplications in one pass; beyond, they matter less.
constexpr int kFewGroups = 50;
constexpr double kExactWork = 1e7;
constexpr int kBlendHalvings = 12;

// Sums over rows or groups, for each contrast.
struct FreedomSums {
  explicit FreedomSums(Index size) : squares(Arr::Zero(size)), unseen(Arr::Zero(size)) {}

  Arr freedoms(double stand_in_freedom, double most) const {
    const Arr inverse = squares + unseen.square() / std::max(stand_in_freedom, 1.0);
    return inverse.inverse().max(1.0).min((unseen > 0.5).select(Arr::Constant(unseen.size(), kInfinity), most));
  }

  Arr squares;  // the variance of its variance estimate, over twice the square of its mean
  Arr unseen;   // the share for which the stand-in is used
};

// The rows of one group in those columns of the basis that are not zero on them, which are put in `columns`.
Mat rows_of_basis(const StripBasis& basis, const Indices& rows, Indices& columns) {
  columns.clear();
  for (int j = 0; j < basis.rank(); ++j) {
    const auto first = std::lower_bound(rows.begin(), rows.end(), basis.unit(j).first);
    if (first != rows.end() && *first < basis.unit(j).end()) columns.push_back(j);
  }
  Mat block(count(rows), count(columns));
  for (int k = 0; k < count(columns); ++k) {
    const Strip& unit = basis.unit(columns[k]);
    for (int i = 0; i < count(rows); ++i) {
      block(i, k) = rows[i] >= unit.first && rows[i] < unit.end() ? unit.values[rows[i] - unit.first] : 0;
    }
  }
  return block;
}

// (I - B'B)^(-1/2) times some columns.
Mat corrected(const Mat& block, Mat columns) {
  Mat term = columns;
  const double negligible = kNegligibleTerm * columns.norm();
  for (int order = 1; order < kSeriesTerms && term.norm() > negligible; ++order) {
    const Mat on_rows = block.lazyProduct(term);
    term = (1 - 0.5 / order) * block.transpose().lazyProduct(on_rows);
    columns += term;
  }
  return columns;
}

// The projection on the directions that the group alone determines; empty if there are none.
Mat own_directions(const Mat& block) {
  if (block.squaredNorm() < kHighLeverage) return {};
  Mat power = block.transpose().lazyProduct(block);
  double least = kHighLeverage;
  for (int squaring = 0; squaring < kSquarings; ++squaring, least *= least) {
    if (power.norm() < least) return {};
    power = power.lazyProduct(power).eval();
  }
  return power;
}

}  // namespace

bool factor_positive(Mat& matrix) {
  Vec scratch(matrix.rows());
  const double pivot = factor_ldlt(matrix.data(), static_cast<int>(matrix.rows()), scratch.data());
  return pivot > 0 && (matrix.diagonal().array() > 0).all();
}

Mat square_root_of(Mat covariance) {
  covariance.diagonal().array() += std::max(kRootRidge * covariance.trace(), std::numeric_limits<double>::min());
  factor_positive(covariance);
  const Mat lower = covariance.transpose().triangularView<Eigen::UnitLower>();
  return lower * covariance.diagonal().cwiseInverse().cwiseMax(0).cwiseSqrt().asDiagonal();
}

Mat weighted_gram(const StripBasis& basis, const Arr& weights) {
  Mat gram(basis.rank(), basis.rank());
  for (int i = 0; i < basis.rank(); ++i) {
    const Strip& unit = basis.unit(i);
    const Strip weighted{unit.values * weights.segment(unit.first, unit.values.size()), unit.first};
    for (int j = 0; j <= i; ++j) gram(i, j) = gram(j, i) = weighted.dot(basis.unit(j));
  }
  return gram;
}

Sandwich sandwich_by_row(const SandwichInput& input, const Arr& repeats) {
  const StripBasis& basis = input.basis;
  Arr leverages = Arr::Zero(repeats.size());
  for (int j = 0; j < basis.rank(); ++j) {
    leverages.segment(basis.unit(j).first, basis.unit(j).values.size()) += basis.unit(j).values.square();
  }
  leverages = (leverages / repeats).min(1 - kNegligibleTerm);
  Arr unseen = (leverages > kHighLeverage).select(leverages, 0);
  for (int squaring = 0; squaring < kSquarings; ++squaring) unseen = unseen.square();
  const Arr correction = (1 - unseen) / (repeats * (1 - leverages));
  FreedomSums sums(input.contrasts.cols());
  for (Index c = 0; c < input.contrasts.cols(); ++c) {
    Strip influence{Arr::Zero(repeats.size())};
    for (int j = 0; j < basis.rank(); ++j) {
      if (input.contrasts(j, c) != 0) influence.subtract(input.contrasts(j, c), basis.unit(j));
    }
    const Arr shares = influence.values.square();
    sums.squares[c] = (shares.square() * (1 - unseen) * correction).sum();
    sums.unseen[c] = (shares * unseen).sum();
  }
  return {weighted_gram(basis, input.residual.square() * correction / (1 - leverages.min(kHighLeverage)) + unseen),
          sums.freedoms(input.freedom, std::max(repeats.sum() - basis.rank(), 1.0))};
}

Sandwich sandwich_by_group(const SandwichInput& input, const std::vector<Indices>& members) {
  Mat covariance = Mat::Zero(input.basis.rank(), input.basis.rank());
  FreedomSums sums(input.contrasts.cols());
  const double pairs =
      count(members) * static_cast<double>(count(members)) + static_cast<double>(input.residual.size());
  const bool is_exact =
      count(members) <= kFewGroups && pairs * static_cast<double>(input.contrasts.size()) < kExactWork;
  std::vector<Mat> earlier;  // for each group, how the fit follows its residuals in each contrast
  Indices columns;
  for (const Indices& rows : members) {
    const Mat block = rows_of_basis(input.basis, rows, columns);
    const Vec residual = input.residual(rows), score = corrected(block, block.transpose().lazyProduct(residual));
    covariance(columns, columns) += score.lazyProduct(score.transpose());
    Mat contrasts = input.contrasts(columns, Eigen::placeholders::all);
    if (const Mat own = own_directions(block); own.size() > 0) {
      covariance(columns, columns) += own;
      const Mat unseen = own.lazyProduct(contrasts);
      sums.unseen += (unseen.array() * contrasts.array()).colwise().sum().transpose();
      contrasts -= unseen;
    }
    const Mat influence = block.lazyProduct(is_exact ? corrected(block, std::move(contrasts)) : contrasts);
    const Mat fitted = block.transpose().lazyProduct(influence);
    const Arr shares = influence.colwise().squaredNorm().transpose();
    const Arr left = shares - fitted.colwise().squaredNorm().transpose().array();
    if (!is_exact) {  // as if every group that shares in a contrast were like this one
      sums.squares += shares.cube() / left.max(shares / kSeriesTerms).max(kNegligibleTerm * kNegligibleTerm);
      continue;
    }
    sums.squares += left.square();
    for (const Mat& other : earlier) {
      const Arr covariances = fitted.cwiseProduct(other(columns, Eigen::placeholders::all)).colwise().sum().transpose();
      sums.squares += 2 * covariances.square();
    }
    earlier.emplace_back(Mat::Zero(input.contrasts.rows(), input.contrasts.cols()))(columns, Eigen::placeholders::all) =
        fitted;
  }
  return {std::move(covariance), sums.freedoms(input.freedom, count(members) - 1)};
}

void raise_to_identity(Sandwich& sandwich, double variance, double freedom) {
  const Mat identity = Mat::Identity(sandwich.covariance.rows(), sandwich.covariance.cols());
  const auto blend = [&](double kept) -> Mat { return kept * sandwich.covariance + (1 - kept) * variance * identity; };
  const auto is_enough = [&](double kept) {
    Mat excess = blend(kept) - identity;
    return factor_positive(excess);
  };
  if (is_enough(1)) return;
  double kept = 0;
  for (int halving = 1; halving <= kBlendHalvings; ++halving) {
    if (const double more = kept + std::ldexp(1.0, -halving); is_enough(more)) kept = more;
  }
  sandwich.covariance = blend(kept);
  sandwich.freedoms = (kept * kept / sandwich.freedoms + (1 - kept * kept) / freedom).inverse();
}

}  // namespace termwise
