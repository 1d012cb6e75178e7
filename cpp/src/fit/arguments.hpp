// Checks of what a caller gives to a fit. Each names what is wrong.
#pragma once

#include "fit/leaves.hpp"
#include "termwise/validation.hpp"

namespace termwise {

void require_valid(const Observations& data);
void require_valid(const Equation& equation, const Table& table);
void require_valid(const FitOptions& options, const Observations& data);
void require_valid(const Folds& folds, const Observations& data);
// The target's range must suit the loss and the transform, after it is multiplied by `sign`.
void require_suitable(const Survey& survey, std::optional<Loss> loss, std::optional<Transform> transform, int sign);

}  // namespace termwise
