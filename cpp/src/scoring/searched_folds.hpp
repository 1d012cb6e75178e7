// Screening and search, on all rows or repeated in every fold.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/validation.hpp"

namespace termwise {

SearchResult screen_and_search(const Data& data, const SearchPlan& plan, Monitor& monitor, int* pool_size);
SearchedFolds validate_search(const Data& data, const SearchPlan& plan, const Folds& folds, Monitor& monitor);

}  // namespace termwise
