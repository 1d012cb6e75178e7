// The dot products of two sets of columns: the kernel behind every Gram entry.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

using Pointers = std::vector<const double*>;

// Sets out[j][i] to many[i] . few[j] over `length` elements, a multiple of kLanes. An entry's bits depend on its two
// columns alone, never on what else was computed with it.
void dots(const Pointers& many, const Pointers& few, Index length, double* const* out);

Mat dots(const Pointers& many, const Pointers& few, Index length);

// The same for a set with itself, at about half the work.
Mat gram_of(const Pointers& columns, Index length);

}  // namespace termwise
