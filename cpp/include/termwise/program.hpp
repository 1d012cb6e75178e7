// Arithmetic over columns, run on a block of rows at a time so that intermediate values stay in the cache.
#pragma once

#include "termwise/common.hpp"

namespace termwise {

// Operands are slots: first the inputs, then the constants, then scratch space.
struct Program {
  // NaN passes through every operation. `finite`, a divisor and `output` turn an infinity into NaN.
  enum Operation : int { add, subtract, multiply, divide, sqrt, maximum, minimum, equal, finite, output, external };
  struct Step {
    Operation operation;
    int left, right;  // an operation of one operand has it twice
    int result;       // a scratch slot, or for `output` a column of the result
  };
  int inputs = 0, scratch = 0, outputs = 0;
  std::vector<double> constants;
  std::vector<Step> steps;
};

struct ProgramRun {
  std::ptrdiff_t rows = 0, block = 0;
  std::vector<Matrix> inputs;  // one column each
  double* slots = nullptr;     // room for `block` values in every slot
  double* out = nullptr;       // column-major
  // Carries out an `external` step in place, on the first values of its result's slot.
  std::function<void(int step, std::ptrdiff_t rows)> external;
};

}  // namespace termwise
