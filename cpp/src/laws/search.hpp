// The search for a law: a short expression that leaves nothing but noise. It only proposes.
#pragma once

#include "model/criterion.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

struct Laws {
  std::vector<Proposal> proposals;  // the most promising first
  double error = 1;                 // that the first leaves
  double work = 0;                  // that a search on most of the same rows needs to find it
};

// A search of a few milliseconds in the table's own units, under those of the `objectives` that promise most. It
// proposes no rough fit, since that would depend on the units.
Laws quick_laws(const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor);

// The same in standard units, however rough the fit.
Laws rough_laws(const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor);

// A search for as long as the best model so far leaves a shorter description to hope for, and at most `most_work`. That
// model may be of a few more rows. The result does not depend on how many threads the monitor has.
Laws search_laws(const SearchSample& sample, const std::vector<Objective>& objectives, const Candidate& incumbent,
                 double most_work, Monitor& monitor);

// Whether there are more columns than the search reads, or categories or dates.
bool has_unread_columns(const SearchSample& sample);

}  // namespace termwise
