// What shapes a fit. The defaults suit any table of numbers.
#pragma once

#include <cstdint>
#include <optional>

#include "termwise/equation.hpp"

namespace termwise {

struct ColumnInfo {
  int levels = 0;                 // above 0, the cells are labels, coded from 0 to levels - 1
  std::vector<double> periods;    // of the seasons that a date has, in the column's units
  std::vector<double> dimension;  // exponents of base units: as many for every column, and none without units
  int monotone = 0;               // 1: the prediction never falls as the column rises; -1: it never rises
  std::vector<double> domain;     // values beyond the data's on which terms must be defined, and `monotone` hold
  bool is_time = false;           // it orders the rows, so predictions along it are forecasts
};

// A curve that people know by name. It costs less than any other form of its length.
struct NamedCurve {
  Product form;                   // in column 0, with constants as in termwise/form.hpp
  std::vector<bool> is_positive;  // for each constant
};

struct FitOptions {
  std::vector<ColumnInfo> columns;       // empty, or one for each column
  std::vector<double> target_dimension;  // empty if unknown

  // Where one of these is empty, the data decide.
  std::optional<Loss> loss;
  std::optional<Transform> transform;
  std::optional<double> penalty;  // ridge, on standardised weights
  std::optional<int> terms;       // the equation's length
  std::optional<int> max_terms;   // otherwise 20, and up to 100 where many columns matter

  bool intercept = true;
  std::vector<Product> include;      // terms that every equation holds; their free constants are fitted
  std::vector<Product> extra_terms;  // further candidates
  std::vector<int> started;          // the names of those free constants whose values are starts; the others need none
  bool grow = true;                  // if not, the terms are the plain columns and the given terms alone
  std::vector<std::string> operators{"product", "power", "log", "exp", "hinge", "sin", "tanh"};
  // Further functions of one argument, which each reads as column 0. The searches pay for one as for one operator, and
  // the result has it written out.
  std::vector<Product> functions;
  std::vector<NamedCurve> curves;        // tried where the target follows one column
  int max_term_size = 30;                // nodes
  bool one_term_per_combination = true;  // of two or more columns
  double effort = 1;                     // how many times the usual search for a law

  // Empty, or an id from 0 for each row. Rows that share one may share errors, so they count as less evidence.
  std::vector<int> row_groups;
  // Unless folds are given: how many to deal the rows into, at most one for each. At 0 nothing is validated.
  std::optional<int> folds;
  std::uint64_t seed = 0;           // of those folds, and of the sample of a large table
  int sample_rows = 20000;          // the most rows to draw for growth and validation
  std::vector<std::string> ablate;  // steps of the search to leave out, to measure what they earn
};

}  // namespace termwise
