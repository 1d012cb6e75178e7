// Drawing a problem's rows from the table, and dividing them into folds.
#pragma once

#include "fit/leaves.hpp"
#include "termwise/validation.hpp"

namespace termwise {

// Sets the problem's rows: the table's `certain` ones, and all the others or a sample that stands for them.
//
// Their order depends on the ranks of their values alone, so neither the table's order nor its units change a fit.
// Where the target is discrete, repeated rows and whole weights are separate observations, and so are rows that
// repeat no more than chance would have them. Others are copies of one, which stay in one fold and count once as
// evidence.
void draw_rows(const Observations& data, const Survey& survey, const Indices& certain, Problem& problem);

// Whether the values are whole, start near zero and vary about as much as counts of chance events do.
bool looks_like_counts(const Targets& targets);

// Folds of the problem's rows, each with its share of low and high targets. They split no group.
Folds deal_folds(const Problem& problem);
// The folds of the table's rows as folds of the problem's. Those left with nothing to test or train on are dropped.
Folds restrict_folds(const Problem& problem, const Folds& folds, Index table_rows);

}  // namespace termwise
