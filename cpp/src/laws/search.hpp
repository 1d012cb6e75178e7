// The search for a law: a short expression that leaves nothing but noise.
#pragma once

#include "model/model.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// The most work of a search that is run again because outliers were set aside.
constexpr double kLawRetryWork = 4e8;

struct Law {
  Objective objective;
  std::vector<Form> forms;  // ever longer, and the best last; empty if nothing was found
  double error = 1;         // that the best leaves on the whole sample, under the objective
  bool has_intercept = true;
  // Whether it leaves only noise or rounding there, so that no further growth is needed.
  bool is_complete = false;
  // Whether it owes so little to chance that a search on most of the same rows may take it as found.
  bool is_settled = false;
  double work = kInfinity;  // that such a search needs otherwise
};

// Searches under those of the `objectives` that promise most. `effort` is 1 for the usual amount of work, and beyond a
// first quick look no more than `most_work` is done. The result does not depend on how many threads the monitor has.
// Where that look finds a rough fit that invites a long search, `is_needless` is asked first, with that fit.
using SecondOpinion = std::function<bool(const Law&)>;
Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, double effort, double most_work,
               const SecondOpinion& is_needless, Monitor& monitor);

// Whether what the model leaves is bell-shaped and without pattern, as the misfit of a wrong formula seldom is.
bool leaves_plain_noise(const Regression& regression, const Model& model);

// Whether the model's error is small, and what remains shows no pattern.
bool leaves_only_noise(const Regression& regression, const Model& model);

}  // namespace termwise
