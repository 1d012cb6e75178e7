// The ways in which new terms are proposed.
#pragma once

#include "growth/dictionary.hpp"
#include "model/model.hpp"

namespace termwise {

using Atoms = std::vector<const Atom*>;

// A changed model, with the term at `changed` yet to be tuned.
struct Trial {
  Terms terms;
  int changed;
};

// Products of the model's terms, and of their parts, with one more factor: the `keep` most promising. They are scored
// from dot products alone, so the others are never formed. `extra` terms are multiplied too.
Form propose_products(const Regression& regression, const Model& model, const Atoms& atoms, const Terms& extra,
                      int keep, bool multiplies);

// Sines of one column, and of a sum or a shifted product of two of the leading ones, found by periodograms. With
// `afresh`, the model's terms over those columns make way first.
std::vector<Trial> propose_waves(const Regression& regression, const Model& model, const Indices& columns, bool afresh);

// The model with `parent` times a step in this column, at the threshold that explains most; empty if none explains more
// than chance.
MaybeModel with_step(const Regression& regression, const Model& model, int column, const Product& parent = {});

}  // namespace termwise
