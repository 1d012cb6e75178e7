// Growing terms against the residual. Terms are numbers and column indices here; the caller gives them names.
#pragma once

#include "termwise/validation.hpp"

namespace termwise {

// hinge(u) is max(0, u); is_zero(u) is 1 where u is 0, and 0 elsewhere.
enum class Function { identity, log, exp, sin, cos, hinge, tanh, is_zero };

struct Factor;
using Product = std::vector<Factor>;

struct Addend {
  double coefficient = 1;
  Product product;
};

// With a column, (its value)^power. Without, function(offset + sum of addends)^power.
struct Factor {
  int column = -1;
  double power = 1;
  Function function = Function::identity;
  double offset = 0;
  std::vector<Addend> addends;
};

// What the sum of terms stands for: y, log y, 1/y, y^2 or 1/y^2.
enum class Transform { identity, log, inverse, square, inverse_square };

// Each vocabulary holds those before it.
enum Vocabulary : int { kLinear, kPlain, kDeep, kPeriodic, kTransformed, kVocabularies };

struct ColumnInfo {
  enum class Kind { number, indicator, given };  // an indicator holds 0 or 1; a given term is used only as it is
  Kind kind = Kind::number;
  std::vector<int> features;      // what the column is made from, for the one-term-per-combination rule
  int size = 1;                   // nodes in its expression
  bool required = false;          // in every equation
  std::vector<double> dimension;  // exponents of base units: as many for every column, and none without units
};

struct GrowthOptions {
  int vocabularies = kVocabularies;  // how many of them to validate
  int max_terms = 20;
  int max_linear_terms = 100;  // where many columns matter, forms may outgrow max_terms up to this
  int max_rows = 7000;         // terms are grown on a sample of this many rows
  int min_terms = 0;           // reach this length even where further terms do not pay for themselves
  int max_term_size = 30;
  bool products = true, powers = true, logs = true, exponentials = true, hinges = true, waves = true, tanh = true;
  bool one_term_per_combination = true;
  std::vector<ColumnInfo> columns;       // empty if every column is a feature of its own
  std::vector<int> row_groups;           // empty, or an id from 0 for each row: a term should not rest on one group
  std::vector<double> target_dimension;  // empty if unknown
  std::vector<Transform> transforms{Transform::identity};  // all but the identity need a positive target
  std::vector<double> shrinkages{0};                       // ridge penalties to validate, per unit of row weight
  // Rows of column values, without a target, where every term must be defined and clear of its poles.
  std::vector<std::vector<double>> guard_points;
};

// The best forms over one vocabulary, up to the length past which terms stop paying for their size.
struct Path {
  Transform transform = Transform::identity;
  std::vector<Product> terms;
  std::vector<std::vector<int>> forms;  // by length from 0: positions in `terms`. None lacks a required term
  std::vector<double> costs;            // of each form: how much describing it takes
  bool exact = false;                   // whether the last form leaves no error
  bool stopped_early = false;
};

struct GrownFolds {
  std::vector<std::vector<Path>> paths;  // [vocabulary][fold]
  // For each vocabulary, flat [length from 0][shrinkage][the folds' test rows in order], up to the longest of its
  // paths. A fold whose path is shorter uses its last form.
  std::vector<std::vector<double>> predictions;
};

}  // namespace termwise
