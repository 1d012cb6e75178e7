// The losses, behind one interface. Each can be written as weighted least squares near a prediction, which is all that
// growth, the subset search and the tuner need to know of it.
#pragma once

#include "runtime/numeric.hpp"
#include "termwise/equation.hpp"

namespace termwise {

// Throughout, y is the target and `mean` its prediction. `scale` is in the target's units: for the relative loss the
// size below which errors stop shrinking, and for the robust one the size of an ordinary error.
class LossFunction {
 public:
  // Each row's loss: 0 at y, and near there the squared error over the variance.
  virtual Arr deviance(const Arr& y, const Arr& mean, double scale) const = 0;
  // The variance of y, up to a factor. With `error`, the deviance's derivative by the mean is -2 * error / variance.
  virtual Arr variance(const Arr& y, const Arr& mean, double scale) const = 0;
  virtual Arr error(const Arr& y, const Arr& mean, double /*scale*/) const { return y - mean; }
  // A prediction from which to begin, given the usual value of y.
  virtual Arr start(const Arr& y, const Arr& /*usual*/) const { return y; }
  // Whether the outcome is random by its nature, so that no equation can leave only small errors.
  virtual bool is_of_chance() const { return false; }

 protected:
  ~LossFunction() = default;
};

const LossFunction& loss_function(Loss loss);

}  // namespace termwise
