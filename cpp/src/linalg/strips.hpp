// Least squares by modified Gram-Schmidt, on columns that may be zero outside a run of rows. A constant for each level
// of a sorted column then costs about as much as one constant.
#pragma once

#include "runtime/numeric.hpp"

namespace termwise {

// A column that is zero but for `values`, which begin at row `first`.
struct Strip {
  Arr values;
  Index first = 0;

  Index end() const { return first + values.size(); }
  double dot(const Strip& other) const;
  // Safe from overflow and underflow.
  double norm() const;
  // For a derivative, which may be undefined where its function is not, as at the foot of a root.
  void zero_undefined();
  void subtract(double times, const Strip& other);
};

// An orthonormal basis Q of some columns A, with A = Q R. Add narrow columns first, so that they stay narrow.
class StripBasis {
 public:
  explicit StripBasis(int most_columns = 0) : triangle_(most_columns, most_columns) {}

  void add(Strip column);
  // Takes the part that the columns explain out of `target`, and returns that part's coordinates in Q.
  Vec reduce(Strip& target) const;
  // The weights of the columns for such coordinates; 0 for a column that depends on earlier ones.
  Vec weights(const Vec& coordinates) const;
  // Whether each column is a combination of others, to rounding.
  std::vector<bool> redundant() const;

  int rank() const { return count(units_); }
  const Strip& unit(int index) const { return units_[index]; }

 private:
  std::vector<Strip> units_;
  Indices kept_;               // the column behind each unit
  std::vector<double> norms_;  // of every column
  Mat triangle_;               // R, with a column for every column
};

}  // namespace termwise
