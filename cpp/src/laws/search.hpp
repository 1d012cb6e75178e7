// The search for a law: a short expression that leaves nothing but noise.
#pragma once

#include "model/model.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// The most work of a search that is run again because outliers were set aside.
constexpr double kLawRetryWork = 4e8;

struct Law {
  Objective objective;
  Form terms;        // empty if nothing was found
  double error = 1;  // that they leave on the whole sample, under the objective
  bool has_intercept = true;
  // Whether it leaves only noise or rounding there, so that no further growth is needed.
  bool is_complete = false;
  // Whether it owes so little to chance that a search on most of the same rows may take it as found.
  bool is_settled = false;
  double work = 0;  // that such a search needs otherwise
};

// Searches in the table's own units, under those of the `objectives` that promise most, and beyond a first quick look
// does no more than `most_work`. A rough fit is not returned, since it would depend on the units. The result does not
// depend on how many threads the monitor has.
// Where growth may do better than the look did, and the data invite a longer search, `is_needless` is asked first if
// given.
Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, double most_work,
               const std::function<bool()>& is_needless, Monitor& monitor);

// What a quick look finds in standard units, however rough.
Law sketch_law(const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor);

// Whether there are more columns than the search reads, or labels or dates.
bool has_unread_columns(const SearchSample& sample);

// Whether a grown model shows that the search would do no better. It may need labels or dates, which a law does not
// read; be exact, in a table that the search sees only in part; or explain most of the target and leave bell-shaped
// errors without pattern, as the misfit of a formula seldom is.
bool rules_out_law(const Regression& regression, const Model& model);

// Whether the model's error is small, and what remains shows no pattern.
bool leaves_only_noise(const Regression& regression, const Model& model);

}  // namespace termwise
