// One whole search on some rows, with every choice that looks at the target. A fit runs it on all rows for the
// equation, and in each fold for the score.
//
// Its phases come in order, and none calls back into an earlier one: the constructor surveys the rows and takes the
// quick searches' proposals, `search_laws` those of the long one, and `finish` turns the choice into drafts.
#pragma once

#include "fit/rivals.hpp"
#include "fit/selection.hpp"
#include "laws/search.hpp"
#include "model/draft.hpp"

namespace termwise {

// What a search may take from one on other rows. By default it takes nothing.
struct Hints {
  std::optional<Proposal> form;  // it is only fitted again, and nothing is searched
  double law_work = kInfinity;   // the most for the long search for a law; below 0, no law is sought at all
  bool leaves_out_gaps = false;  // whether the form is judged only where its columns are known
};

struct Discovery {
  const Draft& best() const { return drafts[chosen]; }

  std::vector<Draft> drafts;  // the best of each length, ascending
  int chosen = 0;
  Proposal form;  // of the chosen one
  Draft linear;
  Indices outliers;                // the problem's rows, ascending
  Interval ordinary = kWholeLine;  // the best draft's errors that are not gross; see `scaled_errors`

  // Only a final search sets these.
  double description_length = 0;
  bool is_exact = false;
  Belief belief;
};

class Search {
 public:
  // The problem and the monitor must outlive this object.
  Search(const Problem& problem, Indices rows, Hints hints, Monitor& monitor);

  // Gives the later phases another time limit.
  void watch(Monitor& monitor) { monitor_.emplace(&monitor); }
  // On this monitor's threads.
  void search_laws(Monitor& monitor);
  // Lets forms from other searches compete.
  void consider(const std::vector<Proposal>& proposals);
  // What a fold may take over without moving its score. Unless its rows are a random share of these, that is only that
  // the longest search for a law is in vain.
  Hints hints_for_folds(bool are_shuffled) const;
  // The same, for where no law has turned up.
  static Hints hints_without_law(const Problem& problem, bool are_shuffled);
  // A final search also rounds the constants of every length, and weighs the rivals.
  Discovery finish(bool is_final) const;

 private:
  const SearchSample& kept() const { return rest_ ? *rest_ : *all_; }
  std::unique_ptr<SearchSample> without_gaps() const;
  bool leave_out_gaps(const Laws& laws);
  void select();
  void review_outliers();

  const std::optional<Problem> started_;
  const Problem& problem_;
  Indices rows_;
  const int offered_;
  const Hints hints_;
  std::optional<Monitor> monitor_;  // it stays in place, since growth refers to it

  std::unique_ptr<SearchSample> all_, rest_;  // with the outliers, and without if there are any
  Indices strays_, outliers_;
  Interval ordinary_ = kWholeLine;
  std::vector<Proposal> laws_;
  double law_work_ = -1;  // after which the search for laws had found the best candidate; below 0 if it did not
  std::optional<Selection> selection_;
};

// The ascending `rows` that are not among the ascending `others`; those that are among either.
Indices rows_without(const Indices& rows, const Indices& others);
Indices united(const Indices& rows, const Indices& others);

}  // namespace termwise
