// Views of the caller's columns. The core never writes to them or keeps them after a call.
#pragma once

#include "termwise/common.hpp"

namespace termwise {

struct ColumnView {
  ColumnView() = default;  // of no column
  ColumnView(const double* first, std::ptrdiff_t step = 1) : data(first), stride(step) {}
  ColumnView(const std::vector<double>& values) : data(values.data()) {}
  ColumnView(std::vector<double>&&) = delete;

  double operator[](std::ptrdiff_t row) const { return data[row * stride]; }
  double value_or(std::ptrdiff_t row, double otherwise) const { return data ? (*this)[row] : otherwise; }

  const double* data = nullptr;
  std::ptrdiff_t stride = 1;  // in elements
};

// Columns of equal length, in which NaN marks a missing cell.
struct Table {
  Table() = default;
  Table(const Matrix& matrix) : rows(matrix.rows) {
    for (std::ptrdiff_t j = 0; j < matrix.columns; ++j) {
      columns.emplace_back(matrix.data + j * matrix.column_stride, matrix.row_stride);
    }
  }

  std::ptrdiff_t rows = 0;
  std::vector<ColumnView> columns;
};

// A table and what it should explain. Each view has one value for each of the table's rows.
struct Observations {
  Table table;
  ColumnView target;
  ColumnView weights = {};   // optional, and not negative; a row of weight 0 is no row
  ColumnView exposure = {};  // optional, and positive: the expected target is proportional to it
};

}  // namespace termwise
