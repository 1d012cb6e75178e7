// Growing terms against the residual. Terms are numbers and column indices here; the caller gives them names.
#pragma once

#include "termwise/validation.hpp"

namespace termwise {

enum class Function { identity, log, exp, sin, hinge, tanh };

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

struct ColumnInfo {
  enum class Kind { number, indicator, given };  // an indicator holds 0 or 1; a given term is used only as it is
  Kind kind = Kind::number;
  std::vector<int> features;      // what the column is made from, for the one-term-per-combination rule
  int size = 1;                   // nodes in its expression
  bool required = false;          // in every equation
  std::vector<double> dimension;  // exponents of base units; empty if unknown
};

struct GrowthOptions {
  int max_terms = 16;
  int min_terms = 0;  // reach this length even where further terms do not pay for themselves
  int max_term_size = 40;
  bool products = true, powers = true, logs = true, exponentials = true, hinges = true, waves = true, tanh = true;
  bool one_term_per_combination = true;
  std::vector<ColumnInfo> columns;  // empty if every column is a feature of its own
  std::vector<double> target_dimension;
  std::vector<Transform> transforms{Transform::identity};  // all but the identity need a positive target
  std::vector<double> shrinkages{0};                       // ridge penalties to validate, per unit of row weight
};

// The equations of one vocabulary.
struct Path {
  Transform transform = Transform::identity;
  std::vector<Product> terms;
  std::vector<std::vector<int>> forms;  // for each length from 0, positions in `terms`
  int supported = 0;                    // the length beyond which terms stop paying for their size
};

// Growth yields one path for each of these, each vocabulary holding the one before.
enum Vocabulary { kLinear, kPlain, kDeep, kTransformed, kVocabularies };

struct GrownFolds {
  std::vector<std::vector<Path>> paths;  // [fold][vocabulary]
  // Flat [vocabulary][shrinkage][length from 0 to max_terms][the folds' test rows in order].
  std::vector<double> predictions;
  bool stopped_early = false;
};

}  // namespace termwise
