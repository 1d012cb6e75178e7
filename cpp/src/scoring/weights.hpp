// The weights of given terms under any objective, by reweighted least squares over blocks of rows.
#pragma once

#include <functional>

#include "scoring/objective.hpp"

namespace termwise {

struct Block {
  std::vector<Arr> terms;  // their values
  Targets targets;
};

// Calls its argument on each block of rows in turn, and the same ones every time.
using Blocks = std::function<void(const std::function<void(const Block&)>&)>;

struct Coefficients {
  double intercept = 0;
  Vec weights;

  Arr predictor(const Block& block) const;
};

struct WeightOptions {
  bool intercept = true;
  // Empty, or for each term the ridge penalty on its standardised weight, for each unit of row weight.
  Vec shrinkage;
  // The steps end when the next would lower the loss by less than this share.
  double tolerance = 1e-16;
};

// `start`, if given, should be near the answer. Dependent terms get the weights of least norm.
Coefficients fit_weights(const Blocks& blocks, const Objective& objective, const WeightOptions& options,
                         const Coefficients* start = nullptr);
Coefficients fit_weights(const Block& rows, const Objective& objective, const WeightOptions& options,
                         const Coefficients* start = nullptr);

// The same, with the objective's scale fitted too: to the targets, and for the robust loss to the errors that are left.
Coefficients fit_weights_and_scale(const Blocks& blocks, Objective& objective, const WeightOptions& options,
                                   const Coefficients* start = nullptr);

// The relative loss fits the median. This scales the predictions to the mean, and leaves other losses' alone.
void calibrate(const Blocks& blocks, const Objective& objective, const WeightOptions& options, Coefficients& fitted);

inline Blocks only(const Block& block) {
  return [&block](const auto& visit) { visit(block); };
}

}  // namespace termwise
