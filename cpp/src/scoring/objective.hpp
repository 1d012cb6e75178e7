// A loss together with the scale on which an equation is linear.
#pragma once

#include "scoring/loss.hpp"

namespace termwise {

// The target on some rows. The weights need not sum to 1, and the exposure is 1 where there is none.
struct Targets {
  Arr values, weights, exposure;

  // The best constant prediction for each row.
  Arr usual() const { return exposure * ((values * weights).sum() / (exposure * weights).sum()); }
};

// A weighted least-squares problem for the predictor, which is the sum of an equation's terms.
struct WorkingProblem {
  Arr response, weights;
};

struct Objective {
  Loss loss = Loss::squared;
  Transform transform = Transform::identity;
  double scale = 1;  // see LossFunction

  const LossFunction& function() const { return loss_function(loss); }
  // Whether the working problem is the same at every predictor.
  bool is_linear() const {
    return (loss == Loss::squared && transform == Transform::identity) ||
           (loss == Loss::relative && transform == Transform::log);
  }

  // Whether the target itself is near enough to the answer for the working problem there to serve every model.
  bool is_linear_enough() const {
    return is_linear() || loss == Loss::relative || (loss == Loss::squared && transform != Transform::log);
  }

  Arr mean(const Targets& targets, const Arr& predictor) const;
  Arr deviance(const Targets& targets, const Arr& mean) const {
    return function().deviance(targets.values, mean, scale);
  }
  // A predictor from which to begin, whatever the terms.
  Arr start(const Targets& targets) const;
  // The problem whose solution is the Gauss-Newton step from this predictor.
  WorkingProblem linearise(const Targets& targets, const Arr& predictor) const;
};

// The objective with the scale that suits these targets and, for the robust loss, these predictions if there are any.
Objective make_objective(Loss loss, Transform transform, const Targets& targets, const Arr& mean = {});

// The power of y that a transform fits, with 0 for the logarithm and the log odds.
int exponent_of(Transform transform);
Arr transformed(Transform transform, const Arr& mean);
Arr untransformed(Transform transform, const Arr& predictor);

// The value below which this share of the weight lies.
double weighted_quantile(const Arr& values, const Arr& weights, double share);
inline double weighted_median(const Arr& values, const Arr& weights) { return weighted_quantile(values, weights, 0.5); }

}  // namespace termwise
