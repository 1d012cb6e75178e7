// The rows of a sample by the user's groups, or by stretches of time.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

class SearchSample;

class Groups {
 public:
  Groups() = default;
  // There are no groups unless the sample has two, and some row shares one with another.
  explicit Groups(const SearchSample& sample);

  int size() const { return count(members); }
  bool empty() const { return members.empty(); }
  // With one of two groups left out, nothing is known of how groups differ.
  bool can_leave_one_out() const { return size() > 2; }

  // The sum of values on the sample's rows over each group.
  Arr totals(const Arr& values) const;
  // The share of the variance of values on the sample's rows that lies between the groups, beyond chance.
  double between_share(const Arr& values) const;
  // The largest share of a unit vector's squares that one group holds, beyond its share of these row weights.
  double leverage(const Arr& unit, const Arr& weights) const;

  std::vector<Indices> members;    // each group's positions in the sample
  double group_level_columns = 0;  // the sum of the columns' shares between groups
  // How many rows amount to one independent observation of what differs between groups: Kish's design effect.
  double design_effect = 1;

 private:
  Arr within(const Arr& values) const;
  double intraclass_correlation(const SearchSample& sample, const Indices& columns) const;

  Arr weights_, group_weights_;
  Indices group_of_;
};

}  // namespace termwise
