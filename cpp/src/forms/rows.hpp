// The rows to which a form is fitted.
#pragma once

#include "expression/evaluation.hpp"
#include "scoring/objective.hpp"
#include "termwise/table.hpp"

namespace termwise {

struct MeasuredColumn {
  int column;
  Arr sigma;  // of each cell
};

// Columns with their targets. It owns its values, in which only the columns that a form reads need be present.
class FormRows {
 public:
  FormRows(std::vector<Arr> values, Targets row_targets);
  FormRows(const FormRows&) = delete;
  FormRows(FormRows&&) = default;

  Index length() const { return columns.length(); }
  // These rows of the columns, and of targets that may be other than its own.
  FormRows subset(const Targets& all, const Indices& rows) const;

  Targets targets;
  Columns columns;
  std::vector<MeasuredColumn> column_errors;  // a subset has none

 private:
  std::vector<Arr> values_;
};

// These rows of a column, or ones if there is no column.
Arr cells_at(ColumnView column, const Indices& rows);
// These rows, with the columns that the form reads.
FormRows gather_rows(const Product& form, const Observations& data, const Indices& rows);

}  // namespace termwise
