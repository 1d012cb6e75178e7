#include "expression/limits.hpp"

namespace termwise {
namespace {

using RowMask = Eigen::Array<bool, Eigen::Dynamic, 1>;

// Values that are infinite only at a pole.
struct Extended {
  Arr values;
  RowMask two_sided;  // rows where an infinity has one sign on each side of the pole, as that of 1/x has

  Extended(Index length, double value)
      : values(Arr::Constant(length, value)), two_sided(RowMask::Constant(length, false)) {}

  void undefine(const RowMask& rows) { values = rows.select(std::nan(""), values); }
  // Takes new values, of which any infinity outside `poles` is an overflow.
  void assign(Arr next, const RowMask& poles) {
    values = std::move(next);
    undefine(values.isInf() && !poles);
    two_sided = two_sided && values.isInf();
  }
  // Takes the sum or the product of these values and the other's.
  void combine(Arr next, const Extended& other) {
    two_sided = two_sided || other.two_sided;
    assign(std::move(next), values.isInf() || other.values.isInf());
  }
};

bool has_pole_at_zero(Function function) { return function == Function::log || function == Function::power; }

Extended extended(const Columns& columns, const Product& product, const Factor* skip = nullptr);

Extended extended_base(const Columns& columns, const Factor& factor) {
  Extended u(columns.length(), factor.offset);
  if (factor.column >= 0) {
    u.assign(columns[factor.column], RowMask::Constant(columns.length(), false));
    return u;
  }
  for (const Addend& addend : factor.addends) {
    const Extended part = extended(columns, addend.product);
    u.combine(u.values + addend.coefficient * part.values, part);
  }
  if (factor.function == Function::identity) return u;

  const Operator& function = operator_of(factor.function);
  Extended v = extended(columns, factor.second);
  v.undefine(function.limit == LimitRule::none ? RowMask(v.values.isInf()) : v.two_sided);
  if (function.limit == LimitRule::none) u.undefine(u.values.isInf());
  if (function.limit == LimitRule::one_sided) u.undefine(u.two_sided);
  RowMask poles = u.values.isInf() || v.values.isInf();
  if (has_pole_at_zero(factor.function)) poles = poles || u.values == 0;
  Arguments arguments{std::move(u.values), std::move(v.values), factor};
  function.value(arguments);
  u.two_sided.setConstant(false);
  u.assign(std::move(arguments.u), poles);
  return u;
}

Extended extended(const Columns& columns, const Product& product, const Factor* skip) {
  Extended total(columns.length(), 1);
  for (const Factor& factor : product) {
    if (&factor == skip) continue;
    Extended part = extended_base(columns, factor);
    const RowMask poles = part.values.isInf() || part.values == 0;
    if (factor.power < 0) part.two_sided = part.values == 0;
    if (std::abs(std::fmod(factor.power, 2)) != 1) part.two_sided.setConstant(false);
    const Arr power = raised(part.values + 0.0, std::abs(factor.power));  // Adding 0 turns -0 into 0.
    part.assign(factor.power < 0 ? Arr(power.inverse()) : power, poles);
    part.undefine(power.isInf() && !poles);
    total.combine(total.values * part.values, part);
  }
  return total;
}

}  // namespace

bool may_take_limit(const Factor& factor) {
  const auto has_pole = [](const Factor& part) {
    return !is_constant(part) && (part.power < 0 || has_pole_at_zero(part.function));
  };
  if (factor.column >= 0 || (factor.power >= 0 && !operator_of(factor.function).bounded_input)) return false;
  return (factor.power < 0 && has_pole_at_zero(factor.function)) || any_factor(factor.addends, has_pole) ||
         any_factor(factor.second, has_pole);
}

Arr limit_of(const Columns& columns, const Product& product, const Factor* skip) {
  Extended result = extended(columns, product, skip);
  result.undefine(result.values.isInf());
  return std::move(result.values);
}

}  // namespace termwise
