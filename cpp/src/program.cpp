#include "program.hpp"

#include "runtime/checks.hpp"
#include "runtime/numeric.hpp"

namespace termwise {
namespace {

constexpr Index kShortBlock = 512;

void require_valid(const Program& program, const ProgramRun& run) {
  require(run.rows >= 0 && run.block > 0 && program.scratch >= 0, "a program's sizes must not be negative");
  require_length(run.inputs.size(), program.inputs, "inputs", "input slots");
  for (const Matrix& input : run.inputs) require_length(input.rows, run.rows, "an input", "rows");
  const int fixed = program.inputs + count(program.constants), slots = fixed + program.scratch;
  for (const Program::Step& step : program.steps) {
    const bool placed = step.operation == Program::output ? step.result >= 0 && step.result < program.outputs
                                                          : step.result >= fixed && step.result < slots;
    require(placed && std::min(step.left, step.right) >= 0 && std::max(step.left, step.right) < slots,
            "a step's slot is out of range");
  }
}

// Returns how many results are NaN, if asked to count them.
template <bool kCounts = false, class Function>
Index map_packs(const double* left, const double* right, double* out, Index size, const Function& function) {
  Index i = 0, undefined = 0;
  Pack total{};
#pragma GCC unroll 4
  for (; i + kLanes <= size; i += kLanes) {
    const Pack value = function(load(left + i), load(right + i));
    if (kCounts) total += select(value == value, 0, 1);
    store(out + i, value);
  }
  for (; i < size; ++i) {
    out[i] = function(broadcast(left[i]), broadcast(right[i]))[0];
    undefined += std::isnan(out[i]);
  }
  return kCounts ? undefined + static_cast<Index>(sum(total)) : 0;
}

Pack finite_or_nan(Pack a) { return select(a - a == 0, a, std::numeric_limits<double>::quiet_NaN()); }

void compute(Program::Operation operation, const double* left, const double* right, double* out, Index size) {
  const auto each = [&](const auto& function) { map_packs(left, right, out, size, function); };
  switch (operation) {
    case Program::add:
      return each([](Pack a, Pack b) { return a + b; });
    case Program::subtract:
      return each([](Pack a, Pack b) { return a - b; });
    case Program::multiply:
      return each([](Pack a, Pack b) { return a * b; });
    case Program::divide:
      return each([](Pack a, Pack b) { return a / finite_or_nan(b); });
    case Program::sqrt:
      return each([](Pack a, Pack) { return square_root(a); });
    case Program::maximum:
      return each([](Pack a, Pack b) { return select(a < b, b, a); });
    case Program::minimum:
      return each([](Pack a, Pack b) { return select(a > b, b, a); });
    case Program::equal:
      return each([](Pack a, Pack b) { return select(a == b, 1, a - a); });
    case Program::finite:
      return each([](Pack a, Pack) { return finite_or_nan(a); });
    default:
      require(false, "unknown operation");
  }
}

// The position of an addition whose result the last step outputs, so that it can go straight there; -1 if none.
int closing_addition(const std::vector<Program::Step>& steps) {
  const int at = count(steps) - 2;
  const bool closes = at >= 0 && steps[at].operation == Program::add && steps.back().operation == Program::output &&
                      steps.back().left == steps[at].result;
  return closes ? at : -1;
}

}  // namespace

std::ptrdiff_t run_program(const Program& program, const ProgramRun& run) {
  require_valid(program, run);
  const auto slot = [&](int index) { return run.slots + index * run.block; };
  std::vector<const double*> values(program.inputs + program.constants.size() + program.scratch);
  for (int s = 0; s < count(values); ++s) values[s] = slot(s);
  for (int c = 0; c < count(program.constants); ++c)
    std::fill_n(slot(program.inputs + c), run.block, program.constants[c]);
  const int closing = closing_addition(program.steps);
  Index undefined = 0;
  for (Index first = 0; first < run.rows; first += run.block) {
    const Index size = std::min(run.block, run.rows - first);
    for (int s = 0; s < program.inputs; ++s) {
      const Matrix& input = run.inputs[s];
      if (input.row_stride == 1) values[s] = &input(first, 0);
      // The steps read one column at a time, which would leave the memory idle in between. With narrower
      // packs they are slow enough for the processor's own prefetching to keep up.
      if (kLanes == 8 && input.row_stride == 1 && run.block <= kShortBlock && first + 3 * run.block <= run.rows) {
        for (Index i = 0; i < size; i += 8) prefetch(values[s] + 2 * run.block + i);
      }
      for (Index i = 0; input.row_stride != 1 && i < size; ++i) slot(s)[i] = input(first + i, 0);
    }
    for (int s = 0; s < count(program.steps); ++s) {
      const auto [operation, left, right, result] = program.steps[s];
      if (s == closing) {
        double* out = run.out + program.steps.back().result * run.rows + first;
        undefined += map_packs<true>(values[left], values[right], out, size,
                                     [](Pack a, Pack b) { return finite_or_nan(a + b); });
        break;
      }
      if (operation == Program::output) {
        double* out = run.out + result * run.rows + first;
        undefined +=
            map_packs<true>(values[left], values[left], out, size, [](Pack a, Pack) { return finite_or_nan(a); });
      } else if (operation == Program::external) {
        if (left != result) std::copy_n(values[left], size, slot(result));
        run.external(s, size);
      } else {
        compute(operation, values[left], values[right], slot(result), size);
      }
    }
  }
  return undefined;
}

}  // namespace termwise
