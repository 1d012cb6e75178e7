#include "expression/ranges.hpp"

namespace termwise {
namespace {

ArgumentRanges argument_ranges(const Factor& factor, const Box& box) {
  return {argument_range(factor, box), range_of(factor.second, box), factor};
}

Interval base_range(const Factor& factor, const Box& box) {
  if (factor.column >= 0) return box[factor.column];
  const Operator& function = operator_of(factor.function);
  const ArgumentRanges inner = argument_ranges(factor, box);
  const bool defined = inner.u.is_finite() && inner.v.is_finite() && inner.u.lies_within(function.domain);
  return defined ? function.range(inner) : kWholeLine;
}

Interval factor_range(const Factor& factor, const Box& box) {
  const Interval base = base_range(factor, box);
  return base.is_finite() ? raised(base, factor.power) : kWholeLine;
}

bool is_zero(const Interval& range) { return range.low == 0 && range.high == 0; }

// A part that does not move adds nothing, however steep the function around it.
Interval chained(const Interval& outer, const Interval& inner) {
  return is_zero(inner) || is_zero(outer) ? Interval{} : outer * inner;
}

Interval base_slope(const Factor& factor, const Box& box, int column) {
  if (factor.column >= 0) return factor.column == column ? Interval{1, 1} : Interval{};
  Interval inner[2] = {{}, slope_range(factor.second, box, column)};
  for (const Addend& addend : factor.addends) {
    inner[0] = inner[0] + addend.coefficient * slope_range(addend.product, box, column);
  }
  const Operator& function = operator_of(factor.function);
  Interval total;
  for (int which = 0; which < 2; ++which) {
    if (is_zero(inner[which])) continue;
    if (!function.slope_range[which]) return kWholeLine;
    total = total + chained(function.slope_range[which](argument_ranges(factor, box)), inner[which]);
  }
  return total;
}

}  // namespace

Interval argument_range(const Factor& factor, const Box& box) {
  Interval total{factor.offset, factor.offset};
  for (const Addend& addend : factor.addends) total = total + addend.coefficient * range_of(addend.product, box);
  return total;
}

Interval range_of(const Product& product, const Box& box) {
  Interval total{1, 1};
  for (const Factor& factor : product) {
    const Interval range = factor_range(factor, box);
    if (!range.is_finite()) return kWholeLine;
    total = total * range;
  }
  return total;
}

Interval slope_range(const Product& product, const Box& box, int column) {
  Interval total;
  for (const Factor& factor : product) {
    Interval part = base_slope(factor, box, column);
    if (is_zero(part)) continue;
    if (factor.power != 1) part = chained(factor.power * raised(base_range(factor, box), factor.power - 1), part);
    for (const Factor& other : product) {
      if (&other != &factor) part = chained(factor_range(other, box), part);
    }
    total = total + part;
  }
  return total;
}

}  // namespace termwise
