#include "expression/dimensions.hpp"

namespace termwise {
namespace {

constexpr double kExponentTolerance = 1e-9;  // exponents such as thirds add up only to rounding

std::optional<Dimension> base_dimension(const Factor& factor, const std::vector<Dimension>& columns) {
  if (factor.column >= 0) return columns[factor.column];
  const Dimension none(columns[0].size());
  const DimensionRule rule = operator_of(factor.function).dimensions;
  if (rule == DimensionRule::drops) return none;
  std::optional<Dimension> shared;
  if (rule == DimensionRule::needs_none) shared = none;
  const auto agrees = [&](const Product& part) {
    if (columns_of(part).empty()) return true;
    const std::optional<Dimension> own = dimension_of(part, columns);
    if (!shared) shared = own;
    return own && same_dimension(*own, *shared);
  };
  for (const Addend& addend : factor.addends) {
    if (!agrees(addend.product)) return {};
  }
  if (!agrees(factor.second)) return {};
  return shared.value_or(none);
}

}  // namespace

bool same_dimension(const Dimension& a, const Dimension& b, double power) {
  const auto close = [&](double x, double y) { return std::abs(x - power * y) < kExponentTolerance; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), close);
}

std::optional<Dimension> dimension_of(const Product& product, const std::vector<Dimension>& columns) {
  Dimension total(columns[0].size());
  for (const Factor& factor : product) {
    const std::optional<Dimension> base = base_dimension(factor, columns);
    if (!base) return {};
    for (int i = 0; i < count(total); ++i) total[i] += factor.power * (*base)[i];
  }
  return total;
}

}  // namespace termwise
