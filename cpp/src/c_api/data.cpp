#include <algorithm>
#include <cmath>
#include <map>

#include "c_api/handles.hpp"

using namespace termwise::c_api;

namespace {

void require_count(std::size_t count, std::ptrdiff_t expected, const char* name, const char* unit) {
  require_argument(count == static_cast<std::size_t>(expected), std::string(name) + " has length " +
                                                                    std::to_string(count) + ", but there are " +
                                                                    std::to_string(expected) + " " + unit);
}

template <class Value>
std::vector<Value> for_each_row(const termwise_data* data, const Value* values, std::size_t count, const char* name) {
  require_count(count, given(data, "data")->data.values.rows, name, "rows");
  return copy_of(values, count, name);
}

std::vector<std::string> strings_of(const char* const* texts, std::size_t count, const char* name) {
  std::vector<std::string> strings;
  for (const char* text : copy_of(texts, count, name)) strings.emplace_back(given(text, "a name or a label"));
  return strings;
}

// Takes the names if an equation can be written with them.
void set_names(termwise_data& data, termwise::Names names) {
  termwise::to_text(termwise::Equation{}, names);
  data.names = std::move(names);
}

termwise::ColumnInfo& info_of(termwise_data* data, std::size_t column) {
  require_below(column, given(data, "data")->columns.size(), "column");
  return data->columns[column];
}

}  // namespace

termwise_status termwise_data_create(const double* values, size_t rows, size_t columns, termwise_layout layout,
                                     const double* target, termwise_data** data) {
  return create(data, [&] {
    require_argument(rows > 0, "there are no rows");
    auto own = std::make_unique<termwise_data>();
    own->data.values = matrix_view(values, rows, columns, layout);
    own->data.target = copy_of(target, rows, "target");
    own->cells.assign(values, values + rows * columns);
    own->data.values.data = own->cells.data();
    own->columns.resize(columns);
    return own.release();
  });
}

void termwise_data_free(termwise_data* data) { delete data; }

termwise_status termwise_data_set_names(termwise_data* data, const char* const* columns, size_t count,
                                        const char* target) {
  return guarded([&] {
    require_count(count, given(data, "data")->data.values.columns, "the list of names", "columns");
    termwise::Names names = data->names;
    names.columns = strings_of(columns, count, "the list of names");
    names.target = given(target, "the target's name");
    set_names(*data, std::move(names));
  });
}

termwise_status termwise_data_set_levels(termwise_data* data, size_t column, const char* const* labels, size_t count) {
  return guarded([&] {
    termwise::ColumnInfo& info = info_of(data, column);
    const termwise::Matrix& values = data->data.values;
    for (std::ptrdiff_t row = 0; row < values.rows; ++row) {
      const double code = values(row, static_cast<std::ptrdiff_t>(column));
      if (std::isnan(code) || (code >= 0 && code < static_cast<double>(count) && code == std::floor(code))) continue;
      throw std::invalid_argument("row " + std::to_string(row) + " of column " + std::to_string(column) +
                                  " is not the code of one of its " + std::to_string(count) + " labels");
    }
    termwise::Names names = data->names;
    names.levels.resize(std::max(names.levels.size(), column + 1));
    names.levels[column] = strings_of(labels, count, "labels");
    set_names(*data, std::move(names));
    info.levels = static_cast<int>(count);
  });
}

termwise_status termwise_data_set_monotone(termwise_data* data, size_t column, int direction) {
  return guarded([&] {
    require_argument(direction >= -1 && direction <= 1, "the direction must be 1, -1 or 0");
    info_of(data, column).monotone = direction;
  });
}

termwise_status termwise_data_set_weights(termwise_data* data, const double* weights, size_t count) {
  return guarded([&] { data->data.weights = for_each_row(data, weights, count, "weights"); });
}

termwise_status termwise_data_set_exposure(termwise_data* data, const double* exposure, size_t count,
                                           const char* name) {
  return guarded([&] {
    std::vector<double> values = for_each_row(data, exposure, count, "exposure");
    termwise::Names names = data->names;
    names.exposure = given(name, "the exposure's name");
    require_argument(!names.exposure.empty(), "the exposure's name is empty");
    set_names(*data, std::move(names));
    data->exposure = std::move(values);
  });
}

termwise_status termwise_data_set_groups(termwise_data* data, const int* groups, size_t count) {
  return guarded([&] { data->row_groups = for_each_row(data, groups, count, "groups"); });
}

termwise_status termwise_data_set_folds(termwise_data* data, const int* folds, size_t count) {
  return guarded([&] {
    std::map<int, std::vector<int>> rows_of;
    int row = 0;
    for (int fold : for_each_row(data, folds, count, "folds")) {
      require_argument(fold >= -1, "a fold must be -1, 0 or more");
      if (fold >= 0) rows_of[fold].push_back(row);
      ++row;
    }
    require_argument(!rows_of.empty(), "no row is in a fold");
    std::vector<std::vector<int>> blocks;
    for (auto& [fold, rows] : rows_of) blocks.push_back(std::move(rows));
    data->folds = termwise::Folds::hold_out(std::move(blocks));
  });
}

termwise_status termwise_data_set_exclusions(termwise_data* data, const int* ids, size_t count) {
  return guarded([&] {
    require_count(count, given(data, "data")->data.values.columns, "ids", "columns");
    data->data.groups = copy_of(ids, count, "ids");
  });
}
