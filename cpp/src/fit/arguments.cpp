#include "fit/arguments.hpp"

#include <stdexcept>

#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr int kFewestSampleRows = 16;
// That `ablate` may name: those of a fit, of growth, and of the search for laws.
constexpr std::string_view kSteps[] = {
    "laws",   "named",    "origins",  "outliers", "ceilings",   "folds", "dense",  "curves",
    "waves",  "products", "shapes",   "steps",    "lookups",    "add",   "extend", "sibling",
    "shift",  "multiply", "exchange", "reshape",  "replace",    "reuse", "remove", "loosen",
    "regrow", "bracket",  "snap",     "pursuit",  "logarithms", "links", "ratios", "mixtures"};

template <class Enumeration>
bool is_within(std::optional<Enumeration> value, Enumeration last) {
  return !value || (static_cast<int>(*value) >= 0 && *value <= last);
}

void require_valid(const Table& table) {
  require(table.rows >= 0 && table.rows <= std::numeric_limits<int>::max(), "the number of rows is out of range");
  for (const ColumnView& column : table.columns) require(column.data || table.rows == 0, "a column has no data");
}

}  // namespace

void require_valid(const Observations& data) {
  require_valid(data.table);
  require(data.table.rows > 0, "there are no rows");
  require(data.target.data, "there is no target");
}

void require_valid(const Equation& equation, const Table& table) {
  require_valid(table);
  require_length(equation.weights.size(), count(equation.terms), "weights", "terms");
  require(is_within(std::optional(equation.transform), Transform::logit), "the transform is unknown");
  require(std::abs(equation.sign) == 1, "the sign must be 1 or -1");
  for (const Product& term : equation.terms) require_valid(term, count(table.columns));
}

void require_valid(const FitOptions& options, const Observations& data) {
  const int columns = count(data.table.columns);
  require(columns > 0, "there are no columns");
  require(is_within(options.loss, Loss::poisson) && is_within(options.transform, Transform::logit),
          "the loss or the transform is unknown");
  if (options.penalty) require_penalty(*options.penalty);
  require_at_least(options.terms.value_or(0), 0, "terms");
  require_at_least(options.max_terms.value_or(0), 0, "max_terms");
  require_at_least(options.max_term_size, 1, "max_term_size");
  require_at_least(options.sample_rows, kFewestSampleRows, "sample_rows");
  require(options.folds.value_or(0) == 0 || *options.folds >= 2, "folds must be 0, or at least 2");
  require(options.effort > 0 && std::isfinite(options.effort), "effort must be positive and finite");
  for (const Form* terms : {&options.include, &options.extra_terms}) {
    for (const Product& term : *terms) require_valid(term, columns);
  }
  for (const std::string& step : options.ablate) {
    if (!contains(kSteps, step)) throw std::invalid_argument("ablate names no step of the search: '" + step + "'");
  }
  for (const std::string& family : options.operators) {
    if (!contains(FitOptions{}.operators, family))
      throw std::invalid_argument("operators has the unknown name '" + family + "'");
  }
  for (const NamedCurve& curve : options.curves) require_valid(curve.form, 1);
  for (const Product& definition : options.functions) {
    require_valid(definition, 1);
    require(count_free_constants(definition) == 0, "a function's definition must have no free constant");
  }
  if (!options.row_groups.empty()) require_length(options.row_groups.size(), data.table.rows, "row_groups", "rows");
  for (int id : options.row_groups) require(id >= 0 && id < data.table.rows, "a row's group id is out of range");
  require(options.target_dimension.empty() || !options.columns.empty(),
          "the target has a dimension, but the columns have none");
  if (options.columns.empty()) return;
  require_length(options.columns.size(), columns, "options.columns", "columns");
  const Dimension& first = options.target_dimension.empty() ? options.columns[0].dimension : options.target_dimension;
  for (const ColumnInfo& info : options.columns) {
    require_length(info.dimension.size(), count(first), "a dimension", "base units");
    require_at_least(info.levels, 0, "a column's levels");
    require(std::abs(info.monotone) <= 1 && (info.monotone == 0 || info.levels == 0),
            "monotone must be 1, -1 or 0, and 0 for categories");
    require(as_vector(info.domain).allFinite(), "a domain must be finite");
    for (double period : info.periods)
      require(period > 0 && std::isfinite(period), "a period must be positive and finite");
  }
}

void require_valid(const Folds& folds, const Observations& data) {
  for (const Indices& block : folds.blocks) {
    for (int row : block) require(row >= 0 && row < data.table.rows, "a fold has a row that the table lacks");
  }
  for (const Folds::Fold& fold : folds.folds) {
    const auto is_block = [&](int block) { return block >= 0 && block < count(folds.blocks); };
    require(
        is_block(fold.test) && is_block(fold.left_out) && (fold.also_left_out == -1 || is_block(fold.also_left_out)),
        "a fold names a block that is not there");
    if (fold.test == fold.left_out) continue;
    const Indices test = sorted(folds.blocks[fold.test]), out = sorted(folds.blocks[fold.left_out]);
    require(std::includes(out.begin(), out.end(), test.begin(), test.end()), "a fold trains on a row that it tests");
  }
}

void require_suitable(const Survey& survey, std::optional<Loss> loss, std::optional<Transform> transform, int sign) {
  require(survey.rows > 0, "no row has a positive weight");
  const Interval target = double(sign) * survey.ranges.back();
  if (loss == Loss::logistic || transform == Transform::logit) {
    require(target.lies_within({0, 1}) && sign > 0, "the logistic loss needs a target between 0 and 1");
    require(loss.value_or(Loss::logistic) == Loss::logistic && transform.value_or(Transform::logit) == Transform::logit,
            "the logistic loss and the logit transform go only with each other");
  } else if (loss == Loss::poisson) {
    require(target.low >= 0 && target.high > 0 && sign > 0,
            "the Poisson loss needs counts: none negative, and some above zero");
  } else if (transform.value_or(Transform::identity) != Transform::identity) {
    require(target.low > 0, "a transform needs a target that keeps to one side of zero");
  }
}

}  // namespace termwise
