// Choosing among models. Each is judged by how it predicts each row when that is left out, and by its cost, which
// allows for the search that found it. No fold is needed, so the folds are free to score the whole choice.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

// What the model must gain to be worth its terms.
double choice_cost(const Regression& regression, const Model& model);

// Among the models of one regression, the least is the best.
double criterion(const Regression& regression, const Model& model);
// The archive's best by that, or the one of the length that the user asked for.
const Model& choose_model(const Grower& grower);

// Whether a model that keeps every column, and shrinks them all, should predict better than one that chose its terms.
bool is_steadier(const Regression& regression, const Model& dense, const Model& sparse);

// The ridge penalty for each unit of row weight: the user's, or one that suits the strength of the evidence.
double shrinkage_of(const Regression& regression, const Model& model);

Model without_weakest_term(const Regression& regression, const Model& model);

// Without the terms whose weights the data cannot tell from zero at all.
Model without_idle_terms(const Regression& regression, Model model);

}  // namespace termwise
