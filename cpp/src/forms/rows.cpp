#include "forms/rows.hpp"

namespace termwise {
namespace {

std::vector<const double*> addresses(const std::vector<Arr>& values) {
  std::vector<const double*> result;
  result.reserve(values.size());
  for (const Arr& column : values) result.push_back(column.data());
  return result;
}

}  // namespace

FormRows::FormRows(std::vector<Arr> values, Targets row_targets)
    : targets(std::move(row_targets)), columns(addresses(values), targets.values.size()), values_(std::move(values)) {}

FormRows FormRows::subset(const Targets& all, const Indices& rows) const {
  std::vector<Arr> values;
  for (const Arr& column : values_) values.push_back(column.size() > 0 ? Arr(column(rows)) : Arr{});
  return {std::move(values), {all.values(rows), all.weights(rows), all.exposure(rows)}};
}

Arr cells_at(ColumnView column, const Indices& rows) {
  if (!column.data) return Arr::Ones(count(rows));
  Arr values(count(rows));
  for (int i = 0; i < count(rows); ++i) values[i] = column[rows[i]];
  return values;
}

FormRows gather_rows(const Product& form, const Observations& data, const Indices& rows) {
  std::vector<Arr> values(data.table.columns.size());
  for (int column : columns_of(form)) values[column] = cells_at(data.table.columns[column], rows);
  return {std::move(values),
          {cells_at(data.target, rows), cells_at(data.weights, rows), cells_at(data.exposure, rows)}};
}

}  // namespace termwise
