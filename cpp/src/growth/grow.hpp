// Growth on all rows, or repeated in every fold.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/growth.hpp"

namespace termwise {

Path grow(const Data& data, const GrowthOptions& options, Vocabulary vocabulary, const std::vector<Path>& seeds,
          Monitor& monitor);
GrownFolds validate_growth(const Data& data, const GrowthOptions& options, const Folds& folds, Monitor& monitor);

}  // namespace termwise
