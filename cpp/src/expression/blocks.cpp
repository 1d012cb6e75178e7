#include "expression/blocks.hpp"

namespace termwise {

BlockReader::BlockReader(const Table& table, const Form& terms) : table_(table) {
  for (const Product& term : terms) {
    for (int column : columns_of(term)) {
      if (!contains(needed_, column)) needed_.push_back(column);
    }
  }
  copies_.resize(needed_.size());
}

Columns BlockReader::read(Index first, Index size) {
  std::vector<const double*> pointers(table_.columns.size());
  for (int c = 0; c < count(needed_); ++c) {
    const ColumnView& column = table_.columns[needed_[c]];
    if (column.stride != 1) copies_[c] = read_block(column, first, size);
    pointers[needed_[c]] = column.stride == 1 ? column.data + first : copies_[c].data();
  }
  return {std::move(pointers), size};
}

Arr read_block(const ColumnView& column, Index first, Index size, double otherwise) {
  if (!column.data) return Arr::Constant(size, otherwise);
  Arr values(size);
  for (Index i = 0; i < size; ++i) values[i] = column[first + i];
  return values;
}

}  // namespace termwise
