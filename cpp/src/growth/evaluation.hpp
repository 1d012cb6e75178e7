// Values and derivatives of products on some rows.
#pragma once

#include "growth/expression.hpp"

namespace termwise {

class Columns {
 public:
  // These rows of `values`, then the `extra` ones, and the first again up to a multiple of kLanes.
  Columns(const Matrix& values, const Indices& rows, const std::vector<std::vector<double>>& extra = {});

  Index length() const { return x_.rows(); }
  int size() const { return static_cast<int>(x_.cols()); }
  auto operator[](int column) const { return x_.col(column).array(); }
  const Mat& matrix() const { return x_; }

  // `tame`, if given, turns false when a pole or the edge of a domain lies near the values that an inner part takes,
  // or a hinge is idle.
  Arr evaluate(const Product& product, bool* tame = nullptr, const Factor* skip = nullptr) const;
  Arr evaluate(const Factor& factor, bool* tame = nullptr) const;
  Arr argument(const Factor& factor, bool* tame = nullptr) const;

  // Appends `scale` times the derivative by each free constant.
  void differentiate(const Product& product, const Arr& scale, std::vector<Arr>& out) const;
  // The derivative of the product by the argument of the factor at `position`.
  Arr sensitivity(const Product& product, int position) const;

  const Arr& logarithm(int column) const;

 private:
  Arr slope(const Factor& factor) const;

  Mat x_;
  mutable std::vector<Arr> logarithms_;
};

}  // namespace termwise
