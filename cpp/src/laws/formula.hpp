// A whole formula, what it costs to state, and other ways to write it.
#pragma once

#include "laws/view.hpp"
#include "model/rules.hpp"

namespace termwise::laws {

// The outermost sum. Its coefficients are the weights, and its offset, if that is free, is the intercept.
using Formula = Factor;

// A formula with its constants fitted.
struct Fitted {
  Formula formula;
  double error = kInfinity;
  double cost = 0;

  // Lower is better.
  double score(double effective_rows) const { return effective_rows * std::log(std::max(error, kLeastError)) + cost; }
};
using FittedFormulas = std::vector<Fitted>;

// The sum of these terms, with no intercept.
Formula sum_of(const Form& terms);
Form terms_of(const Formula& formula);
// The formula and every factor in it that has addends, outer ones first.
std::vector<Factor*> sums_in(Formula& formula);
// Weights and intercept included.
int count_constants(const Formula& formula);
inline bool has_rows_to_spare(const View& view, const Formula& formula) {
  return termwise::has_rows_to_spare(view.size(), count_constants(formula));
}
// Equal for formulas that differ only in the values of free constants.
std::uint64_t structure_of(const Formula& formula);

inline double cost_of(const View& view, const Product& product) { return form_cost(product, view.prices); }
inline double cost_of(const View& view, const Formula& formula) { return sum_cost(formula, view.prices); }

// Brings the formula into normal form. Its values change only by what its weights can make up for.
void tidy(const View& view, Formula& formula);

// Lets a fit move the coefficients of a sum, and its offset if it has one.
void free_sum(Factor& sum);
// The formula with every constant free that can be: scales, shifts, and the exponents of what is positive. With
// `widely`, positive columns also join the products that lack them, with an exponent of 0.
Formula loosened(const View& view, Formula formula, bool widely);

// The sum with the addends at `members` joined in one: the factors that they share, times a bracket.
Factor with_joined(Factor sum, const Indices& members);
// The formula with factors that addends share taken out, wherever that saves at least so much cost.
Formula collected(const View& view, Formula formula, double saving);
// Moves powers of columns into and out of brackets while that is cheaper, so that x*(1 + y/x) becomes x + y. Returns
// whether any moved.
bool balance_brackets(const View& view, Factor& sum);
// Writes m^2 + 2*m*n + n^2 as a square, in this sum and in those inside it. Returns whether any was found.
bool complete_squares(Factor& sum);
// The formula as a single term: the factors common to all its addends, times their sum in brackets.
Formula bracketed(const View& view, Formula formula);

}  // namespace termwise::laws
