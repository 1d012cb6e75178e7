// Growth under one objective. Where that is not plain least squares, it is linearised again as the model improves.
#pragma once

#include "growth/stages.hpp"

namespace termwise {

class Track {
 public:
  // Grows the linear model.
  Track(const SearchSample& sample, const Objective& objective, Aim aim, Monitor& monitor);

  // Offers a form that was found elsewhere: as it is, and beside the linear model's terms of labels, if those are all
  // that it lacks of a law.
  void offer(const Form& form);
  // Holds the choice to so many terms besides the required ones, or frees it again.
  void hold_length(std::optional<int> terms) { held_length_ = terms; }
  // Whether the chosen model would gain by a term of one column that it does not read.
  bool lacks_a_column();
  // With this share of the usual work.
  void grow(Stage stage, double share = 1);

  const Regression& regression() const { return *regression_; }
  Grower& grower() const { return *grower_; }
  // The best model of plain columns and the user's terms.
  const Model& linear() const { return linear_; }
  // The model that the track would return now.
  const Model& chosen() const;
  // The given model, or the ridge fit of all the plain columns where the data are too few to choose among them.
  Model steadiest(const Model& sparse) const;

 private:
  void start(const Objective& objective, const Arr& predictor);
  void offer_beside_labels(const Form& form);
  // Starts again at this model's own predictions, with every model so far.
  void linearise_at(const Model& model);

  const SearchSample& sample_;
  const Aim aim_;
  Monitor& monitor_;
  WorkMeter work_;
  std::unique_ptr<Regression> regression_;
  std::unique_ptr<Grower> grower_;
  std::optional<int> held_length_;
  Model linear_;
  MaybeModel dense_;  // of all the plain columns, if they are few
};

}  // namespace termwise
