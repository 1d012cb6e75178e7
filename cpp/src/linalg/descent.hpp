// The Levenberg-Marquardt loop, which tunes the constants of grown terms and of a user's form.
#pragma once

#include <algorithm>

namespace termwise {

// Damping is added to a curvature whose diagonal is scaled to at most 1.
struct DescentOptions {
  int steps = 0;
  int attempts = 5;  // at each step, with more damping each time
  double first_damping = 1e-3;
  double least_damping = 1e-12;
  double least_after_failure = 1e-3;
};

// Lowers the loss of a problem, which has these members:
//   double loss()                    at its current point
//   bool linearise()                 there; false if no step is needed
//   double negligible()              a gain that is not worth a step
//   double propose(double damping)   chooses a step, and returns the gain that it promises
//   bool accept()                    takes that step if it lowers the loss
template <class Problem>
void descend(Problem& problem, const DescentOptions& options) {
  constexpr double kEasing = 8, kStiffening = 10;
  constexpr double kLastGain = 4;  // after a step that gains less than this many negligible gains, the next is one
  double damping = options.first_damping;
  for (int step = 0; step < options.steps && problem.linearise(); ++step) {
    const double before = problem.loss(), negligible = problem.negligible();
    bool moved = false;
    for (int attempt = 0; attempt < options.attempts && !moved; ++attempt) {
      if (!(problem.propose(damping) > negligible)) return;
      moved = problem.accept();
      damping = moved ? std::max(damping / kEasing, options.least_damping)
                      : std::max(damping * kStiffening, options.least_after_failure);
    }
    if (!moved || before - problem.loss() < kLastGain * negligible) return;
  }
}

}  // namespace termwise
