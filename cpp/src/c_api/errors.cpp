// Exceptions as statuses, and the checks that C's pointers and sizes need.
#include <cstdio>
#include <system_error>

#include "c_api/handles.hpp"

namespace termwise::c_api {
namespace {

thread_local char last_error[1024];  // of a fixed size, so that a lack of memory can be reported

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("the callback interrupted the call") {}
};

termwise_status record(termwise_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

}  // namespace

termwise_status record_failure() noexcept {
  try {
    throw;
  } catch (const std::invalid_argument& error) {
    return record(TERMWISE_INVALID_ARGUMENT, error.what());
  } catch (const std::out_of_range& error) {
    return record(TERMWISE_OUT_OF_RANGE, error.what());
  } catch (const std::bad_alloc&) {
    return record(TERMWISE_OUT_OF_MEMORY, "there is not enough memory");
  } catch (const std::system_error& error) {
    return record(TERMWISE_SYSTEM_ERROR, error.what());
  } catch (const Interrupted& error) {
    return record(TERMWISE_INTERRUPTED, error.what());
  } catch (const std::exception& error) {
    return record(TERMWISE_FAILURE, error.what());
  } catch (...) {
    return record(TERMWISE_FAILURE, "an unknown exception was thrown");
  }
}

void require_argument(bool condition, const std::string& message) {
  if (!condition) throw std::invalid_argument(message);
}

void require_below(std::size_t index, std::size_t size, const char* name) {
  if (index < size) return;
  throw std::out_of_range(std::string(name) + " " + std::to_string(index) + " is out of range for " +
                          std::to_string(size) + " entries");
}

Matrix matrix_view(const double* values, std::size_t rows, std::size_t columns, termwise_layout layout) {
  constexpr std::size_t kLongest = std::numeric_limits<int>::max() / 2;
  require_argument(rows < kLongest && columns < kLongest, "the matrix is too large");
  require_argument(columns > 0, "there are no columns");
  require_argument(layout == TERMWISE_ROW_MAJOR || layout == TERMWISE_COLUMN_MAJOR, "the layout is unknown");
  if (rows > 0) given(values, "values");
  const auto view = layout == TERMWISE_ROW_MAJOR ? Matrix::row_major : Matrix::column_major;
  return view(values, static_cast<std::ptrdiff_t>(rows), static_cast<std::ptrdiff_t>(columns));
}

Control control_of(const termwise_options& options) {
  Control control = options.control;
  if (options.callback == nullptr) return control;
  const auto last = std::make_shared<std::pair<int, int>>();
  control.poll = [&options, last] {
    if (options.callback(options.context, last->first, last->second) != 0) throw Interrupted();
  };
  control.progress = [poll = control.poll, last](int done, int total) {
    *last = {done, total};
    poll();
  };
  return control;
}

}  // namespace termwise::c_api

const char* termwise_last_error() { return termwise::c_api::last_error; }

const char* termwise_version() { return TERMWISE_VERSION; }
