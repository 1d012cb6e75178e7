#include "growth/term.hpp"

namespace termwise {
namespace {

bool same_dimension(const std::vector<double>& a, const std::vector<double>& b, double scale = 1) {
  const auto close = [&](double x, double y) { return std::abs(x - scale * y) < 1e-9; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), close);
}

bool is_enabled(const GrowthOptions& options, Function function) {
  switch (function) {
    case Function::log:
      return options.logs;
    case Function::exp:
      return options.exponentials;
    case Function::sin:
    case Function::cos:
      return options.waves;
    case Function::hinge:
    case Function::is_zero:
      return options.hinges;
    case Function::tanh:
      return options.tanh;
    case Function::identity:
      break;
  }
  return true;
}

// Nodes in the product's expression tree.
int size_of(const Frame& frame, const Product& product) {
  int size = count(product) > 1;
  for (const Factor& factor : product) {
    size += factor.power != 1;
    if (factor.column >= 0) size += frame.info(factor.column).size;
    if (factor.column >= 0) continue;
    size += (factor.function != Function::identity) + (factor.offset != 0) + (count(factor.addends) + (factor.offset != 0) > 1);
    for (const Addend& addend : factor.addends) {
      size += size_of(frame, addend.product) + (addend.coefficient != 1) * (1 + (count(addend.product) == 1));
    }
  }
  return size;
}

double cost_of(const Frame& frame, const Factor& factor) {
  const double magnitude = std::abs(factor.power);
  double cost = has_free_power(factor) ? kFreePowerCost
                : factor.power == 1    ? 0
                                       : 1 + 0.5 * magnitude + (magnitude != std::round(magnitude));
  const auto edge_cost = [&](int column) {
    // An edge near a column's values is admitted only as part of a law: it must cut the error to a fraction.
    return frame.features[column].clear ? 0 : 2 * frame.law_evidence;
  };
  const bool bounded = factor.power < 0 || magnitude != std::round(magnitude);
  if (factor.column >= 0) {
    // Naming one column out of d is as much a free choice as the best of d tries.
    return cost + (frame.info(factor.column).size - 1) + knob("CC", 1.5) * std::log(frame.columns.size() + 1) + (bounded ? edge_cost(factor.column) : 0);
  }
  constexpr double kFunctionCosts[] = {0, 2, 3, 6, 6, 2, 4, 6};
  cost += kFunctionCosts[static_cast<int>(factor.function)] + kConstantCost * has_free_offset(factor);
  for (int a = 0; a < count(factor.addends); ++a) cost += kConstantCost * has_free_coefficient(factor, a);
  if (factor.offset == 0 && (bounded || factor.function == Function::log)) {
    double worst = 0;
    for (int column : columns_of({factor})) worst = std::max(worst, edge_cost(column));
    cost += worst;
  }
  return cost;
}

void describe(const Frame& frame, Term& term) {
  const GrowthOptions& options = frame.options;
  const Product& product = term.product;
  const bool bare = count(product) == 1 && product[0].column >= 0 && product[0].power == 1;
  term.allowed = bare || size_of(frame, product) <= options.max_term_size;
  term.cost = 1;
  Indices features;
  for_each_factor(product, [&](const Factor& factor) {
    term.cost += cost_of(frame, factor);
    term.allowed = term.allowed && is_enabled(options, factor.function) && std::abs(factor.power) <= 8 &&
                   (options.powers || factor.power == 1 || (factor.power == -1 && options.products && count(product) > 1));
    term.tunable = term.tunable || has_free_power(factor) || has_free_offset(factor) || count(factor.addends) > 1 ||
                   (factor.column < 0 && has_free_coefficient(factor, 0));
    for (const Addend& addend : factor.addends) term.allowed = term.allowed && (options.products || count(addend.product) == 1);
    if (factor.column < 0) return;
    const ColumnInfo& info = frame.info(factor.column);
    term.allowed = term.allowed && (bare || info.kind != ColumnInfo::Kind::given) &&
                   (factor.power == 1 || !frame.features[factor.column].two_valued || count(product) > 1);
    for (int feature : info.features) {
      if (!contains(features, feature)) features.push_back(feature);
    }
  });
  // Each further bend in one term is harder to read than the last.
  const auto is_bend = [](const Factor& factor) { return factor.column < 0; };
  const int bends = static_cast<int>(std::count_if(product.begin(), product.end(), is_bend));
  term.cost *= 1 + knob("BE", 0.1) * std::max(bends - 1, 0);
  term.allowed = term.allowed && bends <= knob("MB", 3) && (options.products || count(product) == 1);
  if (count(features) > 1 && options.one_term_per_combination) {
    for (int feature : features) term.group += scramble(feature);
  }
  term.key = key_of(product);
  if (!frame.info(0).dimension.empty()) {
    const std::vector<double> dimension = dimension_of(frame, product);
    term.allowed = term.allowed && (bare || !dimension.empty());
    if (!options.target_dimension.empty() && !same_dimension(dimension, options.target_dimension, exponent_of(frame.transform))) term.cost += 2 * kConstantCost;
  }
  term.cost *= knob("CS", 1);
  // A term that lives on a row or two extrapolates wildly.
  const double leverage = term.unit.square().maxCoeff();
  if (!bare) term.cost += knob("LV", 20) * leverage / (1.02 - std::min(leverage, 1.0));
}

}  // namespace

std::vector<double> dimension_of(const Frame& frame, const Product& product) {
  const std::vector<double> none(frame.info(0).dimension.size());
  std::vector<double> total = none;
  for (const Factor& factor : product) {
    std::vector<double> base = factor.column >= 0 ? frame.info(factor.column).dimension : dimension_of(frame, factor.addends[0].product);
    for (int a = 1; a < count(factor.addends); ++a) {
      if (!same_dimension(base, dimension_of(frame, factor.addends[a].product))) return {};
    }
    if (factor.function == Function::is_zero) base = none;
    if (base.empty() || (!is_scale_free(factor.function) && !same_dimension(base, none))) return {};
    for (int i = 0; i < count(total); ++i) total[i] += factor.power * base[i];
  }
  return total;
}

TermPtr make_term(const Frame& frame, Product product) {
  if (product.empty()) return nullptr;
  auto term = std::make_shared<Term>();
  bool tame = true;
  for_each_factor(product, [&](const Factor& factor) {  
    frame.effort += 150 + (factor.column < 0 ? 0.6 : 0.3) * frame.length();
    // A divisor keeps to one side of zero.
    if (factor.column >= 0 && factor.power < 0) tame = tame && (frame.features[factor.column].low > 0 || frame.features[factor.column].high < 0);
  });
  term->unit = frame.columns.evaluate(product, &tame);
  term->mean = frame.centre(term->unit);
  term->spread = term->unit.matrix().norm();
  const bool bare = count(product) == 1 && product[0].column >= 0 && product[0].power == 1;
  const double least = (bare ? 1e-14 : 1e-7) * std::abs(term->mean);
  if (!tame || !(term->spread > std::max(least, 1e-120) && term->spread < 1e120)) return nullptr;
  term->unit *= 1 / term->spread;
  term->product = std::move(product);
  describe(frame, *term);
  return term;
}

}  // namespace termwise
