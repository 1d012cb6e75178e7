// The formulas found so far, and the order in which they are searched from.
#pragma once

#include <functional>
#include <unordered_map>

#include "laws/formula.hpp"

namespace termwise::laws {

class Population {
 public:
  // A formula, and how many times it was searched from before.
  struct Turn {
    Candidate candidate;
    int stage;
  };

  // Whether a formula of this structure is known that fits about as well.
  bool knows(std::uint64_t structure, double error) const;
  void admit(Candidate candidate);
  // Empty if every formula has been through all the stages.
  std::optional<Turn> next(int stages, double evidence);

  // The lowest scores at this evidence, best first.
  Candidates best(double evidence, int most) const;
  // The lowest faint scores.
  Candidates plainest(int most) const;
  double least_error() const { return least_error_; }
  // Of the cheapest exact formula; infinite if there is none.
  double exact_cost() const { return exact_cost_; }

 private:
  struct Member {
    Candidate candidate;
    int betters = 0;  // how many members beat it in both cost and error
    int stage = 0;
  };

  Candidates lowest(const std::function<double(const Candidate&)>& score, int most) const;

  std::vector<Member> members_;
  std::unordered_map<std::uint64_t, double> error_by_structure_, cost_by_values_;
  double least_error_ = kInfinity, exact_cost_ = kInfinity;
  int turns_ = 0;
};

}  // namespace termwise::laws
