// The best formulas of a search, fitted on many more rows than it saw, under the loss that suits the noise.
#pragma once

#include <memory>

#include "laws/formula.hpp"
#include "model/criterion.hpp"

namespace termwise::laws {

class Shortlist {
 public:
  struct Entry {
    Fitted fitted;
    Candidate candidate;
  };

  // The objectives differ in their loss alone. The subject must outlive this object.
  Shortlist(const Subject& subject, const std::vector<Objective>& objectives, int most_rows);

  // Fits the formulas again, and keeps those that the settings allow and that explain more than chance would. The first
  // is the one by which the loss is chosen.
  void add(const std::vector<Formula>& formulas, Candidate::Kind kind = Candidate::searched);

  // So many of the entries, those of least description length first.
  std::vector<const Entry*> best(int most) const;
  // Of the sample's rows, under the chosen loss.
  const Arr& weights() const { return weightings_[chosen_]->with_intercept->weights; }
  // The formulas that are the best at some price of length.
  std::vector<Formula> favourites() const;
  double work() const { return work_.spent(); }

 private:
  struct Weighting {
    Weighting(const Subject& subject, const Objective& objective, int rows);

    RegressionPtr with_intercept, without_intercept;
    View view;
    double log_unit;  // what turns the logarithm of an error into a likelihood that can be compared across losses
  };

  void choose_loss(const Formula& formula);
  void enter(Formula formula, Candidate::Kind kind);
  void record(const Fitted& fitted, Candidate::Kind kind);

  const Subject& subject_;
  WorkMeter work_;
  std::vector<std::unique_ptr<Weighting>> weightings_;
  int chosen_ = 0;
  double effective_rows_;
  std::vector<Entry> entries_;
  std::vector<std::uint64_t> seen_;
};

}  // namespace termwise::laws
