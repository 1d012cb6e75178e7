// Types that every part of the core shares.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

namespace termwise {

// A view of the caller's numbers, one row per observation. The core never writes to it or keeps it after a call.
struct Matrix {
  const double* data = nullptr;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t columns = 0;
  std::ptrdiff_t row_stride = 0;  // both strides count elements
  std::ptrdiff_t column_stride = 0;

  static Matrix row_major(const double* data, std::ptrdiff_t rows, std::ptrdiff_t columns) {
    return {data, rows, columns, columns, 1};
  }
  static Matrix column_major(const double* data, std::ptrdiff_t rows, std::ptrdiff_t columns) {
    return {data, rows, columns, 1, rows};
  }
  const double& operator()(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return data[row * row_stride + column * column_stride];
  }
};

// Columns of raw values and the target that they should explain.
struct Data {
  Matrix values;
  std::vector<double> target;
  std::vector<double> weights;  // empty for equal weights; a weight of 2 acts as a repeated row, 0 as no row
  std::vector<int> groups;      // empty, or an id per column: columns sharing an id of 0 or more exclude each other
};

// How a long call runs. Both callbacks run on the calling thread; an exception from either ends the call and passes
// through it. Results never depend on `threads`.
struct Control {
  int threads = 1;
  double time_limit = std::numeric_limits<double>::infinity();  // seconds; a search then returns its best so far
  std::function<void()> poll;                                   // called about 20 times a second
  std::function<void(int done, int total)> progress;
};

}  // namespace termwise
