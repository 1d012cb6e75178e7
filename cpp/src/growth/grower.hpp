// The steps of growth on one regression: proposing terms, searching subsets of them, and tuning their constants.
#pragma once

#include "growth/archive.hpp"
#include "growth/moves.hpp"

namespace termwise {

class Grower {
 public:
  Grower(const Regression& regression, Scope scope, Monitor& monitor);

  const Model& best() const { return archive.best(); }
  // The length that the user asked for, or 0.
  int least_terms() const { return regression.problem.options.terms.value_or(0); }

  // Steps stop once this much more work is done.
  void allow(double work) { limit_ = regression.work.spent() + work; }
  bool is_spent() const { return regression.work.spent() > limit_ || monitor.out_of_time(); }

  // Puts the plain columns and the user's extra terms into the next search.
  void add_plain_candidates();
  // Searches subsets of those, with lookups, up to this length.
  void grow_linear(int longest);
  // Rounds of multiplying terms by the vocabulary's factors and searching subsets, until they stop paying.
  void run_rounds(Vocabulary vocabulary, int rounds, int most = std::numeric_limits<int>::max());
  // Tunes each changed model, and offers it to the archive.
  void run_trials(const std::vector<Trial>& trials);
  // Offers these terms beside the required ones, tuned and as they are.
  void try_form(const Form& form);
  void try_terms(const Terms& terms);
  // Offers the model with its constants tuned and simplified, and its lookups fitted again.
  void settle(const Model& model);
  // An exact form may have come with idle terms, and with no shorter forms beneath it.
  void shorten_exact();
  // The model with its constants tuned and rounded, and alike levels merged.
  Model polished(const Model& model) const;

  const Regression& regression;
  Monitor& monitor;
  Dictionary dictionary;
  Archive archive;
  bool multiplies = true;  // if not, the rounds propose only functions of one column

 private:
  void make_room(const Model& model);
  void expand(const Model& model, Vocabulary vocabulary, bool first, int keep);
  void propose_lookups(const Model& model, bool of_numbers, bool slopes);

  std::vector<Terms> plain_;  // for each column
  Terms extra_;
  Indices labelled_;  // the columns that can have a lookup
  double limit_ = 0;
  std::unordered_set<std::uint64_t> settled_;
};

}  // namespace termwise
