// Gram columns, computed on demand and memoised within a memory bound.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "linalg/bitset.hpp"
#include "linalg/design.hpp"
#include "termwise/selection.hpp"

namespace termwise {

// Vectors over a pool are padded with zeros to whole panels of this many terms.
constexpr int kPacks = 4, kPanel = kPacks * kLanes;

struct GramColumn {
  Buffer values;
  Bitset mask;  // the terms that may not stand beside this one: itself, its group, and those collinear with it
};
using ColumnPtr = std::shared_ptr<const GramColumn>;

// All that a search knows of its data. Terms are positions in `pool`. Any number of threads may fetch at once.
class Gram {
 public:
  // Fills out[c] with the Gram column of terms[c].
  using Source = std::function<void(const Indices& terms, double* const* out, Monitor& monitor)>;

  // Without a source, columns are dot products over `design`. It must outlive this object.
  Gram(const Design& design, Indices pool, const Indices& groups, const SelectorOptions& options, Source source = {});

  int size() const { return count(pool); }
  // The columns of `terms`. Those that must be computed share one pass over the data.
  std::vector<ColumnPtr> fetch(const Indices& terms, Monitor& monitor) const;
  // Says that about this many columns will be fetched, so that all can be computed now if that is quicker.
  void expect(double columns, Monitor& monitor) const;
  // The ridge fit of these terms, under their indices in the design.
  Subset fit(Indices terms, Monitor& monitor) const;

  const Design& design;
  const Indices pool;
  const double penalty;

 private:
  void multiply(const Indices& terms, double* const* out, Monitor& monitor) const;
  void multiply_all(double* const* out, Monitor& monitor) const;
  void set_mask(int term, GramColumn& column) const;

  Pointers pointers_;
  Indices groups_;
  double collinear_;
  std::size_t capacity_;
  Source source_;
  mutable std::atomic<unsigned> passes_{0};
  mutable std::mutex mutex_;
  mutable std::vector<ColumnPtr> columns_;
  mutable std::deque<int> arrivals_;
};

// The Gram matrix of `terms`, given the columns of all of them or of all but the last, whose square is `total`.
Mat gram_block(const Indices& terms, const std::vector<ColumnPtr>& columns, double total);

Subset fit_subset(const Design& design, Indices indices, Mat gram, double penalty);

}  // namespace termwise
