// The free constants of some expressions, as one list of numbers.
#pragma once

#include "expression/tree.hpp"

namespace termwise {

// A place in a tree that holds a free constant.
struct Constant {
  enum Kind { power, offset, coefficient };
  Kind kind;
  double* value;
  bool* free;
  Factor* owner;
};

// Points into the products, which must outlive it and keep their shape. Places that share a name are one constant.
class FreeConstants {
 public:
  void add(Product& product);

  int size() const { return count(firsts_); }
  // The first place that holds the constant.
  const Constant& operator[](int index) const { return places_[firsts_[index]]; }
  Vec values() const;
  void set(const Vec& values);
  // From a derivative for each place, as `Columns::differentiate` gives them, one for each constant.
  std::vector<Arr> merged(std::vector<Arr> slopes) const;

 private:
  void add(const Constant& place);

  std::vector<Constant> places_;
  Indices constant_of_, firsts_;
};

}  // namespace termwise
