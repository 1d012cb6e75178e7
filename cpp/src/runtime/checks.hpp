// Checks of arguments. Each names what is wrong.
#pragma once

#include <string>

#include "termwise/validation.hpp"

namespace termwise {

void require(bool condition, const char* message);
void require_at_least(int value, int least, const char* name);
void require_length(std::size_t length, std::ptrdiff_t expected, const char* name, const char* unit);
// Every index lies in [0, size) and none repeats.
void require_indices(const std::vector<int>& indices, std::ptrdiff_t size, const char* name);
void require_penalty(double penalty);
[[noreturn]] void reject_column(std::ptrdiff_t column);

// Everything but the finiteness of `data.values`, which is noticed when they are read.
void require_valid(const Data& data);
void require_valid(const SelectorOptions& options);
void require_valid(const SearchOptions& options, std::ptrdiff_t columns);
void require_valid(const Folds& folds, const Data& data);

}  // namespace termwise
