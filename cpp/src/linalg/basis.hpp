// An orthonormal basis that grows a column at a time, by modified Gram-Schmidt.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

class Basis {
 public:
  int size() const { return count(vectors_); }
  const Arr& operator[](int index) const { return vectors_[index]; }
  void clear();

  // False, with nothing changed, if the column is not finite or depends on the earlier ones.
  bool add(Arr column);
  // Takes from the values their part in the span, and returns its coordinates.
  Vec remove_from(Arr& values) const;
  // The weights of the added columns that have these coordinates.
  Vec weights_for(Vec coordinates) const;
  // The added columns' coordinates, which form an upper triangle.
  Mat triangle() const;

 private:
  std::vector<Arr> vectors_;
  std::vector<double> triangle_;  // column after column, each down to the diagonal
};

}  // namespace termwise
