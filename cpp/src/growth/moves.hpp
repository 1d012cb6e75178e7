// The ways in which new terms are proposed.
#pragma once

#include "growth/dictionary.hpp"
#include "growth/model.hpp"

namespace termwise {

using Atoms = std::vector<const Atom*>;
using Form = std::vector<Product>;

// A changed model, with the term at `changed` yet to be tuned.
struct Trial {
  Terms terms;
  int changed;
};

// Products of the model's terms, and of their parts, with one more factor: the `keep` most promising. They are scored
// from dot products alone, so the others are never formed. `extra` terms are multiplied too.
Form propose_products(const Frame& frame, const Model& model, const Atoms& atoms, const Terms& extra, int keep);

// Changes inside the model's functions and sums, and functions of a sum of its terms.
std::vector<Trial> propose_nestings(const Frame& frame, const Model& model, const Atoms& atoms, int keep);

// Sines of one column, and of a sum or a shifted product of two of the first `paired`, found by periodograms. With
// `afresh`, the model's terms over those columns make way first.
std::vector<Trial> propose_waves(const Frame& frame, const Model& model, const Indices& columns, int paired,
                                 bool afresh, int keep);

// Power laws from a regression of log|y| on the logarithms of the columns.
Form propose_power_laws(const Frame& frame, const Indices& columns);

// The same times powers of one or two functions of a monomial, with no exponent rounded. The columns are positive.
Form propose_bent_laws(const Frame& frame, const Indices& columns);

// The sums and differences of two of the columns that are positive throughout.
Product sums_of_pairs(const Frame& frame, const Indices& columns);

// Products of up to four columns and their reciprocals, and the squares of those of up to two.
Form small_monomials(const Indices& columns);

// Sums of power laws and, if `nested`, power laws times a function of another, by freeing all exponents, tuning them,
// and rounding them again. The search starts from each of `starts`.
std::vector<Form> propose_laws(const Frame& frame, const Indices& columns, const std::vector<Form>& starts, bool nested,
                               const std::function<bool()>& is_spent);

}  // namespace termwise
