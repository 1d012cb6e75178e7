// Starting values for the free constants of the user's terms.
#pragma once

#include "model/problem.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// The problem with those constants started from these rows alone; empty if it has no such constants.
std::optional<Problem> with_starts(const Problem& problem, const Indices& rows, Monitor& monitor);

}  // namespace termwise
