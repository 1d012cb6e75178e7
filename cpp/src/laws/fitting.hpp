// Fitting a formula's constants by variable projection: Levenberg-Marquardt steps on the inner ones, with the weights
// solved exactly at each step.
#pragma once

#include "laws/trace.hpp"
#include "linalg/basis.hpp"

namespace termwise::laws {

class Fitter {
 public:
  // Solves the weights. The formula, whose constants are changed in place, must outlive this object.
  Fitter(Workspace& space, Formula& formula);

  // The result is never worse.
  void tune(int steps);
  // What the formula costs beyond its text: by straying, by poles among the rows, by cancelling, and by the turns of
  // its waves.
  double surcharge() const;

  Trace trace;
  Arr residual;
  double error = kInfinity;  // infinite if the formula is undefined on a row

 private:
  class Descent;

  void solve();
  // How many times larger the terms are than the target.
  double cancelling() const;

  Workspace& space_;
  Formula& formula_;
  Basis basis_;  // of the given terms, the intercept and the terms
};

// The formula tuned, tidied and priced.
Fitted fitted(Workspace& space, Formula formula, int steps);

}  // namespace termwise::laws
