// The numbers that more than one part of a fit shares, each with its reason. The prices of a form are in
// model/cost.hpp, and a number that only one file needs stands there.
//
// An error is a share of the target's variance, or of its deviance. A cost is in chi-square units: twice the negative
// logarithm of a probability.
#pragma once

namespace termwise {

constexpr double kExactError = 1e-15;     // rounding in the data alone leaves this much
constexpr double kRoundedError = 1e-19;   // as may the rounding of an exact law's constants
constexpr double kRoundingError = 1e-23;  // the arithmetic leaves this much, so nothing can be found below it
constexpr double kLeastError = 1e-26;     // and it decides all differences below this
constexpr double kLawError = 0.01;        // measured laws are rarely noisier than 10%
constexpr double kPreciseError = 1e-4;    // what noise of 1% leaves
constexpr double kNearLawError = 0.03;    // a model that leaves less may be a few changes away from a law
constexpr double kCloseError = 0.1;       // and one that leaves less than this is worth searching on from

constexpr int kSearchRows = 5000;  // show every term that is worth reading
constexpr int kPilotRows = 1024;   // are enough to rank candidates, and to test residuals for a pattern
constexpr int kFewRows = 20;       // fewer cannot tell a good formula's residuals from noise

constexpr int kMostLawColumns = 10;  // laws have no more, and every further one multiplies the work of a search

constexpr int kRoughSteps = 8, kFinalSteps = 25;  // of Levenberg-Marquardt, from a close start and from any
constexpr double kNegligibleGain = 0.08;          // in chi-square: a step that promises less is not taken

constexpr double kThreeErrors = 9;      // three standard errors, in chi-square
constexpr double kRareShare = 0.02;     // of the rows, or of a range: so little may be an accident
constexpr double kFarFromZero = 5;      // widths of a range, beyond which the place of zero hardly shows
constexpr int kLargestDenominator = 4;  // of a fraction that people write
constexpr double kSquareRoot = 0.5;     // as an exponent

// These only guard arithmetic.
constexpr double kNegligible = 1e-9;  // a share of a sum of squares that may be all rounding
constexpr double kLeastGain = 1e-3;   // in chi-square: less is rounding, which must not decide
constexpr double kTiny = 1e-150;      // its square, and its reciprocal's, are still numbers

}  // namespace termwise
