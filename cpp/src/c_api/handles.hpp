// What the handles of the C interface hold, and what all of its functions share.
#pragma once

#include <stdexcept>

#include "termwise/termwise.h"
#include "termwise/text.hpp"

struct termwise_data {
  termwise_data() = default;
  termwise_data(const termwise_data&) = delete;

  std::vector<double> cells;
  termwise::Data data;  // views `cells`
  std::vector<double> exposure;
  std::vector<int> row_groups;
  std::vector<termwise::ColumnInfo> columns;
  termwise::Folds folds;
  termwise::Names names;
};

struct termwise_options {
  termwise::FitOptions fit;
  termwise::SearchPlan plan;
  termwise::Control control;
  termwise_callback callback = nullptr;
  void* context = nullptr;
};

namespace termwise::c_api {

// Call it while handling an exception. It keeps the message, and returns the status.
termwise_status record_failure() noexcept;

template <class Work>
termwise_status guarded(const Work& work) noexcept {
  try {
    work();
    return TERMWISE_OK;
  } catch (...) {
    return record_failure();
  }
}

void require_argument(bool condition, const std::string& message);
void require_below(std::size_t index, std::size_t size, const char* name);

template <class Value>
Value* given(Value* pointer, const char* name) {
  if (pointer == nullptr) require_argument(false, std::string(name) + " is NULL");
  return pointer;
}

// Sets *out to the new object that `make` returns, or to NULL on failure.
template <class Object, class Make>
termwise_status create(Object** out, const Make& make) noexcept {
  return guarded([&] {
    *given(out, "the output") = nullptr;
    *out = make();
  });
}

template <class Value, class Source>
void set_optional(Value* out, const Source& value) {
  if (out != nullptr) *out = value;
}

template <class Value>
std::vector<Value> copy_of(const Value* values, std::size_t count, const char* name) {
  if (count == 0) return {};
  // A negative number that has been cast to size_t ends here.
  require_argument(count <= std::size_t{std::numeric_limits<int>::max()}, std::string(name) + " is too long");
  return {given(values, name), values + count};
}

Matrix matrix_view(const double* values, std::size_t rows, std::size_t columns, termwise_layout layout);

const termwise_options& or_defaults(const termwise_options* options);
Control control_of(const termwise_options& options);

}  // namespace termwise::c_api
