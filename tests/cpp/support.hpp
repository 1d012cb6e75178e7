// Checks, and seeded data with a planted solution.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "termwise/common.hpp"

#define CHECK(condition)                                                 \
  do {                                                                   \
    if (condition) break;                                                \
    std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
    std::exit(1);                                                        \
  } while (false)

template <class Error, class Call>
bool raises(const Call& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

// Correlated positive columns, and a target of 2 x3 - 3 x7 + noise.
struct Planted {
  Planted(int rows, int columns, double noise) : values(rows * columns) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> uniform(1, 3);
    data.values = termwise::Matrix::row_major(values.data(), rows, columns);
    for (int i = 0; i < rows; ++i) {
      const double shared = uniform(random);
      for (int j = 0; j < columns; ++j) values[i * columns + j] = shared + uniform(random);
      data.target.push_back(2 * data.values(i, 3) - 3 * data.values(i, 7) + noise * (uniform(random) - 2));
    }
  }
  Planted(const Planted&) = delete;

  std::vector<double> values;
  termwise::Data data;
};
