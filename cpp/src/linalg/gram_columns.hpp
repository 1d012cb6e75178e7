// Gram columns, computed on demand and memoised within a memory bound.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "linalg/bitset.hpp"
#include "linalg/design.hpp"
#include "linalg/panels.hpp"
#include "termwise/selection.hpp"

namespace termwise {

template <class Real>
struct GramColumn {
  const Real* values() const { return storage.as<Real>(); }

  Buffer storage;
  Bitset mask;  // the terms that may not stand beside this one: itself, its group, and those collinear with it
};
template <class Real>
using ColumnPtr = std::shared_ptr<const GramColumn<Real>>;

// All that a search knows of its data, in one precision. Terms are positions in `pool`. Any number of threads may
// fetch at once. The target is scaled to a length near 1, and in single precision so are the columns.
template <class Real>
class GramColumns {
 public:
  // Fills out[c] with the Gram column of terms[c], which ascend. There is room for whole panels.
  using Source = std::function<void(const Indices& terms, Real* const* out, Monitor& monitor)>;

  // `design` must outlive this object. `groups` is empty, or has an id for each of its columns.
  GramColumns(const Design& design, Indices pool, const Indices& groups, const SelectorOptions& options, Source source);

  int size() const { return count(pool); }
  // The columns of `terms`. Those that must be computed share one pass over the data.
  std::vector<ColumnPtr<Real>> fetch(const Indices& terms, Monitor& monitor) const;
  // Says that about this many columns will be fetched, so that all can be computed now if that is quicker.
  void expect(double columns, Monitor& monitor) const;
  // The Gram matrix of `terms`, given the columns of all of them or of all but the last.
  Mat block(const Indices& terms, const std::vector<ColumnPtr<Real>>& columns) const;

  const Design& design;
  const Indices pool;
  const double total;  // a column's dot product with itself
  const double error;  // the most by which single precision changes an entry; 0 for doubles
  const double penalty;
  double target_squares;
  Vec moments;

 private:
  void set_mask(int term, GramColumn<Real>& column) const;

  Indices next_in_group_;  // each group is a ring, and a term without one a ring of its own
  double max_correlation_;
  std::size_t capacity_;
  Source source_;
  mutable std::mutex mutex_;
  mutable std::vector<ColumnPtr<Real>> columns_;
  mutable std::deque<int> arrivals_;
};

}  // namespace termwise
