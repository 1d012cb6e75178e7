// Which columns are worth a search's effort.
#pragma once

#include <functional>

#include "model/model.hpp"

namespace termwise {

// At most `most` eligible columns, by how much they may matter: those of the model, then by their relation to its
// residual.
Indices leading_columns(const Regression& regression, const Model& model, int most,
                        const std::function<bool(int)>& eligible);

}  // namespace termwise
