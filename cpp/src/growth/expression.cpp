#include "growth/expression.hpp"

namespace termwise {
namespace {

std::uint64_t mixed(std::uint64_t key, double value) {
  std::uint64_t bits;
  value += 0.0;  // -0 becomes 0
  std::memcpy(&bits, &value, sizeof bits);
  return scramble(key ^ scramble(bits));
}

std::uint64_t base_key(const Factor& factor) {
  std::uint64_t key = mixed(mixed(factor.column + 2, static_cast<int>(factor.function)), factor.offset);
  for (const Addend& addend : factor.addends) key = mixed(key ^ key_of(addend.product), addend.coefficient);
  return key;
}

int first_column(const Factor& factor) {
  return factor.column >= 0 ? factor.column : first_column(factor.addends[0].product[0]);
}

double normalise(Product& product);

// Whether the sum is a constant less a decay, as 1 - exp(-t) is, up to its sign.
bool is_saturation(const Factor& sum) {
  const Addend& first = sum.addends[0];
  return count(sum.addends) == 1 && count(first.product) == 1 && first.product[0].function == Function::exp &&
         first.product[0].addends[0].coefficient < 0 && first.coefficient * sum.offset < 0;
}

// Returns the number by which the factor's base must now be multiplied.
double normalise_base(Factor& factor) {
  std::vector<Addend> addends;
  for (Addend& addend : factor.addends) {
    addend.coefficient *= normalise(addend.product);
    const auto same = [&](const Addend& other) { return key_of(other.product) == key_of(addend.product); };
    if (addend.product.empty()) {
      factor.offset += addend.coefficient;
    } else if (const auto twin = std::find_if(addends.begin(), addends.end(), same); twin != addends.end()) {
      twin->coefficient += addend.coefficient;
    } else if (addend.coefficient != 0) {
      addends.push_back(std::move(addend));
    }
  }
  factor.addends = std::move(addends);
  if (factor.addends.empty()) return 1;
  const auto scale_argument = [&](double by) {
    factor.offset *= by;
    for (Addend& addend : factor.addends) addend.coefficient *= by;
  };
  const double lead = factor.addends[0].coefficient;
  double pulled = 1;
  if (is_scale_free(factor.function)) {
    // A negative lead stays only where it keeps the base positive, and in a saturation.
    const bool signed_lead =
        factor.function == Function::identity && factor.power > 0 && factor.power == std::round(factor.power);
    pulled = signed_lead ? lead : std::abs(lead);
    if (signed_lead && is_saturation(factor)) pulled = -lead;
    scale_argument(1 / pulled);
    factor.addends[0].coefficient = std::round(factor.addends[0].coefficient);
  } else if (factor.function == Function::exp) {
    scale_argument(factor.power), factor.power = 1;
    pulled = std::exp(factor.offset), factor.offset = 0;
  } else if (is_wave(factor.function) || factor.function == Function::tanh) {
    if (lead < 0) scale_argument(-1), pulled = factor.function == Function::cos ? 1 : -1;
    if (factor.function == Function::tanh) return pulled;
    const double quarters = std::round(factor.offset / (kPi / 2));
    factor.offset -= quarters * (kPi / 2);
    const int turn = (static_cast<int>(std::fmod(quarters, 4)) + 4 + (factor.function == Function::cos)) % 4;
    factor.function = turn % 2 == 0 ? Function::sin : Function::cos;
    if (turn >= 2) pulled = -pulled;
  }
  return pulled;
}

// Returns the constant factor that was taken out.
double normalise(Product& product) {
  double pulled = 1;
  Product flat;
  for (Factor& factor : product) {
    if (factor.power == 0) continue;
    if (factor.column < 0) {
      const double base = normalise_base(factor);
      pulled *= std::pow(base, factor.power);
      if (factor.addends.empty()) continue;
      const Addend& only = factor.addends[0];
      if (factor.function == Function::identity && factor.offset == 0 && count(factor.addends) == 1 &&
          factor.power == std::round(factor.power)) {
        pulled *= std::pow(only.coefficient, factor.power);
        for (Factor inner : only.product) inner.power *= factor.power, flat.push_back(std::move(inner));
        continue;
      }
    }
    flat.push_back(std::move(factor));
  }
  std::stable_sort(flat.begin(), flat.end(), [](const Factor& a, const Factor& b) {
    const auto rank = [](const Factor& f) { return std::tuple(f.column < 0, first_column(f), f.function, f.offset); };
    return rank(a) < rank(b);
  });
  product.clear();
  for (Factor& factor : flat) {
    if (product.empty() || base_key(product.back()) != base_key(factor)) {
      product.push_back(std::move(factor));
    } else if (factor.function != Function::is_zero && (product.back().power += factor.power) == 0) {
      product.pop_back();
    }
  }
  return pulled;
}

}  // namespace

Product times(Product left, const Product& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Product without(Product product, int position) {
  product.erase(product.begin() + position);
  return product;
}

void append_addends(Factor& sum, double weight, const Product& product) {
  if (!is_bracket(product)) return sum.addends.push_back({weight, product});
  for (const Addend& addend : product[0].addends) sum.addends.push_back({weight * addend.coefficient, addend.product});
}

Product normalised(Product product) {
  normalise(product);
  return product;
}

void list_constants(Product& product, std::vector<Constant>& constants) {
  for (Factor& factor : product) {
    if (has_free_power(factor)) constants.push_back({Constant::power, &factor.power, &factor});
    if (has_free_offset(factor)) constants.push_back({Constant::offset, &factor.offset, &factor});
    for (int a = 0; a < count(factor.addends); ++a) {
      Addend& addend = factor.addends[a];
      if (has_free_coefficient(factor, a)) constants.push_back({Constant::coefficient, &addend.coefficient, &factor});
      list_constants(addend.product, constants);
    }
  }
}

Indices columns_of(const Product& product) {
  Indices columns;
  for_each_factor(product, [&](const Factor& factor) {
    if (factor.column >= 0 && !contains(columns, factor.column)) columns.push_back(factor.column);
  });
  return sorted(std::move(columns));
}

std::uint64_t key_of(const Product& product) {
  std::uint64_t key = 0;
  for (const Factor& factor : product) key += mixed(base_key(factor), factor.power);
  return key;
}

}  // namespace termwise
