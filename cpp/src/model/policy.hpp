// The thresholds that shape what a fit returns, each with its reason.
//
// Errors are shares of the target's variance. Costs are in chi-square: a term pays for itself when it lowers
// evidence * log(error) by its cost, where the evidence is about the number of rows.
#pragma once

#include <cstdlib>

namespace termwise {

inline double knob_value(const char* name, double otherwise) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : otherwise;
}
#define KNOB(name, otherwise)                                      \
  ([] {                                                            \
    static const double value = knob_value("K_" #name, otherwise); \
    return value;                                                  \
  }())

struct Policy {
  // Errors.
  double exact_error = 1e-15;   // rounding in the data alone leaves this much
  double law_error = 0.01;      // below this a law shows: measured laws are rarely noisier than 10%
  double lawlike_error = 0.03;  // below this one may be near

  // Evidence.
  double most_evidence = 3000;     // past this, more rows would let ever longer terms pay for ever smaller gains
  double most_law_evidence = 400;  // what a law leaves matters little, and it should be stated plainly

  // Where new rows may lie.
  double box_margin = 0.2;          // beyond each end by this share of the way from there to the mean,
  int tail_rows = 4;                // or by the span of so many outermost rows, which is wide where a tail is long
  double skewness_of_a_size = 0.6;  // a positive column that leans this much is a size, and stays positive,
  double skewness_of_its_logarithm = 1.2;  // unless its logarithm leans this far back, as when it piles up at zero

  // The cost of stating a term.
  double constant_cost = 4;      // a free constant takes 1 from noise on average, and rarely over 4
  double free_power_cost = 9;    // an odd exponent is harder to read than any other constant
  double thrift = 1.3;           // a search tries so many terms that some gain more than their share by chance
  int most_bends = 3;            // functions and brackets side by side in one term; more cannot be read
  double most_law_weight = 100;  // standardised; terms that cancel more than this are a derivative in disguise
  double highest_power = 16;     // above that of any law in use
};

inline constexpr Policy kPolicy{};

}  // namespace termwise
