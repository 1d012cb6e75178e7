// A formula with the value of every part kept, and the derivative of the whole by each.
//
// Roots, logarithms and inverse sines are continued beyond their domains, so that tuning can cross an edge which the
// data touch.
#pragma once

#include "expression/constants.hpp"
#include "laws/formula.hpp"

namespace termwise::laws {

class Trace {
 public:
  // An addend.
  struct Part {
    Addend* addend;
    Indices sums;  // its factors that are not columns
    bool varies = false, has_free_powers = false;
    Arr fixed;     // the product of its columns with fixed powers; empty if it has none
    Arr monomial;  // of all its columns; likewise
    Arr value;     // without the coefficient
  };
  // The formula, or a factor with addends; in the order of `sums_in`.
  struct Sum {
    Factor* factor;
    std::vector<Part> parts;
    int end = 0;  // past the last of the sums inside it
    bool varies = false, strays = false;
    Arr argument, second, base, value;
    Arr by_value, by_argument;  // derivatives of the formula, times the square roots of the weights
  };
  // A free constant other than a weight or the intercept.
  struct Place : Constant {
    int sum, part;  // the part is -1 for a sum's own offset or power
  };

  // The formula must outlive this object and keep its shape.
  Trace(Workspace& space, Formula& formula);

  // Computes the values at the present constants, up to the parts of the outermost sum.
  void evaluate();
  // Computes the derivatives by the sums that hold free constants, or by all of them.
  void differentiate(bool everywhere);
  // The derivative by a constant, which is 0 on rows where it is not finite.
  Arr derivative(const Place& place) const;
  // The value of a part without one of its sums.
  Arr value_without(const Part& part, int sum) const;
  // Whether one sum is the other, or stands somewhere inside it.
  bool lies_in(int inner, int outer) const { return outer <= inner && inner < sums[outer].end; }
  // Whether an argument lies outside its function's domain on some row.
  bool strays() const;

  std::vector<Sum> sums;
  std::vector<Place> places;

 private:
  int add_sum(Factor& factor);
  void evaluate_part(Part& part);
  void evaluate_sum(Sum& sum);
  Arr derivative_of(Sum& sum);

  Workspace& space_;
  bool is_fresh_ = true;
};

}  // namespace termwise::laws
