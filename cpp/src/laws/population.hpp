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
    Fitted candidate;
    int stage;
  };

  // Errors below `exact_error` count as equal.
  explicit Population(double exact_error = kRoundingError) : exact_error_(exact_error) {}

  // Whether a formula of this structure is known that fits about as well.
  bool knows(std::uint64_t structure, double error) const;
  void admit(Fitted candidate);
  // Empty if every formula has been through all the stages.
  std::optional<Turn> next(int stages, double effective_rows);

  // The lowest scores with a fall in error credited with so many rows, best first.
  FittedFormulas best(double effective_rows, int most) const;
  double least_error() const { return least_error_; }
  // Of the cheapest exact formula; infinite if there is none.
  double exact_cost() const { return exact_cost_; }

 private:
  struct Member {
    Fitted candidate;
    int dominators = 0;  // how many members beat it in both cost and error
    int stage = 0;
  };

  double exact_error_;
  std::vector<Member> members_;
  std::unordered_map<std::uint64_t, double> error_by_structure_, cost_by_values_;
  double least_error_ = kInfinity, exact_cost_ = kInfinity;
  int turns_ = 0;
};

}  // namespace termwise::laws
