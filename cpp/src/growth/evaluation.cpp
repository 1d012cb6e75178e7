#include "growth/evaluation.hpp"

namespace termwise {
namespace {

// A pole or edge must lie beyond the nearest value by this share of the way from there to the mean.
constexpr double kClearance = 0.2;

Arr function_of(Function function, Arr u) {
  switch (function) {
    case Function::identity:
      return u;
    case Function::log:
      return u.log();
    case Function::exp:
      return u.exp();
    case Function::sin:
      return u.sin();
    case Function::cos:
      return u.cos();
    case Function::hinge:
      return (u + u.abs()) * 0.5;
    case Function::tanh:
      return u.tanh();
    case Function::is_zero:
      return (u == 0).cast<double>();
  }
  return u;
}

Arr derivative_of(Function function, const Arr& u) {
  switch (function) {
    case Function::identity:
      return Arr::Ones(u.size());
    case Function::log:
      return u.inverse();
    case Function::exp:
      return function_of(function, u);
    case Function::sin:
      return function_of(Function::cos, u);
    case Function::cos:
      return -function_of(Function::sin, u);
    case Function::hinge:
      return (u > 0).cast<double>();
    case Function::tanh:
      return 1 - function_of(function, u).square();
    case Function::is_zero:
      break;
  }
  return Arr::Zero(u.size());
}

Arr raised(Arr base, double power) {
  if (power == 1) return base;
  if (!is_half_integer(power) || std::abs(power) > 16) {
    return function_of(Function::exp, power * function_of(Function::log, std::move(base)));
  }
  const int halves = static_cast<int>(2 * std::abs(power));
  Arr result = halves % 2 == 1 ? Arr(base.sqrt()) : halves > 0 ? base : Arr::Ones(base.size());
  for (int i = 0; i < (halves - 1) / 2; ++i) result *= base;
  if (power < 0) result = result.inverse();
  return result;
}

// Whether the factor's argument adds up positive parts only. In log(1 + x), as for a count, x may be zero.
bool is_positive_by_form(const Columns& columns, const Factor& factor) {
  bool positive = factor.offset >= 0;
  for (const Addend& addend : factor.addends) {
    positive = positive && addend.coefficient > 0;
    if (factor.function == Function::log && factor.offset == 1 && is_bare(addend.product) &&
        columns[addend.product[0].column].minCoeff() == 0)
      continue;
    for (const Factor& inner : addend.product) {
      if (!positive || inner.function == Function::exp) continue;
      positive = inner.column >= 0 ? columns[inner.column].minCoeff() > 0
                                   : inner.function == Function::identity && is_positive_by_form(columns, inner);
    }
  }
  return positive;
}

bool is_clear_of_zero(const Arr& values, bool either_side) {
  const double low = values.minCoeff(), mean = values.mean();
  if (low > 0) return low >= kClearance * (mean - low);
  return either_side && is_clear_of_zero(-values, false);
}

}  // namespace

Columns::Columns(const Matrix& values, const Indices& rows, const std::vector<std::vector<double>>& extra)
    : x_(round_up(count(rows) + count(extra), kLanes), values.columns), logarithms_(values.columns) {
  for (Index j = 0; j < values.columns; ++j) {
    for (Index i = 0; i < length(); ++i) x_(i, j) = values(rows[i < count(rows) ? i : 0], j);
    for (int e = 0; e < count(extra); ++e) x_(count(rows) + e, j) = extra[e][j];
  }
}

const Arr& Columns::logarithm(int column) const {
  if (logarithms_[column].size() == 0) logarithms_[column] = function_of(Function::log, (*this)[column]);
  return logarithms_[column];
}

Arr Columns::argument(const Factor& factor, bool* tame) const {
  Arr u;
  for (const Addend& addend : factor.addends) {
    const auto add = [&](const auto& values) {
      u.size() == 0 ? u = factor.offset + addend.coefficient* values : u += addend.coefficient * values;
    };
    is_bare(addend.product) ? add((*this)[addend.product[0].column]) : add(evaluate(addend.product, tame));
  }
  return u;
}

Arr Columns::evaluate(const Factor& factor, bool* tame) const {
  if (factor.column >= 0) return raised((*this)[factor.column], factor.power);
  Arr u = argument(factor, tame);
  // A hinge that hardly ever bends is a sum in disguise.
  if (tame && factor.function == Function::hinge) *tame = *tame && 50 * (u < 0).count() >= length();
  const bool whole = factor.power == std::round(factor.power), bounded = factor.power < 0 || !whole;
  if (tame && (bounded || factor.function == Function::log)) {
    // Positive columns answer for their own distance from zero.
    const bool positive = is_positive_by_form(*this, factor);
    if (factor.function == Function::log) *tame = *tame && (positive || is_clear_of_zero(u, false));
    if (bounded && !(positive && factor.function == Function::identity)) {
      *tame = *tame && is_clear_of_zero(function_of(factor.function, u), whole);
    }
  }
  return raised(function_of(factor.function, std::move(u)), factor.power);
}

Arr Columns::evaluate(const Product& product, bool* tame, const Factor* skip) const {
  Arr result, exponent;  // columns with free powers share one exponential
  for (const Factor& factor : product) {
    if (&factor == skip) continue;
    if (factor.column >= 0 && has_free_power(factor)) {
      if (exponent.size() == 0) exponent.setZero(length());
      exponent += factor.power * logarithm(factor.column);
    } else if (result.size() == 0) {
      result = evaluate(factor, tame);
    } else if (factor.column >= 0 && factor.power == 1) {
      result *= (*this)[factor.column];
    } else {
      result *= evaluate(factor, tame);
    }
  }
  if (result.size() == 0) result.setOnes(length());
  if (exponent.size() > 0) result *= function_of(Function::exp, std::move(exponent));
  return result;
}

Arr Columns::slope(const Factor& factor) const {
  if (factor.function == Function::identity && factor.power == 1) return Arr::Ones(length());
  const Arr u = argument(factor);
  Arr result = derivative_of(factor.function, u);
  if (factor.power != 1) result *= factor.power * raised(function_of(factor.function, u), factor.power - 1);
  return result;
}

Arr Columns::sensitivity(const Product& product, int position) const {
  Arr result = slope(product[position]);
  if (count(product) > 1) result *= evaluate(product, nullptr, &product[position]);
  return result;
}

void Columns::differentiate(const Product& product, const Arr& scale, std::vector<Arr>& out) const {
  Arr whole;
  for (int position = 0; position < count(product); ++position) {
    const Factor& factor = product[position];
    if (has_free_power(factor)) {
      if (whole.size() == 0) whole = scale * evaluate(product);
      out.push_back(factor.column >= 0
                        ? Arr(whole * logarithm(factor.column))
                        : whole * function_of(Function::log, function_of(factor.function, argument(factor))));
    }
    if (factor.column >= 0 || factor.function == Function::is_zero) continue;
    const Arr inner = scale * sensitivity(product, position);
    if (has_free_offset(factor)) out.push_back(inner);
    for (int a = 0; a < count(factor.addends); ++a) {
      const Addend& addend = factor.addends[a];
      if (has_free_coefficient(factor, a)) out.push_back(inner * evaluate(addend.product));
      if (count(addend.product) == 1 && addend.product[0].column >= 0 && !has_free_power(addend.product[0])) continue;
      differentiate(addend.product, inner * addend.coefficient, out);
    }
  }
}

}  // namespace termwise
