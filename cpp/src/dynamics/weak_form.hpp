// The weak form: an equation multiplied by smooth bumps and integrated. That averages the noise out of both sides, and
// leaves a regression that is linear in the weights of the terms.
#pragma once

#include "dynamics/library.hpp"

namespace termwise::dynamics {

class WeakForm {
 public:
  WeakForm(const Record& record, const Library& library);

  // The Gram matrix of the integrated terms, and last of the state's integrated rate.
  Mat gram(int state) const;
  // How many independent observations the integrals are worth.
  double observations() const { return observations_; }

 private:
  const Record& record_;
  Mat terms_, rates_, weights_;  // a row for each bump
  double observations_ = 0;
};

}  // namespace termwise::dynamics
