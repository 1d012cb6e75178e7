#include "guided/level_rows.hpp"

#include "runtime/checks.hpp"

namespace termwise::mixed {

LevelRows::LevelRows(Product form, const Observations& data, const MixedOptions& options)
    : options_(options), form_(std::move(form)), firsts_(options.levels + 1) {
  const auto level_of = [&](int row) { return options.codes.value_or(row, 0); };
  for (int row = 0; row < data.table.rows; ++row) {
    require(is_whole(level_of(row)) && level_of(row) >= 0 && level_of(row) < levels(),
            "a level's code is out of range");
    require(data.weights.value_or(row, 1) >= 0, "a weight must not be negative");
    if (data.weights.value_or(row, 1) == 0) continue;
    order.push_back(row);
    ++firsts_[static_cast<int>(level_of(row)) + 1];
  }
  require(size() > 0, "no row has a positive weight");
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return level_of(a) < level_of(b); });
  const auto gathered = [&](ColumnView column) -> Arr {
    return Arr::NullaryExpr(size(), [&](Index row) { return column.value_or(order[row], 1); });
  };
  targets = {gathered(data.target), gathered(data.weights), gathered(data.exposure)};
  require(targets.values.allFinite() && targets.weights.allFinite() && targets.exposure.allFinite(),
          "the target, the weights and the exposure must be finite");

  const int columns = count(data.table.columns);
  cells_.resize(size(), columns + constants());
  for (int column : columns_of(form_)) cells_.col(column) = gathered(data.table.columns[column]);
  for_each_factor(form_, [&](Factor& factor) {
    factor.free_power = false;
    factor.free_offset = factor.name >= 0;
    for (Addend& addend : factor.addends) addend.free = false;
    if (factor.name < 0) return;
    require(factor.name < constants(), "the form has a constant that the options lack");
    require(is_constant(factor) && factor.function == Function::identity, "a named factor must be a plain constant");
    factor.offset = 0;
    factor.addends.push_back({1, {column_factor(columns + factor.name)}});
  });
  places_.add(form_);
}

Columns LevelRows::with_constants(const Mat& by_level) {
  auto cells = cells_.rightCols(constants());
  for (int constant = 0; constant < constants(); ++constant) {
    for (int level = 0; level < levels(); ++level) {
      const double value = by_level(constant, level);
      std::fill_n(cells.col(constant).data() + first_of(level), size_of(level),
                  is_positive(constant) ? std::exp(value) : value);
    }
  }
  return Columns(cells_);
}

Arr LevelRows::evaluate(const Mat& by_level) { return with_constants(by_level).evaluate(form_); }

Mat LevelRows::slopes(const Mat& by_level, const Arr& scale) {
  std::vector<Arr> by_place;
  with_constants(by_level).differentiate(form_, scale, by_place);
  std::vector<Arr> merged = places_.merged(std::move(by_place));
  Mat result = Mat::Zero(size(), constants());
  for (int at = 0; at < places_.size(); ++at) {
    const int constant = places_[at].owner->name;
    if (is_positive(constant)) merged[at] *= cells_.rightCols(constants()).col(constant).array();
    // A derivative may be undefined where its function is not, as at the foot of a root.
    result.col(constant) = merged[at].isFinite().select(merged[at], 0);
  }
  return result;
}

}  // namespace termwise::mixed
