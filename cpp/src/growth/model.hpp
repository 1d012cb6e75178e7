// The least-squares fit of some terms on a frame.
#pragma once

#include <optional>

#include "growth/term.hpp"
#include "linalg/dots.hpp"

namespace termwise {

// An error below this share of the target's variance counts as none.
constexpr double kExact = 1e-15;

struct Model {
  int size() const { return count(terms); }
  bool is_exact() const { return rss < kExact; }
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
MaybeModel fit_model(const Frame& frame, Terms terms);
MaybeModel fit_products(const Frame& frame, const std::vector<Product>& products);

std::vector<Product> products_of(const Terms& terms);
Pointers units_of(const Terms& terms);
Pointers pointers_to(const Mat& columns);
Pointers pointers_to(const std::vector<Arr>& columns);

// evidence * log(error) + cost: lower is better.
double score_of(const Frame& frame, double error, double cost);
inline double score_of(const Frame& frame, const Model& model) { return score_of(frame, model.rss, model.cost); }

// The mean squared error when each row in turn is left out of the fit of the weights.
double leave_one_out_error(const Frame& frame, const Model& model);

}  // namespace termwise
