// The two searches. In `options`, the required terms and the costs are by position in the pool.
#pragma once

#include "subsets/state.hpp"

namespace termwise {

// For each size in turn, subsets from best to worst.
using Rankings = std::vector<std::vector<Indices>>;

Rankings classic_search(const Gram& gram, const SearchOptions& options, Monitor& monitor);
Rankings thorough_search(const Gram& gram, const SearchOptions& options, Monitor& monitor);

// The pool, followed by any required column that it lacks.
Indices with_required(Indices pool, const SearchOptions& options);

// Runs the search that `options` name. Here, they and the result speak of the design's columns.
SearchResult search(const Gram& gram, const SearchOptions& options, Monitor& monitor);

// The least fall in rss, as a share of the target's sum of squares, that is more than rounding.
constexpr double kLeastImprovement = 1e-12;

}  // namespace termwise
