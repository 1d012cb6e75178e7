// The least-squares fit of some terms on a regression.
#pragma once

#include <optional>

#include "linalg/dots.hpp"
#include "model/term.hpp"

namespace termwise {

struct Model {
  int size() const { return count(terms); }
  bool is_exact() const { return rss < kExactError; }
  // Those inside the terms.
  int constants() const;
  // An orthonormal basis of the terms' unit values.
  Mat basis() const;
  // Solves (Gram matrix) x = column, for each column in place.
  void solve(Mat& columns) const;

  Terms terms;
  Mat gram, factor;
  Vec weights;  // of the unit values
  Arr residual;
  double rss = 1;        // as a share of the target's variance
  double shrinkage = 0;  // the ridge penalty in `factor`
};
using MaybeModel = std::optional<Model>;

// Empty if a term is null, or the terms are linearly dependent.
MaybeModel fit_model(const Regression& regression, Terms terms);
MaybeModel fit_products(const Regression& regression, const Form& products);

Form products_of(const Terms& terms);
Pointers units_of(const Terms& terms);
Pointers pointers_to(const Mat& columns);
Pointers pointers_to(const std::vector<Arr>& columns);

// The share of its terms' risk that a model must pay. A small error vouches for the form, and so lifts the doubt.
double doubt_of(double error);
// How many times its cost a symbol must gain, so that each explains a share of the variance that is worth reading.
double readability_of(const Regression& regression, double error);

// What guides growth, more cheaply than the criterion could: rows * log(error) + cost, with the cost counted
// `parsimony` times. Lower is better.
double guide_cost(const Regression& regression, const Term& term, double error);
double score_of(const Regression& regression, const Model& model, double error, double parsimony = 1);
inline double score_of(const Regression& regression, const Model& model) {
  return score_of(regression, model, model.rss);
}

// For each term, the chi-square that the model would lose without it.
Vec term_strengths(const Regression& regression, const Model& model);
// The model with a ridge penalty on its weights, for each unit of row weight.
Model shrunken(const Regression& regression, Model model, double shrinkage);

// The model without one term; the weakest that the user does not require.
Model without_term(const Regression& regression, const Model& model, int term);
int weakest_term(const Regression& regression, const Model& model);

// The sum of terms on each row, given what it leaves.
Arr predictor_of(const Regression& regression, const Arr& residual);
// The same model's terms on another regression over the same problem; a term that has no values there is left out.
Terms remade(const Regression& regression, const Terms& terms);
// The user's required terms, with their constants as they start. One that is constant here, or that depends on the
// others, is left out.
Terms required_terms(const Regression& regression);

}  // namespace termwise
