// Cross-validation of a form.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/form.hpp"
#include "termwise/validation.hpp"

namespace termwise {

// As Engine::validate_form. The folds must be valid for the data.
FormScore validate_given_form(const Product& form, const Observations& data, const FormOptions& options,
                              const Folds& folds, Monitor& monitor);

}  // namespace termwise
