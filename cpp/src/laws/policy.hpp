// The thresholds of the search for laws, each with its reason.
//
// Errors are shares of the target's weighted variance. Costs are in chi-square, which is twice the logarithm of the
// number of choices. Work is counted in units of about a third of a nanosecond.
#pragma once

#include "model/policy.hpp"

namespace termwise::laws {

struct LawPolicy {
  // Size.
  int most_columns = 10;         // laws have no more, and every further one multiplies the atoms
  int most_addends = 12;         // of the outermost sum; a longer one is a series
  int most_constants = 44;       // tuned at once; beyond this a step costs more than it finds
  double most_cost = 150;        // of a formula that is searched from: about forty nodes
  int highest_listed_power = 9;  // in the lists of monomials; tuning finds higher ones
  int quick_rows = 96;           // the fewest on which a term that explains a quarter stands out from chance
  int rows = 128;                // the atoms of a long search then stay in the cache
  int noisy_rows = 512;          // to see a part of a law that is no larger than the noise

  // The cost of stating a formula.
  double addend_cost = 2;
  double function_cost = 2;     // besides the operator table's
  double number_cost = 1.5;     // of a number that is not fitted, such as the 1 of 1 + x
  double constant_cost = 4;     // a free constant takes 1 from noise on average, and rarely over 4
  double free_power_cost = 8;   // an odd exponent is harder to read than any other constant
  double stray_cost = 10;       // of a root or logarithm whose argument has yet to be brought into its domain
  double usual_cancelling = 4;  // parts may be so many times the size of their sum at no cost

  double nesting_cost = 3;       // of a function inside another: laws are shallow, and approximations burrow
  double least_thrift = 0.012;   // with which a pursuit prefers cheap atoms: just enough to settle a tie

  // Errors.
  double rounding_error = 1e-23;  // nothing is left to find below this
  double least_error = 1e-26;     // differences below this are the arithmetic's
  double slight_error = 2e-5;     // a pattern so faint is the fault of how the data were made, as by finite differences
  double tolerable_error = 3e-4;  // a short law may then leave this much,
  double faintest_error = 3e-8;   // and nothing is gained by leaving less than this

  // How many rows a fall in error is credited with.
  double search_evidence = 24;  // while errors are misfit: any further term removes a good part of that
  double faint_evidence = 2.5;    // in the choice among slight errors: a term must cut them many times over
  double most_evidence = 600;   // in the choice among noisy fits: a law should be stated plainly

  // Work at an effort of 1.
  double quick_work = 3e6;  // what a table with no law can spare
  double noisy_work = 4e8;  // to find a shorter form that leaves the same noise
  double long_work = 4e9;   // for data that look computed
  double first_episode_work = 3e8;
  // An exact formula may be a series, or a product multiplied out. A shorter one is sought for so long for each unit of
  // cost beyond that of a plain law.
  double shortening_work = 3e6, plain_cost = 32;
};

inline constexpr LawPolicy kLaw{};

}  // namespace termwise::laws
