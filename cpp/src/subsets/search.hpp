// The two searches. In `options`, the required terms, the costs and the signs are by position in the pool.
#pragma once

#include "linalg/gram.hpp"

namespace termwise {

// For each size that has any, subsets from best to worst.
using Rankings = std::vector<std::vector<Indices>>;

Rankings classic_search(const GramColumns<double>& gram, const SearchOptions& options, Monitor& monitor);
// In single precision, a ranking goes on past the runners-up with every subset that rounding may have put too low, and
// there is no result once a fit is too close for that precision.
template <class Real>
std::optional<Rankings> thorough_search(const GramColumns<Real>& gram, const SearchOptions& options, Monitor& monitor);

// The pool, followed by any required column that it lacks.
Indices with_required(Indices pool, const SearchOptions& options);

// Runs the search that `options` name. Here, they and the result speak of the design's columns.
SearchResult search(const Gram& gram, const SearchOptions& options, Monitor& monitor);

// The least fall in rss, as a share of the target's sum of squares, that is more than rounding.
constexpr double kLeastImprovement = 1e-12;

// What is added to every error before two are compared.
inline double score_floor(double target_squares) {
  return kLeastImprovement * target_squares + std::numeric_limits<double>::min();
}

}  // namespace termwise
