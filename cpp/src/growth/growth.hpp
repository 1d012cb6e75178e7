// The search for an approximation under one objective. Where that is not plain least squares, it is linearised again
// as the model improves.
#pragma once

#include "growth/grower.hpp"
#include "model/criterion.hpp"

namespace termwise {

// From the plainest terms to the richest.
enum class Stage {
  curves,    // functions of one column, which a greedy search for products would otherwise piece together
  waves,     // sines of a column, a sum or a product
  products,  // of the terms so far with further factors
  shapes,    // steps, peaks and lookups of numbers, alone and in products
};

class Growth {
 public:
  // Searches the linear models.
  Growth(const SearchSample& sample, const Objective& objective, Monitor& monitor);

  // Offers a form that was found elsewhere: as it is, and beside the linear model's terms of categories.
  void offer(const Form& form);
  // Linearises the objective at a fit of this form, if that is better than the best model so far.
  void approach(const Form& form);
  void grow(Stage stage);

  const RegressionPtr& regression() const { return regression_; }
  const Grower& grower() const { return *grower_; }
  // So many of the models so far, those that promise the shortest descriptions first.
  Candidates candidates(int most) const;
  // The best model of plain columns and the user's terms.
  Candidate linear() const;
  // Ridge fits of all the columns, for where the data are too few to choose among them. There are none if the columns
  // are too many to read.
  Candidates dense(bool with_logarithms) const;

 private:
  void start(const Objective& objective, const Arr& predictor);
  // Starts again at this model's own predictions, with every model so far.
  void linearise_at(const Model& model);
  std::vector<const Model*> most_promising(int most) const;
  void run(Stage stage, double work);

  const SearchSample& sample_;
  Monitor& monitor_;
  RegressionPtr regression_;
  std::unique_ptr<Grower> grower_;
  Model linear_, longest_linear_;
};

}  // namespace termwise
