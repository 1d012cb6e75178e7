// The Selector that callers hold.
#pragma once

#include <memory>

#include "termwise/selection.hpp"

namespace termwise {

std::unique_ptr<Selector> make_selector(const Data& data, const SelectorOptions& options);
std::unique_ptr<Selector> restore_selector(const SelectorSnapshot& snapshot);

}  // namespace termwise
