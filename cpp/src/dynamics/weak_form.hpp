// The weak form: an equation multiplied by smooth bumps and integrated. That averages the noise out of both sides, and
// leaves a regression that is linear in the weights of the terms.
#pragma once

#include "dynamics/library.hpp"

namespace termwise::dynamics {

class WeakForm {
 public:
  WeakForm(const Record& record, const Library& library);

  // Both lists hold whole systems, polynomial and not.
  struct Proposals {
    std::vector<Model> favoured;      // those that the integrals support best
    std::vector<Model> short_models;  // the best in which every rate has 1, 2, 3 or 4 terms
    std::vector<Indices> relevant;    // for each state, the terms of its best equations of every length
  };
  Proposals propose() const;

  // The sinusoid in time that best explains what these terms leave of the state's rate.
  std::optional<Product> strongest_wave(int state, const Indices& terms) const;

 private:
  // The integrals of these terms, and last of the state's rate, with the rows weighted.
  Mat weighted_columns(int state, const Indices& terms) const;

  const Library& library_;
  const Record& record_;
  Mat terms_, rates_, weights_;  // a row for each bump
  Arr centres_;                  // the time of each
  int bumps_ = 0;                // rows beyond these are zero
  double observations_ = 0;      // how many independent ones the integrals are worth
};

}  // namespace termwise::dynamics
