#include "expression/evaluation.hpp"

#include <utility>

#include "expression/limits.hpp"

namespace termwise {
namespace {

constexpr double kMostMultiplications = 16;  // a higher power is quicker through its logarithm

// Turns infinities into NaN.
template <class Values>
auto bounded(const Values& values) {
  return values + (values - values);
}
void bound(Arr& values) { values = bounded(values); }

// Correctly rounded, as Eigen's own roots are not on every processor.
Arr roots_of(Arr values) {
  Index i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) store(&values[i], square_root(load(&values[i])));
  for (; i < values.size(); ++i) values[i] = std::sqrt(values[i]);
  return values;
}

Arr value_of(Arguments arguments) {
  operator_of(arguments.factor.function).value(arguments);
  return std::move(arguments.u);
}

// A derivative that is undefined only because a base is exactly zero is taken as zero, its limit.
Arr zero_at_zero(const Arr& base, const Arr& slope) { return (base == 0).select(0, slope); }

bool has_free(const Product& product) {
  for (const Factor& factor : product) {
    if (factor.free_power || factor.free_offset) return true;
    for (const Addend& addend : factor.addends) {
      if (addend.free || has_free(addend.product)) return true;
    }
    if (!factor.second.empty() && has_free(factor.second)) return true;
  }
  return false;
}

}  // namespace

Arr raised(Arr base, double power) {
  if (power == 1) return base;
  if (power <= 0) bound(base);
  if (!is_half_integer(power) || std::abs(power) > kMostMultiplications) {
    return is_whole(power) ? Arr(base.pow(power)) : (power * base.log()).exp();
  }
  const int halves = static_cast<int>(2 * std::abs(power));
  Arr result = halves % 2 == 1 ? roots_of(base) : halves > 0 ? base : Arr(base * 0 + 1);
  for (int i = 0; i < (halves - 1) / 2; ++i) result *= base;
  if (power < 0) result = result.inverse();
  return result;
}

Columns::Columns(const Mat& matrix) : length_(matrix.rows()) {
  for (Index j = 0; j < matrix.cols(); ++j) columns_.push_back(matrix.data() + j * length_);
}

const Arr& Columns::logarithm(int column) const {
  logarithms_.resize(size());
  if (logarithms_[column].size() == 0) logarithms_[column] = (*this)[column].log();
  return logarithms_[column];
}

Arr Columns::argument(const Factor& factor) const {
  Arr u;
  for (int a = 0; a < count(factor.addends); ++a) {
    const Addend& addend = factor.addends[a];
    const auto add = [&](const auto&... values) {
      if (u.size() == 0) {
        u = (factor.offset + ... + values);
      } else {
        u = (u + ... + values);
      }
    };
    if (is_bare(addend.product) && a + 1 < count(factor.addends) && is_bare(factor.addends[a + 1].product)) {
      const Addend& next = factor.addends[++a];  // Memory serves two columns at once faster than one after another.
      add(addend.coefficient * (*this)[addend.product[0].column], next.coefficient * (*this)[next.product[0].column]);
    } else if (is_bare(addend.product)) {
      add(addend.coefficient * (*this)[addend.product[0].column]);
    } else if (u.size() == 0) {
      u = evaluate(addend.product);
      if (factor.offset != 0 || addend.coefficient != 1) u = factor.offset + addend.coefficient * u;
    } else {
      add(addend.coefficient * evaluate(addend.product));
    }
  }
  if (factor.addends.empty()) u.setConstant(length_, factor.offset);
  return u;
}

Arguments Columns::arguments(const Factor& factor) const {
  const Operator& function = operator_of(factor.function);
  Arguments result{argument(factor), function.arguments() == 2 ? evaluate(factor.second) : Arr{}, factor};
  if (function.bounded_input) {
    bound(result.u);
    bound(result.v);
  }
  return result;
}

Arr Columns::base(const Factor& factor) const {
  return factor.column >= 0 ? Arr((*this)[factor.column]) : value_of(arguments(factor));
}

Arr Columns::evaluate(const Factor& factor) const { return raised(base(factor), factor.power); }

Arr Columns::evaluate(const Product& product, const Factor* skip) const {
  Arr result = without_limits(product, skip);
  if (std::any_of(product.begin(), product.end(), may_take_limit) && std::isnan(result.sum())) {
    result = result.isNaN().select(limit_of(*this, product, skip), result);
  }
  return result;
}

