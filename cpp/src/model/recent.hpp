// Long models come in runs that differ by a term or two: the lengths of a search, or the trials of a tuning. What the
// last one had brings the work for the next from rows * terms^2 down to rows * terms.
#pragma once

#include <memory>

#include "runtime/numeric.hpp"

namespace termwise {

struct Term;

// Each row's leverage under these columns, given the LDLT factor of their Gram matrix.
Arr leverages_of(const std::vector<const double*>& columns, const Mat& factor, Index length);

class RecentModels {
 public:
  using Terms = std::vector<std::shared_ptr<const Term>>;

  // The Gram matrix of the terms' unit values, which have this length.
  Mat gram(const Terms& terms, Index length);
  // Each row's leverage under the terms, given the LDLT factor of their Gram matrix.
  Arr leverages(const Terms& terms, const Mat& factor, Index length);

 private:
  Terms gram_terms_, leverage_terms_;
  Mat gram_, factor_;
  Arr leverages_;
};

}  // namespace termwise
