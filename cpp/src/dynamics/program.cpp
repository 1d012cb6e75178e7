#include "dynamics/program.hpp"

namespace termwise::dynamics {

Program::Program(const Form& rates, int columns) : zero_(columns), one_(columns + 1), registers_(columns + 2) {
  registers_[one_] = 1;
  for (const Product& rate : rates) outputs_.push_back(compile(rate));
}

int Program::constant(double value) {
  if (value == 0 || value == 1) return value == 0 ? zero_ : one_;
  registers_.push_back(value);
  return count(registers_) - 1;
}

int Program::emit(Kind kind, int a, int b, int c) {
  instructions_.push_back({kind, a, b, c, count(registers_)});
  registers_.push_back(0);
  return instructions_.back().out;
}

int Program::times(int a, int b) { return a == one_ ? b : b == one_ ? a : emit(Kind::multiply_add, a, b, zero_); }

int Program::compile(const Product& product) {
  constexpr double kMostMultiplications = 8;  // beyond which std::pow is quicker
  int above = one_, below = one_;
  for (const Factor& factor : product) {
    const int base = compile_base(factor);
    const double power = std::abs(factor.power);
    int& side = factor.power < 0 ? below : above;
    if (is_half_integer(power) && power <= kMostMultiplications) {
      for (int i = 1; i <= power; ++i) side = times(side, base);
      if (!is_whole(power)) side = times(side, emit(Kind::root, base, zero_, zero_));
    } else {
      side = times(side, emit(Kind::power, base, constant(power), zero_));
    }
  }
  return below == one_ ? above : emit(Kind::divide, above, below, zero_);
}

int Program::compile_base(const Factor& factor) {
  if (factor.column >= 0) return factor.column;
  int sum = constant(factor.offset);
  for (const Addend& addend : factor.addends) {
    const int term = compile(addend.product), weight = constant(addend.coefficient);
    sum = sum == zero_ ? times(weight, term) : emit(Kind::multiply_add, weight, term, sum);
  }
  if (factor.function == Function::identity) return sum;
  const int second = compile(factor.second);
  calls_.push_back({Arr(1), Arr(1), factor});
  return emit(Kind::call, sum, second, count(calls_) - 1);
}

void Program::run(double* rates) {
  double* const r = registers_.data();
  for (const auto& [kind, a, b, c, out] : instructions_) {
    if (kind == Kind::multiply_add) {
      r[out] = r[a] * r[b] + r[c];
    } else if (kind == Kind::divide) {
      r[out] = r[a] / r[b];
    } else if (kind == Kind::root) {
      r[out] = std::sqrt(r[a]);
    } else if (kind == Kind::power) {
      r[out] = std::pow(r[a], r[b]);
    } else {
      Arguments& call = calls_[c];
      call.u[0] = r[a];
      call.v[0] = r[b];
      operator_of(call.factor.function).value(call);
      r[out] = call.u[0];
    }
  }
  for (int i = 0; i < count(outputs_); ++i) rates[i] = r[outputs_[i]];
}

}  // namespace termwise::dynamics
