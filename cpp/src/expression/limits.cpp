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

bool has_pole(const Factor& factor) {
  return !is_constant(factor) && (factor.power < 0 || has_pole_at_zero(factor.function));
}

// Whether the factor could absorb an infinity, and some pole within it passes the test.
template <class Test>
bool absorbs(const Factor& factor, const Test& is_pole) {
  if (factor.column >= 0 || (factor.power >= 0 && !operator_of(factor.function).bounded_input)) return false;
  return (factor.power < 0 && has_pole_at_zero(factor.function)) || any_factor(factor.addends, is_pole) ||
         any_factor(factor.second, is_pole);
}

// False only if the factor is a column, a constant or a power of a product of those, and none of them is ever zero.
bool may_be_zero(const Columns& columns, const Factor& factor) {
  if (factor.column >= 0) return (columns[factor.column] == 0).any();
  if (factor.function != Function::identity && factor.function != Function::power) return true;
  if (factor.addends.empty()) return factor.offset == 0;
  const Product& base = factor.addends[0].product;
  return count(factor.addends) > 1 || factor.offset != 0 ||
         std::any_of(base.begin(), base.end(), [&](const Factor& part) { return may_be_zero(columns, part); });
}

}  // namespace

bool may_take_limit(const Factor& factor) { return absorbs(factor, has_pole); }

Arr limit_of(const Columns& columns, const Product& product, const Factor* skip) {
  // A search for starting values meets many NaNs that come from no pole, so those are ruled out quickly.
  const auto is_reached = [&](const Factor& part) { return has_pole(part) && may_be_zero(columns, part); };
  if (std::none_of(product.begin(), product.end(), [&](const Factor& part) { return absorbs(part, is_reached); })) {
    return Arr::Constant(columns.length(), std::nan(""));
  }
  Extended result = extended(columns, product, skip);
  result.undefine(result.values.isInf());
  return std::move(result.values);
}

}  // namespace termwise
