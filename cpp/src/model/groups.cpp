#include "model/groups.hpp"

#include <map>

namespace termwise {

Groups::Groups(const SearchSample& sample, const Arr& row_weights) {
  constexpr int kFewestGroups = 3;  // with one of two left out, nothing is known of how groups differ
  if (sample.problem.groups.empty()) return;
  std::map<int, Indices> by_id;
  for (int i = 0; i < sample.size(); ++i) {
    if (row_weights[i] > 0) by_id[sample.problem.groups[sample.rows[i]]].push_back(i);
  }
  if (count(by_id) < kFewestGroups || count(by_id) == sample.size()) return;
  for (auto& [id, rows] : by_id) members_.push_back(std::move(rows));
  roots_ = row_weights.sqrt();
  weights_ = totals(row_weights);
}

Arr Groups::totals(const Arr& values) const {
  Arr sums = Arr::Zero(size());
  for (int g = 0; g < size(); ++g) {
    for (int row : members_[g]) sums[g] += values[row];
  }
  return sums;
}

double Groups::between(const Arr& centred) const { return (totals(centred * roots_).square() / weights_).sum(); }

double Groups::leverage(const Arr& unit) const {
  return std::clamp(((totals(unit.square()) - weights_) / (1 - weights_)).maxCoeff(), 0.0, 1.0);
}

}  // namespace termwise
