// The search for a law: a short expression that leaves nothing but noise.
#pragma once

#include "model/model.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

struct Law {
  Objective objective;
  std::vector<Form> forms;  // ever longer, and the best last; empty if nothing was found
  double error = 1;         // that the best leaves on the whole sample, under the objective
  // Whether it leaves only noise or rounding there, so that no further growth is needed.
  bool is_complete = false;
  bool is_exact = false;
};

// Searches under those of the `objectives` that promise most. `effort` is 1 for the usual amount of work. The result
// does not depend on how many threads the monitor has.
Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, double effort, Monitor& monitor);

// Whether the model's error is small, and what remains shows no pattern.
bool leaves_only_noise(const Regression& regression, const Model& model);

}  // namespace termwise
