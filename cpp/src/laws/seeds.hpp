// First formulas, from sparse regressions of the target and of functions of it. They are not tuned.
#pragma once

#include "laws/vocabulary.hpp"

namespace termwise::laws {

// The product of powers of the columns that is nearest to the target in size.
struct PowerLaw {
  explicit PowerLaw(Workspace& space);
  // Sets `pure`.
  void purify(Workspace& space, const Vocabulary& vocabulary);

  Product rounded;      // with half-integer exponents
  Product free;         // with those of positive columns as they were fitted
  Product pure;         // the factors of `rounded` whose columns seem to stand nowhere else in the law
  Arr sizes;            // the fitted size of the target on each row
  Vec exponents;        // of the subject's columns, as they were fitted
  double variance = 1;  // of the residuals of the logarithm
  double error = 1;     // the share of the variance of the logarithm that it leaves
};

// Products of powers of columns and of small sums, times exponentials: sparse sums in the logarithm.
std::vector<Formula> product_seeds(Workspace& space, const Vocabulary& vocabulary);

// A function of which the inverse is known.
struct InverseLink {
  Function function;
  double power;
};
// The functions that a formula may have outermost, the likeliest first.
const std::vector<InverseLink>& links();

// How far a pursuit reaches.
struct Depth {
  int steps;
  bool pairs = false;   // whether products of two atoms are candidates from the start
  bool ratios = false;  // whether the sum may be one over another
  double parsimony = kLeastParsimony;
  bool functions = false;  // whether functions of small sums are candidates even without pairs
  Product anchor{};        // a term that the denominator must have
};

// Formulas of the form prefactor * link(sum).
std::vector<Formula> sum_seeds(Workspace& space, const Vocabulary& vocabulary, const InverseLink& link,
                               const Product& prefactor, const Depth& depth);

// Short sums of atoms that have constants to tune.
std::vector<Formula> shape_seeds(Workspace& space, const Vocabulary& vocabulary);

// Sums of several parts of one shape, such as peaks or decays, in the leading columns. These are tuned.
std::vector<Formula> mixture_seeds(Workspace& space, const Vocabulary& vocabulary);

// The formula with one of its sums pursued afresh, while the rest of it adjusts.
std::vector<Formula> regrown(Workspace& space, const Vocabulary& vocabulary, const Formula& formula);

}  // namespace termwise::laws
