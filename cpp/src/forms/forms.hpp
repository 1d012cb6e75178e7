// What the rest of the core asks of a form with named constants.
#pragma once

#include "expression/evaluation.hpp"
#include "runtime/monitor.hpp"
#include "scoring/objective.hpp"
#include "termwise/form.hpp"

namespace termwise {

FormFit fit_given_form(const Product& form, const Observations& data, const FormOptions& options, Monitor& monitor);

// As Engine::profile_form.
std::vector<FormInterval> profile_given_form(const Product& form, const Observations& data, const FormOptions& options,
                                             const std::vector<FormQuantity>& quantities, Monitor& monitor);

// As Engine::form_jacobian and Engine::form_spread.
std::vector<double> form_jacobian(const Product& form, const std::vector<double>& constants, const Table& table);
std::vector<double> form_spread(const Product& form, const FormFit& fit, const Table& table);

// Gives the named constants of `terms` the values at which they, an intercept and the terms `beside` them, each with a
// weight of its own, best explain the response. The names in `started` are searched from their present values, and
// the others from nothing. Returns false, and leaves the terms alone, if no values were found that define them on
// every row of positive weight. The terms beside must be defined there.
bool find_starts(Form& terms, const Form& beside, const Columns& columns, const WorkingProblem& problem,
                 const Indices& started, bool intercept, Monitor& monitor);

}  // namespace termwise
