// How much work a search for a law deserves, from how much description length may still be gained.
#pragma once

#include "model/criterion.hpp"

namespace termwise::laws {

// To find a shorter form that leaves the same noise.
constexpr double kNoisyWork = 4e8;

class Budget {
 public:
  explicit Budget(const SearchSample& sample);

  // Notes the error of a formula on a search's own rows. One that is too long to keep may still show that the data
  // are cleaner than the best model suggests.
  void note(double error) { least_error_ = std::min(least_error_, error); }

  // Whether the model's error is likely to be all noise.
  bool leaves_noise(const Candidate& best) const;
  // In all, beyond the quick search. One that `leads`, with a formula better than any other model, earns more.
  double allowance(const Candidate& best, bool leads = false) const;

 private:
  bool may_be_exact(const Candidate& best) const;
  // Whether the search has come much closer on its own rows.
  bool is_outdone(const Candidate& best) const;

  const SearchSample& sample_;
  double least_error_ = 1;
  mutable std::optional<bool> has_ties_;
};

}  // namespace termwise::laws
