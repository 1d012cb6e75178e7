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
  int few_rows = 20;             // below this, no test can tell a good formula's errors from noise
  int quick_rows = 96;           // the fewest on which a term that explains a quarter stands out from chance
  int rows = 128;                // the atoms of a long search then stay in the cache
  int noisy_rows = 256;          // to see a part of a law that is no larger than the noise

  // The cost of stating a formula.
  double addend_cost = 2;
  double function_cost = 2;          // besides the operator table's
  double number_cost = 1.5;          // of a number that is not fitted, such as the 1 of 1 + x
  double constant_cost = 4;          // a free constant takes 1 from noise on average, and rarely over 4
  double inner_constant_cost = 1.2;  // more for one that is no weight, so that a polynomial stays multiplied out
  double free_power_cost = 8;        // an odd exponent is harder to read than any other constant
  double stray_cost = 10;            // of a root or logarithm whose argument has yet to be brought into its domain
  double usual_cancelling = 4;       // parts may be so many times the size of their sum at no cost

  double nesting_cost = 3;      // of a function inside another: laws are shallow, and approximations burrow
  double least_thrift = 0.012;  // with which a pursuit prefers cheap atoms: just enough to settle a tie

  // Errors.
  double rounding_error = 1e-23;  // nothing is left to find below this
  double least_error = 1e-26;     // differences below this are the arithmetic's
  double slight_error = 2e-5;     // a pattern so faint is the fault of how the data were made, as by finite differences
  double tolerable_error = 3e-4;  // a short law may then leave this much,
  double faintest_error = 3e-8;   // and nothing is gained by leaving less than this

  // How many rows a fall in error is credited with.
  double search_evidence = 24;  // while errors are misfit: any further term removes a good part of that
  double noisy_evidence = 100;  // once they are noise; less than the rows, so that near misses stay in the search
  double faint_evidence = 2.5;  // in the choice among slight errors: a term must cut them many times over
  double most_evidence = 600;   // in the choice among noisy fits: a law should be stated plainly
  // A law that beats chance by so much chi-square for each of its constants is not sought again in the folds.
  double settling_margin = 25;
  // Where a few rows plainly follow a curve in one column, a formula may fall so far short of paying for itself,
  // and leave so much.
  double curve_credit = 8, curve_error = 0.25;
  double wiggle_cost = 6;  // there, of each further term, wave or kink

  // Work at an effort of 1.
  double quick_work = 3e6;                                  // what a table with no law can spare,
  double promising_error = 0.15;                            // and as much again if it leaves less than this
  double noisy_work = 4e8;                                  // to find a shorter form that leaves the same noise,
  double least_length_share = 0.15, most_length_share = 4;  // times a share that grows with the form's length
  double long_work = 4e9;                                   // for data that look free of noise: a second or so
  double blind_work = 1.2e9;                                // for computed data of which nothing is explained yet
  double measured_share = 0.3;  // of the long work, for values with few digits: smooth records mostly have no law
  double slight_share = 0.45;   // where the slight error may be the data's own,
  double sure_share = 0.15;     // and where it all but surely is
  double first_episode_work = 3e8, episode_growth = 1.6, longest_episode_work = 8e9;  // restarts help the most early on
  // An exact formula may be a series, or a product multiplied out. A shorter one is sought for so long for each unit of
  // cost beyond that of a plain law.
  double shortening_work = 3e6, plain_cost = 32;
  double full_rows = 200;         // on fewer less can be found, and the work shrinks with them,
  double least_row_share = 0.08;  // down to this

  // Signs that data are free of noise.
  double clean_error = 1e-3;     // measurements with a pattern in less than this are rounded values of a formula
  double outdone = 0.05;         // a formula leaves this share of what was taken for noise
  double smooth_misfit = 0.3;    // neighbours' errors are correlated by more than this
  double distinct_share = 0.98;  // of the values of a continuous column
};

inline constexpr LawPolicy kLaw{};

}  // namespace termwise::laws
