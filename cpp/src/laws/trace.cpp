#include "laws/trace.hpp"

namespace termwise::laws {
namespace {

bool has_whole_power(const Factor& factor) { return !factor.free_power && is_whole(factor.power); }

double passes_of(Function function) {
  return operator_of(function).dimensions == DimensionRule::keeps ? 1 : kFunctionPasses;
}

void multiply(Arr& product, const Arr& factor) {
  if (product.size() == 0) {
    product = factor;
  } else {
    product *= factor;
  }
}

}  // namespace

Trace::Trace(Workspace& space, Formula& formula) : space_(space) {
  sums.reserve(kMostAddends);
  add_sum(formula);
}

int Trace::add_sum(Factor& factor) {
  const int index = count(sums);
  const int places_before = count(places);
  sums.emplace_back().factor = &factor;
  if (factor.free_power) places.push_back({{Constant::power, &factor.power, &factor.free_power, &factor}, index, -1});
  if (factor.free_offset && index > 0) {
    places.push_back({{Constant::offset, &factor.offset, &factor.free_offset, &factor}, index, -1});
  }
  std::vector<Part> parts(factor.addends.size());
  for (int a = 0; a < count(parts); ++a) {
    Part& part = parts[a];
    Addend& addend = factor.addends[a];
    part.addend = &addend;
    if (addend.free && index > 0) {
      places.push_back({{Constant::coefficient, &addend.coefficient, &addend.free, &factor}, index, a});
    }
    const int before = count(places);
    for (Factor& inner : addend.product) {
      space_.work.add(kNodeWork);
      if (!inner.addends.empty()) {
        part.sums.push_back(add_sum(inner));
      } else if (inner.free_power) {
        part.has_free_powers = true;
        places.push_back({{Constant::power, &inner.power, &inner.free_power, &inner}, index, a});
      } else if (inner.power != 0) {
        multiply(part.fixed, space_.view.columns.evaluate(inner));
      }
    }
    part.varies = count(places) > before;
  }
  sums[index].parts = std::move(parts);
  sums[index].end = count(sums);
  sums[index].varies = count(places) > places_before;
  return index;
}

void Trace::evaluate() {
  for (Part& part : sums[0].parts) evaluate_part(part);
  is_fresh_ = false;
}

void Trace::evaluate_part(Part& part) {
  if (!part.varies && !is_fresh_) return;
  const View& view = space_.view;
  if (part.has_free_powers) {
    part.monomial.setZero(view.length());
    for (const Factor& factor : part.addend->product) {
      if (factor.column >= 0 && factor.free_power) part.monomial += factor.power * view.logarithms[factor.column];
    }
    part.monomial = part.monomial.exp();
    for (const Factor& factor : part.addend->product) {
      if (factor.column < 0 || !factor.free_power || view.is_positive(factor.column)) continue;
      part.monomial = (view.columns[factor.column] > 0).select(part.monomial, factor.power > 0 ? 0 : kInfinity);
    }
    if (part.fixed.size() > 0) part.monomial *= part.fixed;
    space_.count_passes(kFunctionPasses + count(part.addend->product));
  } else if (is_fresh_) {
    part.monomial = std::move(part.fixed);
  }
  for (int sum : part.sums) evaluate_sum(sums[sum]);
  part.value = value_without(part, -1);
}

Arr Trace::value_without(const Part& part, int sum) const {
  Arr value = part.monomial;
  for (int other : part.sums) {
    if (other != sum) multiply(value, sums[other].value);
  }
  if (value.size() == 0) value.setOnes(space_.view.length());
  space_.count_passes(1 + count(part.sums));
  return value;
}

void Trace::evaluate_sum(Sum& sum) {
  if (!sum.varies && !is_fresh_) return;
  const Factor& factor = *sum.factor;
  sum.argument.setConstant(space_.view.length(), factor.offset);
  for (Part& part : sum.parts) {
    evaluate_part(part);
    sum.argument += part.addend->coefficient * part.value;
  }
  const Operator& function = operator_of(factor.function);
  if (is_fresh_ && function.arguments() == 2) sum.second = space_.view.columns.evaluate(factor.second);
  Arguments arguments{sum.argument, sum.second, factor};
  sum.strays = function.domain.low > -kInfinity &&
               !Interval{sum.argument.minCoeff(), sum.argument.maxCoeff()}.lies_within(function.domain);
  if (sum.strays && factor.function == Function::log) {
    arguments.u = arguments.u.abs();
  } else if (sum.strays) {
    arguments.u = arguments.u.max(function.domain.low).min(function.domain.high);
  }
  function.value(arguments);
  sum.base = std::move(arguments.u);
  if (has_whole_power(factor) || sum.base.minCoeff() >= 0) {
    sum.value = raised(sum.base, factor.power);
  } else {
    sum.strays = true;
    sum.value = raised(sum.base.abs(), factor.power);
    if (factor.power > 0) sum.value = (sum.base < 0).select(-sum.value, sum.value);
  }
  const double power_passes = factor.power == 1 ? 1 : (2 - is_half_integer(factor.power)) * kFunctionPasses;
  space_.count_passes(2 + count(sum.parts) + passes_of(factor.function) + power_passes);
}

Arr Trace::derivative_of(Sum& sum) {
  const Factor& factor = *sum.factor;
  Arr slope = sum.by_value;
  if (factor.power == 2 && !factor.free_power) {
    slope *= 2 * sum.base;
  } else if (factor.power != 1) {
    slope *= factor.power * sum.value / sum.base;
  }
  const auto inner = operator_of(factor.function).slope[0];
  if (factor.function == Function::exp) {
    slope *= sum.base;
  } else if (factor.function != Function::identity) {
    slope *= inner({sum.argument, sum.second, factor});
    space_.count_passes(passes_of(factor.function));
  }
  space_.count_passes(2);
  return slope;
}

void Trace::differentiate(bool everywhere) {
  sums[0].by_argument = space_.view.sqrt_weights;
  for (const Sum& outer : sums) {
    for (const Part& part : outer.parts) {
      for (int inner : part.sums) {
        Sum& sum = sums[inner];
        if (!sum.varies && !everywhere) continue;
        sum.by_value = part.addend->coefficient * outer.by_argument * value_without(part, inner);
        sum.by_argument = derivative_of(sum);
        if (!std::isfinite(sum.by_argument.sum()))
          sum.by_argument = sum.by_argument.isFinite().select(sum.by_argument, 0);
      }
    }
  }
}

Arr Trace::derivative(const Place& place) const {
  const Sum& sum = sums[place.sum];
  space_.count_passes(2);
  if (place.kind == Constant::offset) return sum.by_argument;
  if (place.part < 0) {
    space_.count_passes(kFunctionPasses);
    return (sum.base == 0).select(0, sum.by_value * sum.value * sum.base.abs().log());
  }
  const Part& part = sum.parts[place.part];
  if (place.kind == Constant::coefficient) return sum.by_argument * part.value;
  return part.addend->coefficient * sum.by_argument * part.value * space_.view.logarithms[place.owner->column];
}

bool Trace::strays() const {
  return std::any_of(sums.begin(), sums.end(), [](const Sum& sum) { return sum.strays; });
}

}  // namespace termwise::laws
