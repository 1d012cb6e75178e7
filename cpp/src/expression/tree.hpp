// Building and inspecting expressions.
#pragma once

#include <cstdint>
#include <optional>

#include "expression/operators.hpp"

namespace termwise {

// The terms of an equation, without their weights.
using Form = std::vector<Product>;

Factor column_factor(int column, double power = 1);
Factor constant_factor(double value, bool free);
// 1 where the column equals `level`.
Factor indicator_factor(int column, double level);

constexpr std::nullopt_t kNone = std::nullopt;
// function(offset + scale * inner)^power. An offset or a scale that is given is free; the power is fixed.
Factor applied(Function function, std::optional<double> offset, std::optional<double> scale, Product inner,
               double power = 1);
// (column + offset)^power, with a free offset.
Factor shifted(int column, double offset, double power = 1);
Factor with_free_power(Factor factor, double power);

Product times(Product left, const Product& right);
Product without(Product product, int position);
// The shape with `inner` in place of each column.
Product substituted(const Product& shape, const Product& inner);
// As `applied`, for a function that a product over column 0 defines. The definition must outlive the factor.
Factor defined_call(const Product& definition, std::optional<double> offset, std::optional<double> scale,
                    Product inner);
// Such a call in the other operators.
Factor written_out(const Factor& call);
// Adds weight * product to a sum with free coefficients: as separate addends if the product is a sum itself, whose
// offset is then lost.
void append_addends(Factor& sum, double weight, const Product& product);

inline bool is_constant(const Factor& factor) { return factor.column < 0 && factor.addends.empty(); }
inline bool is_bare(const Product& product) {
  return count(product) == 1 && product[0].column >= 0 && product[0].power == 1 && !product[0].free_power;
}
// Whether the product is just a sum in brackets.
inline bool is_bracket(const Product& product) {
  return count(product) == 1 && !product[0].addends.empty() && product[0].function == Function::identity &&
         product[0].power == 1;
}
inline bool is_whole(double value) { return value == std::rint(value); }
inline bool is_half_integer(double power) { return is_whole(2 * power); }
inline bool is_wave(Function function) { return function == Function::sin || function == Function::cos; }
// Whether scaling the argument by a positive number only scales the value.
inline bool is_scale_free(Function function) {
  return operator_of(function).dimensions == DimensionRule::keeps && operator_of(function).arguments() == 1;
}

// Calls `visit` on every factor, outer ones first.
template <class ProductType, class Visit>
void for_each_factor(ProductType& product, const Visit& visit) {
  for (auto& factor : product) {
    visit(factor);
    for (auto& addend : factor.addends) for_each_factor(addend.product, visit);
    for_each_factor(factor.second, visit);
  }
}

// Whether some factor, at any depth, passes the test.
template <class Test>
bool any_factor(const Product& product, const Test& test) {
  bool found = false;
  for_each_factor(product, [&](const Factor& factor) { found = found || test(factor); });
  return found;
}
// The same for the addends of a sum.
template <class Test>
bool any_factor(const std::vector<Addend>& addends, const Test& test) {
  return std::any_of(addends.begin(), addends.end(),
                     [&](const Addend& addend) { return any_factor(addend.product, test); });
}

Indices columns_of(const Product& product);  // ascending
Indices columns_in(const Form& form);
int count_free_constants(const Product& product);
// Nodes in the expression as it is written out.
int size_of(const Product& product);
// Equal for products with equal factors in any order.
std::uint64_t key_of(const Product& product);
// The same for a factor without its power.
std::uint64_t base_key(const Factor& factor);

// Throws unless the tree is well formed, of bounded depth, and reads only columns below `columns`.
void require_valid(const Product& product, Index columns);

}  // namespace termwise
