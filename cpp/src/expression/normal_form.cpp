#include "expression/normal_form.hpp"

namespace termwise {
namespace {

int first_column(const Factor& factor) {
  if (factor.addends.empty() || factor.addends[0].product.empty()) return factor.column;
  return first_column(factor.addends[0].product[0]);
}

// Whether the sum is a constant less a decay, as 1 - exp(-t) is, up to its sign.
bool is_saturation(const Factor& sum) {
  const Addend& first = sum.addends[0];
  return count(sum.addends) == 1 && count(first.product) == 1 && first.product[0].function == Function::exp &&
         first.product[0].addends[0].coefficient < 0 && first.coefficient * sum.offset < 0;
}

// Adds a normal addend to the factor's argument, opening it if it is a sum itself.
void gather(Factor& factor, Addend addend) {
  const std::uint64_t key = key_of(addend.product);
  const auto is_twin = [&](const Addend& other) { return key_of(other.product) == key; };
  if (addend.product.empty()) {
    factor.offset += addend.coefficient;
    factor.free_offset |= addend.free;
  } else if (is_bracket(addend.product) && !addend.product[0].free_power) {
    Factor& sum = addend.product[0];
    if (sum.offset != 0) gather(factor, {addend.coefficient * sum.offset, {}, addend.free || sum.free_offset});
    for (Addend& inner : sum.addends) {
      gather(factor, {addend.coefficient * inner.coefficient, std::move(inner.product), addend.free || inner.free});
    }
  } else if (const auto twin = std::find_if(factor.addends.begin(), factor.addends.end(), is_twin);
             twin != factor.addends.end()) {
    twin->coefficient += addend.coefficient;
    twin->free |= addend.free;
    if (twin->coefficient == 0) factor.addends.erase(twin);
  } else {
    factor.addends.push_back(std::move(addend));
  }
}

// The product in normal form with its value kept, as a second argument needs.
Product with_value_kept(Product product) {
  Factor sum = applied(Function::identity, kNone, kNone, std::move(product));
  normalise_argument(sum);
  const bool plain = count(sum.addends) == 1 && sum.offset == 0 && !sum.free_offset &&
                     sum.addends[0].coefficient == 1 && !sum.addends[0].free;
  return plain ? std::move(sum.addends[0].product) : Product{std::move(sum)};
}

void scale_argument(Factor& factor, double by, bool free) {
  factor.offset *= by;
  factor.free_offset |= free && factor.offset != 0;
  for (Addend& addend : factor.addends) {
    addend.coefficient *= by;
    addend.free |= free;
  }
}

// Each of the following returns the number by which the factor's base must now be multiplied.

double fix_lead(Factor& factor) {
  Addend& first = factor.addends[0];
  // A negative lead stays only where it keeps the base positive, and in a saturation.
  const bool sign_moves_out =
      factor.function == Function::identity && factor.power > 0 && is_whole(factor.power) && !factor.free_power;
  double pulled = sign_moves_out || factor.function == Function::abs ? first.coefficient : std::abs(first.coefficient);
  if (sign_moves_out && is_saturation(factor)) pulled = -pulled;
  scale_argument(factor, 1 / pulled, first.free);
  first.coefficient = std::round(first.coefficient);
  first.free = false;
  return factor.function == Function::abs ? std::abs(pulled) : pulled;
}

double absorb_into_exponent(Factor& factor) {
  scale_argument(factor, std::exchange(factor.power, 1), std::exchange(factor.free_power, false));
  factor.free_offset = false;
  if (std::abs(factor.offset) > kFarExponent) return 1;
  return std::exp(std::exchange(factor.offset, 0));
}

double turn_phase_to_zero(Factor& factor) {
  const double quarters = std::round(factor.offset / (kPi / 2));
  factor.offset -= quarters * (kPi / 2);
  const int turn = (static_cast<int>(std::fmod(quarters, 4)) + 4 + (factor.function == Function::cos)) % 4;
  factor.function = turn % 2 == 0 ? Function::sin : Function::cos;
  return turn >= 2 ? -1 : 1;
}

double normalise_base(Factor& factor) {
  const Operator& function = operator_of(factor.function);
  normalise_argument(factor);
  if (function.arguments() == 2) {
    factor.second = with_value_kept(std::move(factor.second));
    return 1;
  }
  if (factor.addends.empty()) {
    Arguments constant{Arr::Constant(1, factor.offset), {}, factor};
    function.value(constant);
    return constant.u[0];
  }
  if (is_scale_free(factor.function)) return fix_lead(factor);
  if (factor.function == Function::exp) return absorb_into_exponent(factor);
  // A sign cannot leave a base whose power is fractional.
  if (!is_whole(factor.power) || factor.free_power || !std::isfinite(factor.offset)) return 1;
  double pulled = 1;
  if (function.symmetry != Symmetry::none && factor.addends[0].coefficient < 0) {
    scale_argument(factor, -1, false);
    if (function.symmetry == Symmetry::odd) pulled = -1;
  }
  return is_wave(factor.function) ? pulled * turn_phase_to_zero(factor) : pulled;
}

// Whether the factor is a whole power of a product in needless brackets.
bool is_bracketed_product(const Factor& factor) {
  return factor.function == Function::identity && count(factor.addends) == 1 && factor.offset == 0 &&
         !factor.free_offset && is_whole(factor.power) && !factor.free_power;
}

}  // namespace

void normalise_argument(Factor& factor) {
  for (Addend& addend : std::exchange(factor.addends, {})) {
    const int constants = count_free_constants(addend.product);
    addend.coefficient *= normalise(addend.product);
    addend.free |= count_free_constants(addend.product) < constants;
    if (addend.coefficient != 0) gather(factor, std::move(addend));
  }
}

double normalise(Product& product) {
  double pulled = 1;
  Product flat;
  for (Factor& factor : product) {
    if (factor.power == 0 && !factor.free_power) continue;
    if (factor.column < 0) {
      const double base = normalise_base(factor);
      pulled *= std::pow(base, factor.power);
      if (factor.addends.empty() && operator_of(factor.function).arguments() == 1) continue;
    }
    if (!is_bracketed_product(factor)) {
      flat.push_back(std::move(factor));
      continue;
    }
    pulled *= std::pow(factor.addends[0].coefficient, factor.power);
    for (Factor& inner : factor.addends[0].product) {
      inner.power *= factor.power;
      flat.push_back(std::move(inner));
    }
  }
  const auto rank = [](const Factor& f) { return std::tuple(f.column < 0, first_column(f), f.function, f.offset); };
  if (count(flat) > 1) {
    std::stable_sort(flat.begin(), flat.end(), [&](const Factor& a, const Factor& b) { return rank(a) < rank(b); });
  }
  product.clear();
  for (Factor& factor : flat) {
    if (product.empty() || base_key(product.back()) != base_key(factor)) {
      product.push_back(std::move(factor));
    } else if (factor.function != Function::is_zero) {
      product.back().power += factor.power;
      product.back().free_power |= factor.free_power;
      if (product.back().power == 0) product.pop_back();
    }
  }
  return pulled;
}

void drop_idle_scale(Product& term) {
  if (count(term) != 1 || term[0].function != Function::log || term[0].power != 1 || term[0].addends.empty()) return;
  Addend& first = term[0].addends[0];
  scale_argument(term[0], 1 / std::abs(first.coefficient), false);
  first = {std::round(first.coefficient), std::move(first.product), false};
}

Product normalised(Product product) {
  normalise(product);
  return product;
}

}  // namespace termwise
