// One whole search on some rows, with every choice that looks at the target. A fit runs it on all rows for the
// equation, and in each fold for the score.
#pragma once

#include "fit/draft.hpp"
#include "laws/search.hpp"

namespace termwise {

struct Discovery {
  const Draft& best() const { return drafts[chosen]; }

  std::vector<Draft> drafts;  // the best of each length, ascending
  int chosen = 0;
  Draft linear;
  bool is_law = false, is_exact = false;
  bool rules_out_law = false;      // whether a final search shows that no law would do better
  Indices outliers;                // the problem's rows, ascending
  Interval ordinary = kWholeLine;  // the best draft's errors that are not gross; see `scaled_errors`
};

// The law of these rows, with their strays set aside. `is_needless` is as for `search_law`.
Law first_law(const Problem& problem, const Indices& rows, const std::function<bool()>& is_needless, Monitor& monitor);

// `law` is that of all the rows, if they have one. It stands in for the search for one if it is settled, and in the
// final search, which also rounds the constants of every length and not just the chosen.
Discovery discover(const Problem& problem, const Indices& rows, const Law& law, bool is_final, Monitor& monitor);

// The ascending `rows` that are not among the ascending `others`.
Indices rows_without(const Indices& rows, const Indices& others);

}  // namespace termwise
