// Some rows of the caller's data, standardised.
#pragma once

#include "linalg/dots.hpp"
#include "runtime/buffer.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// Rows of positive weight, with their weights and targets.
struct Sample {
  Sample() = default;
  explicit Sample(const Data& data) : Sample(data, iota(data.values.rows)) {}
  Sample(const Data& data, Indices candidates);

  Index size() const { return count(rows); }
  // Copies these rows of `width` columns, from column `first` on, into columns `stride` apart.
  void gather(const Matrix& values, Index first, Index width, double* out, Index stride) const;

  Indices rows;
  bool weighted = false;
  Vec weights;
  Vec roots;  // of the weights
  Vec target;
  double total = 1;  // of the weights
};

struct Scale {
  double mean = 0;
  double spread = 0;  // the standard deviation; 0 for a constant column
};

// Whether a column with these moments varies by no more than its rounding errors.
inline bool is_constant(double mean, double variance) { return variance <= 1e-28 * mean * mean; }

// Writes root(weight) * (value - mean) / spread, or zeros for a constant column. `out` may be `values`.
Scale standardise(const Sample& sample, const double* values, double* out);

// Columns of mean 0 and variance 1, each row times the root of its weight, so that plain dot products are weighted.
class Design {
 public:
  Design(const Matrix& values, Sample rows, Monitor& monitor);
  // Views columns that are already centred, of length 1 and padded, as is the target. It has no sample.
  Design(Pointers units, const Arr& target);
  // Copies columns that are already standardised and weighted. Its sample has a total weight but no rows.
  Design(const Matrix& standardised, Vec products, double squares, double total_weight);

  Index length() const { return length_; }  // rows, and zeros up to a multiple of kLanes
  Index size() const { return count(scales); }
  const double* column(Index j) const { return columns_[j]; }
  Pointers columns(const Indices& indices) const { return pick(columns_, indices); }

  Sample sample;
  std::vector<Scale> scales;
  Scale target_scale;
  double target_squares = 0;  // of the centred target
  Vec moments;                // each column's dot product with the centred target

 private:
  Index length_;
  Buffer z_;
  Pointers columns_;
};

}  // namespace termwise
