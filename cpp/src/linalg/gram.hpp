// The Gram matrix of a pool of terms, in double and in single precision, and the ridge fits that it gives.
#pragma once

#include <optional>

#include "linalg/gram_columns.hpp"

namespace termwise {

// Terms are positions in `pool`. Any number of threads may use it at once.
class Gram {
 public:
  using Source = GramColumns<double>::Source;

  // Without a source, columns are dot products over `design`. It must outlive this object.
  Gram(const Design& design, Indices pool, const Indices& groups, const SelectorOptions& options, Source source = {});

  int size() const { return count(pool); }
  bool has_source() const { return has_source_; }
  const GramColumns<double>& doubles() const { return *doubles_; }
  // Null unless single precision can stand in for double in a search, and would be quicker.
  const GramColumns<float>* singles() const { return singles_ ? &*singles_ : nullptr; }

  // The ridge fit of these terms, under their indices in the design.
  Subset fit(Indices terms, Monitor& monitor) const;
  // The same for many subsets, from the dot products among their own terms, so that no whole column is computed.
  std::vector<Subset> fit_directly(const std::vector<Indices>& subsets, Monitor& monitor) const;

  const Design& design;
  const Indices pool;
  const double penalty;

 private:
  Indices in_design_order(Indices terms) const;
  void multiply(const Indices& terms, double* const* out, Monitor& monitor) const;
  void multiply_all(double* const* out, Monitor& monitor) const;
  const SinglePanels& panels() const;

  Pointers pointers_;
  bool has_source_;
  std::optional<GramColumns<double>> doubles_;
  std::optional<GramColumns<float>> singles_;
  mutable std::atomic<unsigned> passes_{0};
  mutable std::mutex panels_mutex_;
  mutable std::optional<SinglePanels> panels_;  // made on first use
};

Subset fit_subset(const Design& design, Indices indices, Mat gram, double penalty);

}  // namespace termwise
