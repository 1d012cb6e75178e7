// The values of terms on a whole table, a block of rows at a time so that intermediate values stay in the cache.
#pragma once

#include "termwise/evaluation.hpp"

namespace termwise {

EvaluationCounts evaluate_terms(const std::vector<Product>& terms, const Table& table, double* out,
                                const UsualRanges& usual);

}  // namespace termwise
