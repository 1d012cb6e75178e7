// Rates flattened into instructions. An integrator needs them at one point after another, where the evaluator's arrays
// would cost far more than the arithmetic.
#pragma once

#include "expression/tree.hpp"

namespace termwise::dynamics {

class Program {
 public:
  // The rates must outlive the program, which reads their constants now.
  Program(const Form& rates, int columns);

  // The values of the columns, which the caller sets before `run`.
  double* point() { return registers_.data(); }
  void run(double* rates);

 private:
  enum class Kind { multiply_add, divide, root, power, call };
  struct Instruction {
    Kind kind;
    int a, b, c, out;  // registers: a*b + c, a/b, sqrt(a), a^b, or the function in calls_[c] of a and b
  };

  int constant(double value);
  int emit(Kind kind, int a, int b, int c);
  int times(int a, int b);
  int compile(const Product& product);
  int compile_base(const Factor& factor);

  int zero_, one_;
  std::vector<double> registers_;
  std::vector<Instruction> instructions_;
  std::vector<Arguments> calls_;
  Indices outputs_;
};

}  // namespace termwise::dynamics
