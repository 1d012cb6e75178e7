// Many short columns, stored a few at a time and row by row, so that all meet a few vectors in one pass.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

class InterleavedColumns {
 public:
  int size() const { return size_; }
  // All have one length, a multiple of kRowMultiple.
  void add(const Arr& values);
  Arr operator[](int index) const;
  // A column for each probe, holding its dot product with every column, and then some padding. The last so many probes
  // meet the columns' squares instead.
  Eigen::ArrayXXd dots(const std::vector<Arr>& probes, int squared) const;

  static constexpr int kRowMultiple = std::max(kLanes, 4);

 private:
  std::vector<Arr> panels_;
  int size_ = 0;
  Index length_ = 0;
};

}  // namespace termwise
