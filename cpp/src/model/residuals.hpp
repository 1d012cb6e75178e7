// Telling noise from a pattern that a better formula could explain.
#pragma once

#include "model/sample.hpp"

namespace termwise {

struct ResidualTests {
  ResidualTests() = default;
  // The weighted residual and the fitted values are on the sample's rows, of which the first kPilotRows are tested.
  // Neighbours are found in the `columns`. A drift is sought along those, the fitted values and the `others`.
  ResidualTests(const SearchSample& sample, const Indices& columns, const Arr& residual, const Arr& fitted,
                const Indices& others = {});

  bool has_pattern = false;      // rows that lie close together have like errors
  double correlation = 0;        // of each row's error with its nearest neighbour's
  bool is_normal = true;         // the errors have the shape of a normal distribution
  bool has_heavy_tails = false;  // or else a few of them are far larger than the rest
};

}  // namespace termwise
