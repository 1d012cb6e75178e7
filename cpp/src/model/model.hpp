// The least-squares fit of some terms on a regression.
#pragma once

#include <optional>

#include "linalg/dots.hpp"
#include "model/term.hpp"

namespace termwise {

struct Model {
  int size() const { return count(terms); }
  bool is_exact() const { return rss < kPolicy.exact_error; }
  // An orthonormal basis of the terms' unit values.
  Mat basis() const;
  // Solves (Gram matrix) x = column, for each column in place.
  void solve(Mat& columns) const;

  Terms terms;
  Mat gram, factor;
  Vec weights;  // of the unit values
  Arr residual;
  double rss = 1;  // as a share of the target's variance
  double cost = 0;
};
using MaybeModel = std::optional<Model>;

// Empty if a term is null, or the terms are linearly dependent.
MaybeModel fit_model(const Regression& regression, Terms terms);
MaybeModel fit_products(const Regression& regression, const Form& products);

Form products_of(const Terms& terms);
Pointers units_of(const Terms& terms);
Pointers pointers_to(const Mat& columns);
Pointers pointers_to(const std::vector<Arr>& columns);

// evidence * log(error) + cost: lower is better.
double score_of(const Regression& regression, double error, double cost);
inline double score_of(const Regression& regression, const Model& model) {
  return score_of(regression, model.rss, model.cost);
}

// For each term, the chi-square that the model would lose without it.
Vec term_strengths(const Regression& regression, const Model& model);
// The model with a ridge penalty on its weights, for each unit of row weight.
Model shrunken(const Regression& regression, Model model, double shrinkage);

// The model's sum of terms on each row.
Arr predictor_of(const Regression& regression, const Model& model);
// The same model's terms on another regression over the same problem; a term that has no values there is left out.
Terms remade(const Regression& regression, const Terms& terms);

// Each row's residual when it, or its whole group, is left out of the fit of the weights.
Arr leave_one_out_residual(const Regression& regression, const Model& model);
// The sum of their squares; with groups, the error of independent rows that would be as likely.
double leave_one_out_error(const Regression& regression, const Model& model);

}  // namespace termwise
