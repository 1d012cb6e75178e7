// The choice among the episodes' formulas, on many more rows than they saw, and of the loss that suits the noise.
#pragma once

#include <memory>

#include "laws/formula.hpp"
#include "laws/noise.hpp"
#include "model/model.hpp"

namespace termwise::laws {

struct Verdict {
  Candidate candidate;
  Form terms;
  Objective objective;
  double error;  // on the whole sample
  double score;  // below 0 by as much as it is more than chance, in chi-square
  Remainder remainder;
  bool is_slight = false;  // whether it or a longer formula leaves only a slight error

  bool is_exact() const { return error < kPolicy.exact_error; }
};

// Whether the first so many terms may stand together, and their weights are of the right signs and do not cancel.
bool obeys_masks(const Model& model, int terms);

class Jury {
 public:
  // The objectives differ in their loss alone. The subject must outlive this object.
  Jury(const Subject& subject, const std::vector<Objective>& objectives, int most_rows);

  // Fits the candidates again and reconsiders. The first is the one by which the loss is chosen.
  void hear(const Candidates& candidates);

  // Empty until a formula is heard that the settings allow and that explains more than chance would.
  const std::optional<Verdict>& verdict() const { return verdict_; }
  // Of the sample's rows, under the chosen loss.
  const Arr& weights() const { return courts_[court_]->regression.weights; }
  // The formulas heard that were the best at some evidence.
  std::vector<Formula> favourites() const;
  double work() const { return work_.spent(); }

 private:
  struct Court {
    Court(const Subject& subject, const Objective& objective, int rows, WorkMeter& work);

    Regression regression;
    View view;
    double log_unit;  // what turns the logarithm of an error into a likelihood that courts can compare
  };
  struct Entry {
    Candidate candidate;
    Form terms;
    double error, risk;
  };

  void choose_court(const Formula& formula);
  void enter(Formula formula);
  void record(const Candidate& candidate);
  double score_of(const Entry& entry, double evidence) const;
  const Entry* leader(double evidence) const;
  const Entry* plainest() const;
  Verdict verdict_on(const Entry& entry);
  // Gives the verdict to a formula that scores nearly as well as this one, and leaves no pattern.
  void follow_curve(const Entry& misfit);

  const Subject& subject_;
  WorkMeter work_;
  std::vector<std::unique_ptr<Court>> courts_;
  int court_ = 0;
  double evidence_;
  std::vector<Entry> entries_;
  std::vector<std::pair<std::uint64_t, double>> heard_;  // structures and their errors
  std::optional<Verdict> verdict_;
};

}  // namespace termwise::laws