Arr Columns::without_limits(const Product& product, const Factor* skip) const {
  Arr result, exponent;             // columns with free powers share one exponential
  const Factor* leading = nullptr;  // a first factor that is a plain column, which is read where it lies
  const auto times = [&](const auto& values) {
    if (leading) {
      result = (*this)[std::exchange(leading, nullptr)->column] * values;
    } else {
      result *= values;
    }
  };
  const auto over = [&](const auto& values) {
    if (leading) {
      result = (*this)[std::exchange(leading, nullptr)->column] / bounded(values);
    } else {
      result /= bounded(values);
    }
  };
  for (const Factor& factor : product) {
    if (&factor == skip) continue;
    const bool is_column = factor.column >= 0, is_first = !leading && result.size() == 0;
    if (is_column && factor.free_power) {
      if (exponent.size() == 0) exponent.setZero(length_);
      exponent += factor.power * logarithm(factor.column);
    } else if (is_first && is_column && factor.power == 1) {
      leading = &factor;
    } else if (is_first) {
      result = evaluate(factor);
    } else if (is_column && std::abs(factor.power) == 1) {
      factor.power > 0 ? times((*this)[factor.column]) : over((*this)[factor.column]);
    } else {
      factor.power >= 0 ? times(evaluate(factor)) : over(raised(base(factor), -factor.power));
    }
  }
  if (leading) result = (*this)[leading->column];
  if (exponent.size() > 0) return result.size() == 0 ? Arr(exponent.exp()) : result * exponent.exp();
  if (result.size() == 0) result.setOnes(length_);
  return result;
}

Arr Columns::sensitivity(const Product& product, int position) const {
  const Factor& factor = product[position];
  const auto slope = operator_of(factor.function).slope[0];
  if (!slope) return Arr::Zero(length_);
  const Arguments inner = arguments(factor);
  Arr result = slope(inner);
  if (factor.power != 1) result *= factor.power * raised(value_of(inner), factor.power - 1);
  if (count(product) > 1) result *= evaluate(product, &factor);
  return result;
}

void Columns::differentiate(const Product& product, const Arr& scale, std::vector<Arr>& out) const {
  if (!has_free(product)) return;
  Arr whole;
  for (const Factor& factor : product) {
    if (factor.free_power) {
      if (whole.size() == 0) whole = scale * evaluate(product);
      out.push_back(whole * (factor.column >= 0 ? logarithm(factor.column) : Arr(base(factor).log())));
      if (out.back().hasNaN()) out.back() = zero_at_zero(whole, out.back());
    }
    const auto is_free = [](const Addend& addend) { return addend.free || has_free(addend.product); };
    const bool first_is_free = factor.free_offset || std::any_of(factor.addends.begin(), factor.addends.end(), is_free);
    const bool second_is_free = has_free(factor.second);
    if (!first_is_free && !second_is_free) continue;

    // The chain rule, from the outside in.
    const int first_out = count(out);
    const Operator& function = operator_of(factor.function);
    const bool is_plain_sum = factor.function == Function::identity && factor.power == 1;
    const Arguments inner = is_plain_sum ? Arguments{{}, {}, factor} : arguments(factor);
    Arr outer = count(product) > 1 ? Arr(scale * evaluate(product, &factor)) : scale;
    if (factor.power != 1) {
      const Arr value = value_of(inner);
      outer *= factor.power * raised(value, factor.power - 1);
      if (factor.power < 1 && !outer.allFinite()) outer = zero_at_zero(value, outer);
    }
    const auto by_argument = [&](int which) -> Arr {
      if (factor.function == Function::identity) return outer;
      return function.slope[which] ? Arr(outer * function.slope[which](inner)) : Arr::Zero(length_);
    };
    if (first_is_free) {
      const Arr slope = by_argument(0);
      if (factor.free_offset) out.push_back(slope);
      for (const Addend& addend : factor.addends) {
        if (addend.free) out.push_back(slope * evaluate(addend.product));
        if (has_free(addend.product)) differentiate(addend.product, slope * addend.coefficient, out);
      }
    }
    if (second_is_free) differentiate(factor.second, by_argument(1), out);

    // No constant within a factor moves its limit at a pole.
    const auto has_gap = [](const Arr& slope) { return std::isnan(slope.sum()); };
    if (!may_take_limit(factor) || std::none_of(out.begin() + first_out, out.end(), has_gap)) continue;
    const auto at_limit = (evaluate(factor).isNaN() && !limit_of(*this, {factor}).isNaN()).eval();
    for (int place = first_out; place < count(out); ++place) out[place] = at_limit.select(0, out[place]);
  }
}

}  // namespace termwise
