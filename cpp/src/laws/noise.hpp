// Telling noise from a pattern that a better formula could explain.
#pragma once

#include "model/sample.hpp"

namespace termwise::laws {

struct Remainder {
  // The residual and the fitted values are on the leading rows of the sample, and the residual is weighted.
  // Neighbours are found in the `columns`; a drift is also sought along the `others`.
  Remainder(const SearchSample& sample, const Indices& columns, const Arr& residual, const Arr& fitted,
            const Indices& others = {});

  bool has_pattern = false;  // rows that lie close together have like errors
  double smoothness = 0;     // the correlation of each row's error with its nearest neighbour's
  bool is_bell_shaped = true;
};

// Whether most values have more digits than an instrument gives, or than single precision holds.
bool looks_computed(const Arr& values);

}  // namespace termwise::laws
