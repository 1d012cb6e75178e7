// How a model's error depends on its constants, to second order, with the weights kept at their best.
#pragma once

#include "expression/constants.hpp"
#include "linalg/curvature.hpp"
#include "model/model.hpp"

namespace termwise {

class Linearisation {
 public:
  // Covers the free constants of every term, or of the one at `only`.
  Linearisation(const Regression& regression, const Model& model, int only = -1);
  Linearisation(const Linearisation&) = delete;

  // The model's derivative by each constant, centred as its terms are.
  static std::vector<Arr> jacobian_of(const Regression& regression, const Model& model);

  int size() const { return constants_.size(); }
  const Constant& constant(int index) const { return constants_[index]; }

  // The damped Gauss-Newton step from the model's constants, and the fall in rss that it promises.
  double step(double damping, Vec& to) const;
  // The model with these constants.
  MaybeModel model_at(const Vec& constants, bool normalise = false);

  // Holds a constant at a value from now on, moving the best values of the others to make up for it.
  void fix(int index, double value);
  bool is_fixed(int index) const { return contains(fixed_, index); }
  // The rise in rss for each squared unit by which a constant is forced from its best value.
  double stiffness(int index) { return curvature_.stiffness(index); }

  Vec values;

 private:
  struct Unsolved {};
  Linearisation(const Regression& regression, const Model& model, int only, Unsolved);
  std::vector<Arr> jacobian() const;

  const Regression& regression_;
  const Model& model_;
  Indices moving_;  // the terms covered
  std::vector<Product> products_;
  FreeConstants constants_;
  Curvature curvature_;
  Indices fixed_;
};

}  // namespace termwise
