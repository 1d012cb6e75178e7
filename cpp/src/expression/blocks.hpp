// A table of any length, seen a block of rows at a time.
#pragma once

#include "expression/evaluation.hpp"
#include "termwise/table.hpp"

namespace termwise {

class BlockReader {
 public:
  // Reads the columns that `terms` need. The table must outlive this object.
  BlockReader(const Table& table, const Form& terms);

  // The view holds until the next call.
  Columns read(Index first, Index size);

 private:
  const Table& table_;
  Indices needed_;
  std::vector<Arr> copies_;  // of columns whose cells are not side by side
};

// Some values of a column; `otherwise` throughout if there is no column.
Arr read_block(const ColumnView& column, Index first, Index size, double otherwise = 1);

}  // namespace termwise
