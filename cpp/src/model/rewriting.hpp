// Other ways to write the same function, or almost the same.
#pragma once

#include "model/model.hpp"

namespace termwise {

// Divides the sum at `position` by a power of a column, which then stands outside it. Returns what `normalise` does.
double pull_out(Product& product, int position, const Factor& common);

// The model with two of its terms joined in one sum, weighted as they were. The masks then see one term.
MaybeModel joined(const Regression& regression, const Model& model, int first, int second);

// The model with a term that is just a bracketed sum split into its addends; empty if it has no such term.
MaybeModel opened(const Regression& regression, const Model& model);

// The model with a column's power moved into or out of a sum wherever that is shorter: x*(2 - 1/x) becomes 2*x - 1.
Model factored(const Regression& regression, Model model);

// The product with a parabola, or a kink, in place of a wave that turns less than twice and so may be imitating one.
Form plainer_versions(const Regression& regression, const Product& product);

}  // namespace termwise
