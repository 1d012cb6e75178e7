// The evaluator: values and derivatives of expressions on some rows.
#pragma once

#include "expression/tree.hpp"

namespace termwise {

// A view of columns of equal length. A value is NaN or infinite on a row where any part of its expression is,
// unless a product has a limit there (limits.hpp).
class Columns {
 public:
  // The pointers of columns that no expression reads may be null.
  Columns(std::vector<const double*> columns, Index length) : columns_(std::move(columns)), length_(length) {}
  explicit Columns(const Mat& matrix);

  Index length() const { return length_; }
  int size() const { return count(columns_); }
  Eigen::Map<const Arr> operator[](int column) const { return {columns_[column], length_}; }

  // Without the factor `skip`, if that is given.
  Arr evaluate(const Product& product, const Factor* skip = nullptr) const;
  Arr evaluate(const Factor& factor) const;
  Arr argument(const Factor& factor) const;

  // Appends `scale` times the derivative by each free place, in the order of `FreeConstants`.
  void differentiate(const Product& product, const Arr& scale, std::vector<Arr>& out) const;
  // The derivative of the product by the argument of the factor at `position`.
  Arr sensitivity(const Product& product, int position) const;

  // Memoised, so one thread at a time may use an object.
  const Arr& logarithm(int column) const;

 private:
  Arguments arguments(const Factor& factor) const;
  Arr base(const Factor& factor) const;
  Arr without_limits(const Product& product, const Factor* skip) const;

  std::vector<const double*> columns_;
  Index length_;
  mutable std::vector<Arr> logarithms_;
};

Arr raised(Arr base, double power);

}  // namespace termwise
