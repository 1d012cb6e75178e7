// How a model's error depends on its constants, to second order, with the weights kept at their best.
#pragma once

#include "expression/constants.hpp"
#include "model/model.hpp"

namespace termwise {

class Linearisation {
 public:
  // Covers the free constants of every term, or of the one at `only`.
  Linearisation(const Regression& regression, const Model& model, int only = -1);
  Linearisation(const Linearisation&) = delete;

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
  double stiffness(int index);

  Vec values;

 private:
  void invert();

  const Regression& regression_;
  const Model& model_;
  Indices moving_;  // the terms covered
  std::vector<Product> products_;
  FreeConstants constants_;
  Vec units_;  // the curvature is kept for constants scaled by these
  Mat curvature_;
  Vec descent_;
  Mat inverse_;
  Indices fixed_;
};

}  // namespace termwise
