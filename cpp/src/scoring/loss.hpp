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

  // Whether the size of an error depends on the prediction.
  virtual bool has_varying_scale() const { return is_of_chance() || fits_median(); }
  // Whether the scale is that of the errors which a fit leaves, and so must be fitted with it.
  virtual bool scale_follows_errors() const { return false; }
  // Whether the best prediction is the median, which must then be scaled to the mean.
  virtual bool fits_median() const { return false; }
  // Whether terms can separate the outcomes, so that only a penalty keeps their weights finite.
  virtual bool may_separate() const { return false; }
  // The variance at y itself, with which the deviance gives a likelihood: Nelder and Pregibon's extended
  // quasi-likelihood.
  virtual Arr likelihood_variance(const Arr& y, double scale) const { return variance(y, y, scale); }
  // How many times as large the errors are as chance makes them, given the mean square of Pearson's residuals.
  virtual double dispersion(double pearson) const { return pearson; }

 protected:
  ~LossFunction() = default;
};

const LossFunction& loss_function(Loss loss);

}  // namespace termwise
