#include "expression/tree.hpp"

#include <stdexcept>

#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr int kDeepestNesting = 200;  // far beyond what can be read, and far short of the stack's limit

std::uint64_t mixed(std::uint64_t key, double value, bool free = false) {
  std::uint64_t bits;
  value += 0.0;  // -0 becomes 0
  std::memcpy(&bits, &value, sizeof bits);
  return scramble(key ^ scramble(bits)) + free;
}

void require_valid_at(const Product& product, Index columns, int depth) {
  require(depth <= kDeepestNesting, "an expression nests too deeply");
  for (const Factor& factor : product) {
    if (factor.column >= columns) throw std::out_of_range("an expression reads a column that the data lacks");
    const int function = static_cast<int>(factor.function);
    require(function >= 0 && function < count(operators()), "an expression has an unknown function");
    require(count(factor.levels) == (factor.function == Function::lookup), "a lookup, and only that, needs levels");
    require(!factor.definition == (factor.function != Function::defined), "a defined function needs a definition");
    if (factor.definition) require_valid_at(*factor.definition, 1, depth + 1);
    require(factor.column < 0 || (factor.function == Function::identity && factor.addends.empty()),
            "a factor with a column takes no function or addends");
    for (const Addend& addend : factor.addends) require_valid_at(addend.product, columns, depth + 1);
    require_valid_at(factor.second, columns, depth + 1);
  }
}

}  // namespace

Factor column_factor(int column, double power) {
  Factor factor;
  factor.column = column;
  factor.power = power;
  return factor;
}

Factor constant_factor(double value, bool free) {
  Factor factor;
  factor.offset = value;
  factor.free_offset = free;
  return factor;
}

Factor indicator_factor(int column, double level) {
  Factor factor = applied(Function::is_zero, kNone, kNone, {column_factor(column)});
  factor.offset = -level;
  return factor;
}

Factor applied(Function function, std::optional<double> offset, std::optional<double> scale, Product inner,
               double power) {
  Factor factor = constant_factor(offset.value_or(0), offset.has_value());
  factor.function = function;
  factor.power = power;
  factor.addends.push_back({scale.value_or(1), std::move(inner), scale.has_value()});
  return factor;
}

Factor shifted(int column, double offset, double power) {
  return applied(Function::identity, offset, kNone, {column_factor(column)}, power);
}

Factor with_free_power(Factor factor, double power) {
  factor.power = power;
  factor.free_power = true;
  return factor;
}

Product times(Product left, const Product& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Product without(Product product, int position) {
  product.erase(product.begin() + position);
  return product;
}

Product substituted(const Product& shape, const Product& inner) {
  Product result;
  for (Factor factor : shape) {
    if (factor.column < 0) {
      for (Addend& addend : factor.addends) addend.product = substituted(addend.product, inner);
      factor.second = substituted(factor.second, inner);
      result.push_back(std::move(factor));
    } else if (factor.power == 1) {
      result.insert(result.end(), inner.begin(), inner.end());
    } else {
      result.push_back(applied(Function::identity, kNone, kNone, inner, factor.power));
    }
  }
  return result;
}

Factor defined_call(const Product& definition, std::optional<double> offset, std::optional<double> scale,
                    Product inner) {
  Factor call = applied(Function::defined, offset, scale, std::move(inner));
  call.definition = &definition;
  return call;
}

Factor written_out(const Factor& call) {
  Factor argument = call;
  argument.function = Function::identity;
  argument.definition = nullptr;
  argument.power = 1;
  argument.free_power = false;
  Factor result = applied(Function::identity, kNone, kNone, substituted(*call.definition, {argument}), call.power);
  result.free_power = call.free_power;
  return result;
}

void append_addends(Factor& sum, double weight, const Product& product) {
  if (!is_bracket(product)) return sum.addends.push_back({weight, product, true});
  for (const Addend& addend : product[0].addends) {
    sum.addends.push_back({weight * addend.coefficient, addend.product, true});
  }
}

Indices columns_of(const Product& product) {
  Indices columns;
  for_each_factor(product, [&](const Factor& factor) {
    if (factor.column >= 0 && !contains(columns, factor.column)) columns.push_back(factor.column);
  });
  return sorted(std::move(columns));
}

Indices columns_in(const Form& form) {
  Indices columns;
  for (const Product& product : form) {
    for (int column : columns_of(product)) {
      if (!contains(columns, column)) columns.push_back(column);
    }
  }
  return sorted(std::move(columns));
}

int count_free_constants(const Product& product) {
  int constants = 0;
  for_each_factor(product, [&](const Factor& factor) {
    constants += factor.free_power + factor.free_offset;
    for (const Addend& addend : factor.addends) constants += addend.free;
  });
  return constants;
}

int size_of(const Product& product) {
  int size = count(product) > 1;
  for (const Factor& factor : product) {
    size += factor.power != 1;
    // A column, a constant, an indicator and a lookup each read as one thing.
    if (factor.addends.empty() || operator_of(factor.function).dimensions == DimensionRule::drops) {
      ++size;
      continue;
    }
    const int has_offset = factor.offset != 0;
    size += (factor.function != Function::identity) + has_offset + (count(factor.addends) + has_offset > 1);
    for (const Addend& addend : factor.addends) {
      size += size_of(addend.product) + (addend.coefficient != 1) * (1 + (count(addend.product) == 1));
    }
    size += size_of(factor.second);
  }
  return size;
}

std::uint64_t base_key(const Factor& factor) {
  if (factor.column >= 0) return scramble(factor.column);
  std::uint64_t key = mixed(~static_cast<std::uint64_t>(factor.function), factor.offset, factor.free_offset);
  for (const Addend& addend : factor.addends)
    key = mixed(key ^ key_of(addend.product), addend.coefficient, addend.free);
  for (const LevelValues& levels : factor.levels) {
    for (double value : levels.by_code) key = mixed(key, value);
  }
  if (factor.definition) key = scramble(key + key_of(*factor.definition));
  return key + 3 * key_of(factor.second);
}

std::uint64_t key_of(const Product& product) {
  std::uint64_t key = 0;
  for (const Factor& factor : product) key += mixed(base_key(factor), factor.power, factor.free_power);
  return key;
}

void require_valid(const Product& product, Index columns) { require_valid_at(product, columns, 0); }

}  // namespace termwise
