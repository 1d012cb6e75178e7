// A formula of a form's constants, such as a half-life.
#pragma once

#include "forms/curve.hpp"

namespace termwise {

class Quantity {
 public:
  // The formula reads no column, and its names are positions among `size` constants.
  Quantity(const Product& formula, int size) : formula_(formula), size_(size) {}

  bool reads(int index) const { return index < formula_.names() && formula_.width_of(index) > 0; }

  double value(const Vec& constants) {
    set(constants);
    return formula_.evaluate(one_row_)[0];
  }

  Vec gradient(const Vec& constants) {
    set(constants);
    const std::vector<Strip> slopes =
        formula_.jacobian(one_row_, formula_.supports(one_row_), iota(formula_.size()), Arr::Ones(1));
    Vec result = Vec::Zero(size_);
    for (int own = 0; own < formula_.size(); ++own) result[formula_.name_of(own)] = slopes[own].values[0];
    return result;
  }

 private:
  void set(const Vec& constants) {
    for (int own = 0; own < formula_.size(); ++own) formula_.set(own, constants[formula_.name_of(own)]);
  }

  Curve formula_;
  int size_;
  Columns one_row_{{}, 1};
};

}  // namespace termwise
