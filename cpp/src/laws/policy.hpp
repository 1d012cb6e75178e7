// The numbers that the parts of the search for laws share, each with its reason. They guide the search, and play no
// part in the choice of a model.
//
// Errors are shares of the target's weighted variance.
#pragma once

#include "model/cost.hpp"
#include "model/policy.hpp"

namespace termwise::laws {

constexpr int kMostAddends = 12;    // of the outermost sum; a longer one is a series
constexpr int kMostConstants = 44;  // tuned at once; beyond this a step costs more than it finds
constexpr double kPlainCost = 32;   // of a typical law
constexpr double kMostCost = 150;   // of a formula that is searched from: about forty nodes

constexpr int kRowsPerTurn = 3;  // the fewest that show a wave

constexpr int kCleanRows = 128;             // the atoms of a long search then stay in the cache
constexpr int kNoisyRows = 2 * kCleanRows;  // to see a part of a law that is no larger than the noise

// How many rows a fall in error is credited with while errors are misfit, of which any further term removes a good
// part.
constexpr double kSearchRowCredit = 24;
// With which a pursuit prefers cheap atoms: just enough to settle a tie; where its target is only nearly right; and so
// much that only the plainest are taken.
constexpr double kLeastParsimony = 0.012, kLooseParsimony = 0.05, kStrictParsimony = 0.45;

constexpr double kSameError = 5e-5;  // formulas whose errors differ by less than this share have equal values

constexpr double kWorkPerNanosecond = 3;
constexpr double kFunctionPasses = 9;  // multiplications that take as long as an exponential, or as setting up a step
constexpr double kNodeWork = 250;      // to build and to copy a node
// An exact formula may be a series, or a product multiplied out. A shorter one is sought for so long for each unit of
// cost beyond that of a plain law.
constexpr double kShorteningWork = 3e6;

}  // namespace termwise::laws
