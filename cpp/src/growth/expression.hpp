// Building and inspecting the products that growth works on.
#pragma once

#include <cstdint>

#include "runtime/numeric.hpp"
#include "termwise/growth.hpp"

namespace termwise {

constexpr double kPi = 3.14159265358979323846;

inline Factor column_factor(int column, double power = 1) { return {column, power, Function::identity, 0, {}}; }
inline Factor applied(Function function, double offset, double coefficient, Product inner, double power = 1) {
  return {-1, power, function, offset, {{coefficient, std::move(inner)}}};
}
inline Factor shifted(int column, double offset, double power = 1) {
  return applied(Function::identity, offset, 1, {column_factor(column)}, power);
}

Product times(Product left, const Product& right);
Product without(Product product, int position);
// Adds weight * product to a sum, as separate addends if the product is a sum itself, whose offset is then lost.
void append_addends(Factor& sum, double weight, const Product& product);

// Puts a term in its normal form, which may change it by a constant factor: equal factors merged and sorted, idle
// parts gone, the first coefficient of a scale-free function at 1 or -1, and phases near 0.
Product normalised(Product product);

inline bool is_bare(const Product& product) {
  return count(product) == 1 && product[0].column >= 0 && product[0].power == 1;
}
// Whether the product is just a sum in brackets.
inline bool is_bracket(const Product& product) {
  return count(product) == 1 && product[0].column < 0 && product[0].function == Function::identity &&
         product[0].power == 1;
}
inline bool is_half_integer(double power) { return 2 * power == std::rint(2 * power); }
inline bool is_wave(Function function) { return function == Function::sin || function == Function::cos; }
// Whether scaling the argument only scales or shifts the value.
inline bool is_scale_free(Function function) { return function == Function::identity || function == Function::hinge; }

// The numbers that tuning may move. An exponent that is a half-integer, and an offset of 0, are structure instead.
inline bool has_free_power(const Factor& factor) { return !is_half_integer(factor.power); }
inline bool has_free_offset(const Factor& factor) { return factor.offset != 0 && factor.function != Function::is_zero; }
inline bool has_free_coefficient(const Factor& factor, int addend) {
  if (addend == 0 && factor.function == Function::log) return std::abs(factor.addends[0].coefficient) != 1;
  return addend > 0 || !(is_scale_free(factor.function) || factor.function == Function::is_zero);
}

struct Constant {
  enum Kind { power, offset, coefficient };
  Kind kind;
  double* value;
  Factor* owner;
};

// Appends the free constants, in the order in which `differentiate` visits them.
void list_constants(Product& product, std::vector<Constant>& constants);

// Calls `visit` on every factor, outer ones first.
template <class ProductType, class Visit>
void for_each_factor(ProductType& product, const Visit& visit) {
  for (auto& factor : product) {
    visit(factor);
    for (auto& addend : factor.addends) for_each_factor(addend.product, visit);
  }
}

Indices columns_of(const Product& product);  // ascending
std::uint64_t key_of(const Product& product);

}  // namespace termwise
