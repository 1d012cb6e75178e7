// The search for a law: a short expression that leaves nothing but noise.
#pragma once

#include "laws/view.hpp"
#include "model/model.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// The most work of a search that is run again because outliers were set aside.
constexpr double kLawRetryWork = 4e8;

struct Law {
  // Whether it leaves so little that its round constants may be meant.
  bool is_close() const { return is_complete || error < kPolicy.law_error; }

  Objective objective;
  Form terms;        // empty if nothing was found
  double error = 1;  // that they leave on the whole sample, under the objective
  bool has_intercept = true;
  // Whether it leaves only noise or rounding there, so that no further growth is needed.
  bool is_complete = false;
  // Whether it owes so little to chance that a search on most of the same rows may take it as found.
  bool is_settled = false;
  // What such a search needs otherwise.
  laws::Units units = laws::Units::own;
  double work = kInfinity;
};

// Searches under those of the `objectives` that promise most, and beyond a first quick look does no more than
// `most_work`. A search in the table's own units that comes to nothing close is followed by one in standard units, so
// that a rough result does not depend on them. Nor does any result depend on how many threads the monitor has.
// Where the quick look finds a rough fit that invites a longer search, `is_needless` is asked first, with that fit.
using SecondOpinion = std::function<bool(const Law&)>;
Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, laws::Units units,
               double most_work, const SecondOpinion& is_needless, Monitor& monitor);

// Whether what the model leaves is bell-shaped and without pattern, as the misfit of a wrong formula seldom is.
bool leaves_plain_noise(const Regression& regression, const Model& model);

// Whether the model's error is small, and what remains shows no pattern.
bool leaves_only_noise(const Regression& regression, const Model& model);

}  // namespace termwise
