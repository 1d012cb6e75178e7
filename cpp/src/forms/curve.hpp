// A form as a function of its named constants.
#pragma once

#include "expression/evaluation.hpp"
#include "linalg/strips.hpp"

namespace termwise {

// One entry for each name.
using NameSet = std::vector<char>;

// The bounds of each constant.
struct ConstantBounds {
  Vec lowest, highest;

  static ConstantBounds unbounded(int size) {
    return {Vec::Constant(size, -kInfinity), Vec::Constant(size, kInfinity)};
  }
  bool is_fixed(int index) const { return lowest[index] == highest[index]; }
  bool holds(const Vec& values) const {
    return (values.array() >= lowest.array() && values.array() <= highest.array()).all();
  }
  double clamp(int index, double value) const { return std::clamp(value, lowest[index], highest[index]); }
};

// Constants are listed as termwise/form.hpp describes. A name that the form lacks has none.
class Curve {
 public:
  explicit Curve(Product form);
  Curve(const Curve&) = delete;

  int size() const { return count(name_of_); }
  int names() const { return count(names_); }
  int name_of(int index) const { return name_of_[index]; }
  int first_of(int name) const { return names_[name].first; }
  int width_of(int name) const { return names_[name].width; }
  // The column of codes by which the name varies, or -1.
  int levels_of(int name) const { return names_[name].by; }
  const Product& form() const { return form_; }

  void set(int index, double value);
  void set(const Vec& constants);
  Arr evaluate(const Columns& columns) const { return columns.evaluate(form_); }

  // As many of the candidates as can be found in which, together, the form is linear.
  NameSet linear_names(const NameSet& candidates) const;
  // Whether the form is zero wherever all of these linear names are.
  bool vanishes_with(const NameSet& linear) const;
  // The constants of these names, with those that vary by level first.
  Indices constants_of(const NameSet& names) const;
  // For each constant, the rows on which it acts: 1 there, and 0 between them. Empty for one that acts on all.
  std::vector<Strip> supports(const Columns& columns) const;
  // `scale` times the derivative by each of these constants.
  std::vector<Strip> jacobian(const Columns& columns, const std::vector<Strip>& supports, const Indices& constants,
                              const Arr& scale);

 private:
  struct Name {
    int first = 0, width = 0, by = -1;
    std::vector<Factor*> places;
  };

  Product form_;
  std::vector<Factor*> places_;  // in the order in which the evaluator differentiates
  std::vector<Name> names_;
  Indices name_of_;
};

// The form with one constant for all the levels of each name.
Product pooled(Product form);

}  // namespace termwise
