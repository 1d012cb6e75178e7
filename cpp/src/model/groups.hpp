// The rows of a sample by the user's groups, or by stretches of time.
#pragma once

#include "model/sample.hpp"

namespace termwise {

class Groups {
 public:
  Groups() = default;
  // The row weights sum to 1. There are no groups unless the sample has three, and some row shares one with another.
  Groups(const SearchSample& sample, const Arr& row_weights);

  int size() const { return count(members_); }
  bool empty() const { return members_.empty(); }
  // Each group's positions in the sample.
  const std::vector<Indices>& members() const { return members_; }

  // The following take values that are centred and multiplied by the roots of the weights.

  // The part of their squares that lies between the groups.
  double between(const Arr& centred) const;
  // The largest share of a unit vector's squares that one group holds, beyond its share of the weight.
  double leverage(const Arr& unit) const;

 private:
  Arr totals(const Arr& values) const;

  std::vector<Indices> members_;
  Arr roots_, weights_;  // of the rows; of the groups
};

}  // namespace termwise
