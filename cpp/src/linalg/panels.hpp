// A copy of some columns in single precision, for Gram columns at half the memory traffic and half the work.
#pragma once

#include "linalg/dots.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// Vectors over a pool are padded with zeros to whole panels of this many terms.
constexpr int kPacks = 4;
template <class Real>
constexpr int kPanel = kPacks * Lanes<Real>::kCount;

// Stores each panel of columns row by row, so that a pass reads memory in order and sums nothing across lanes.
class SinglePanels {
 public:
  // Times `scale`, each column has a length of 1 or 0. The columns must outlive this object.
  SinglePanels(Pointers columns, Index length, double scale);

  // The most by which rounding can change a dot product of two such columns.
  static double error(Index length);

  // Sets out[c] to the dot products of column terms[c] with every column, in whole panels. An entry's bits depend on
  // its two columns alone.
  void multiply(const Indices& terms, float* const* out, Monitor& monitor) const;
  // The same for every column in turn, at about half the work.
  void multiply_all(float* const* out, Monitor& monitor) const;

 private:
  int panels() const { return (count(columns_) - 1) / kPanel<float> + 1; }
  void convert(int term, float* out) const;
  Buffer converted(const Indices& terms) const;
  void multiply_panel(int panel, const float* wanted, int terms, float* const* out) const;

  Pointers columns_;
  Index length_;
  Index stride_;  // the length, in whole packs
  double scale_;
  Buffer values_;
  mutable std::atomic<unsigned> passes_{0};
};

}  // namespace termwise
