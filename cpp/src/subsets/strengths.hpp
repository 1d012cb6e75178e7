// The classic search's order of terms: by the size of their residual moment, and then by position.
#pragma once

#include "subsets/state.hpp"

namespace termwise {

class Strengths {
 public:
  // Measures every term once the member in `slot`, if any, is gone.
  void measure(const State<double>& state, int slot);
  // Each leaves terms out of every later shortlist.
  void exclude(int term) { strength_[term] = -1; }
  void exclude_masked(const State<double>& state, int pool_size);

  double operator[](int term) const { return strength_[term]; }
  bool stronger(int a, int b) const { return strength_[a] > strength_[b] || (strength_[a] == strength_[b] && a < b); }
  int count_stronger(int term) const;
  // The `keep` strongest terms, in no order.
  const Indices& shortlist(int keep);

 private:
  int count_above(double bar) const;

  Vec strength_;
  Indices shortlist_;
};

}  // namespace termwise
