// What a fit has left unexplained, which tells where to put a peak and how fast to turn a wave.
#pragma once

#include <map>

#include "expression/tree.hpp"

namespace termwise {

class ResidualHints {
 public:
  explicit ResidualHints(Arr residual);

  // A row, with a chance in proportion to its squared residual. `share` lies in [0, 1).
  Index row_at(double share) const;
  // The strongest angular frequencies of the residual along `phase`, strongest first. Memoised by `place`.
  const std::vector<double>& frequencies(const Factor* place, const Arr& phase);

 private:
  Arr residual_;
  std::vector<double> cumulative_;
  std::map<const Factor*, std::vector<double>> frequencies_;
};

}  // namespace termwise
