// What the steps of growth share on one regression: the factors, the best models so far, and a budget of work.
#pragma once

#include "growth/archive.hpp"
#include "growth/moves.hpp"

namespace termwise {

// So many columns get every factor, and twice as many the plain ones.
constexpr int kRichColumns = 12;

class Grower {
 public:
  Grower(const Regression& regression, Monitor& monitor);

  const Model& best() const { return archive.best(); }
  // The length that the user asked for, or 0.
  int least_terms() const { return regression.problem.options.terms.value_or(0); }

  // Steps stop once this much more work is done.
  void allow(double work) { limit_ = regression.work.spent() + work; }
  void extend(double work) { limit_ += work; }
  bool is_spent() const { return regression.work.spent() > limit_ || monitor.out_of_time(); }

  // Puts the plain columns and the user's extra terms into the archive's next search.
  void add_plain_candidates();
  // Where many plain columns matter to this model, lets the archive keep other terms beside them.
  void make_room(const Model& model);
  // Tunes each changed model, and offers it to the archive.
  void run_trials(const std::vector<Trial>& trials);
  // Offers these terms beside the required ones, tuned and as they are.
  void try_form(const Form& form);
  // Offers the model with its constants tuned and simplified, and its lookups fitted again.
  void settle(const Model& model);
  // An exact form may have come with idle terms, and with no shorter forms beneath it.
  void shorten_exact();

  const Regression& regression;
  Monitor& monitor;
  Dictionary dictionary;
  Archive archive;
  std::vector<Terms> plain;  // for each column
  Terms logarithms;          // for each column; null unless it is skewed
  Terms extra;               // the user's

 private:
  double limit_ = 0;
  std::unordered_set<std::uint64_t> settled_;
};

}  // namespace termwise
