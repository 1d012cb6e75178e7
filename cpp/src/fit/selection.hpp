// Model selection on one sample: the searches propose, and the criterion chooses.
#pragma once

#include "growth/growth.hpp"

namespace termwise {

class Selection {
 public:
  // Starts with the linear models.
  Selection(const SearchSample& sample, Monitor& monitor);

  // Fits a form, and makes it a candidate if the settings allow it.
  void add(const Proposal& proposal);
  // Grows approximations under each objective that may suit the target, with these forms to start from.
  void grow(const std::vector<Proposal>& seeds);
  // Grows further from the best candidate, which may lack what only growth can write.
  void extend();
  // Adds simpler versions of the best candidate, and rounds its constants.
  void refine();

  const Candidate& best() const;
  const Candidates& candidates() const { return candidates_; }
  // The best model of plain columns, under the plainest objective.
  const Candidate& linear() const { return *linear_; }
  // A model of each length up to a little beyond the best one's, ascending, on the best one's regression. With
  // `rounds`, their constants are rounded.
  std::vector<Model> lengths(bool rounds) const;

 private:
  Growth& growth_for(const Objective& objective);
  RegressionPtr regression_for(const Proposal& proposal);
  void admit(const RegressionPtr& regression, const MaybeModel& model, Candidate::Kind kind = Candidate::searched);
  void collect(const Growth& growth);

  const SearchSample& sample_;
  Monitor& monitor_;
  std::vector<std::unique_ptr<Growth>> growths_;
  std::vector<RegressionPtr> regressions_;  // that only proposals use
  Candidates candidates_;
  std::optional<Candidate> linear_;
};

// The model with its constants tuned and rounded, and alike levels merged.
Model polished(const Regression& regression, const Model& model);

}  // namespace termwise
