#include "growth/term.hpp"

namespace termwise {
namespace {

constexpr double kThrift = 1.3;  // a search tries so many terms that some gain more than their share by chance
constexpr double kLeverageCost = 30;
constexpr int kMostBends = 3;
constexpr double kHighestPower = 12;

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
    size += (factor.function != Function::identity) + (factor.offset != 0) +
            (count(factor.addends) + (factor.offset != 0) > 1);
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
                                       : 1 + 0.5 * magnitude + (magnitude != std::rint(magnitude));
  const auto edge_cost = [&](int column) {
    // An edge near a column's values is admitted only as part of a law, or if it cuts the error to a fraction.
    return frame.features[column].clear ? 0 : frame.lawful ? 2 * kConstantCost : frame.evidence;
  };
  const bool bounded = factor.power < 0 || magnitude != std::rint(magnitude);
  if (factor.column >= 0) {
    return cost + (frame.info(factor.column).size - 1) + frame.column_cost + (bounded ? edge_cost(factor.column) : 0);
  }
  constexpr double kFunctionCosts[] = {0, 2, 3, 6, 6, 2, 4, 6};
  cost += kFunctionCosts[static_cast<int>(factor.function)] + kConstantCost * has_free_offset(factor);
  for (int a = 0; a < count(factor.addends); ++a) cost += kConstantCost * has_free_coefficient(factor, a);
  if (is_wave(factor.function) && has_free_coefficient(factor, 0)) {
    // Every further turn over the data is another chance to fit noise.
    const Arr angle = frame.columns.argument(factor);
    cost += kConstantCost * std::log(std::max((angle.maxCoeff() - angle.minCoeff()) / (2 * kPi), 1.0));
  }
  if (factor.offset == 0 && (bounded || factor.function == Function::log)) {
    // A sum of positive parts is as clear of zero as the clearest of them.
    double worst = 0, least = kInfinity;
    bool positive = true;
    for (const Addend& addend : factor.addends) {
      double own = 0;
      for (int column : columns_of(addend.product)) own = std::max(own, edge_cost(column));
      for (const Factor& part : addend.product)
        positive = positive && part.column >= 0 && frame.is_positive(part.column);
      worst = std::max(worst, own), least = std::min(least, own), positive = positive && addend.coefficient > 0;
    }
    cost += positive ? least : worst;
  }
  return cost;
}

// A factor that hardly varies does not make the term one over another set of features.
std::uint64_t group_of(const Frame& frame, const Product& product) {
  Indices features;
  const auto add = [&](const Factor& factor) {
    if (factor.column < 0) return;
    for (int feature : frame.info(factor.column).features) {
      if (!contains(features, feature)) features.push_back(feature);
    }
  };
  for (const Factor& factor : product) {
    if (count(product) > 2 && factor.column < 0) {
      const Arr values = frame.columns.evaluate(factor);
      if (std::pow(values.mean(), 2) > 0.99 * values.square().mean()) continue;
    }
    add(factor);
    for (const Addend& addend : factor.addends) for_each_factor(addend.product, add);
  }
  std::uint64_t group = 0;
  for (int feature : features) group += scramble(feature);
  return count(features) > 1 ? group : 0;
}

// A function of one text column's indicators says no more than a plain sum of them.
bool bends_levels(const Frame& frame, const Factor& factor) {
  if (factor.column >= 0 || (factor.function == Function::identity && factor.power == 1)) return false;
  const Indices columns = columns_of({factor});
  return std::all_of(columns.begin(), columns.end(), [&](int column) {
    const ColumnInfo& info = frame.info(column);
    return info.kind == ColumnInfo::Kind::indicator && info.features == frame.info(columns[0]).features;
  });
}

void describe(const Frame& frame, Term& term) {
  const GrowthOptions& options = frame.options;
  const Product& product = term.product;
  const bool bare = is_bare(product);
  term.allowed = bare || size_of(frame, product) <= options.max_term_size;
  term.cost = 1;
  for_each_factor(product, [&](const Factor& factor) {
    term.cost += cost_of(frame, factor);
    term.allowed =
        term.allowed && is_enabled(options, factor.function) && std::abs(factor.power) <= kHighestPower &&
        (options.powers || factor.power == 1 || (factor.power == -1 && options.products && count(product) > 1));
    term.constants += has_free_power(factor) + has_free_offset(factor);
    for (int a = 0; a < count(factor.addends); ++a) term.constants += has_free_coefficient(factor, a);
    for (const Addend& addend : factor.addends)
      term.allowed = term.allowed && (options.products || count(addend.product) == 1);
    term.allowed = term.allowed && !bends_levels(frame, factor);
    if (factor.column < 0) return;
    const ColumnInfo& info = frame.info(factor.column);
    term.allowed = term.allowed && (bare || info.kind != ColumnInfo::Kind::given) &&
                   (factor.power == 1 || !frame.features[factor.column].two_valued || count(product) > 1);
  });
  // Each further bend in one term is harder to read than the last.
  const auto is_bend = [](const Factor& factor) { return factor.column < 0; };
  const int bends = static_cast<int>(std::count_if(product.begin(), product.end(), is_bend));
  term.cost *= 1 + 0.1 * std::max(bends - 1, 0);
  term.allowed = term.allowed && bends <= kMostBends && (options.products || count(product) == 1);
  if (options.one_term_per_combination) term.group = group_of(frame, product);
  term.key = key_of(product);
  if (!frame.info(0).dimension.empty()) {
    const std::vector<double> dimension = dimension_of(frame, product);
    term.allowed = term.allowed && (bare || !dimension.empty());
    if (!options.target_dimension.empty() &&
        !same_dimension(dimension, options.target_dimension, exponent_of(frame.transform)))
      term.cost += 2 * kConstantCost;
  }
  term.cost *= kThrift;
}

// Raises the cost of a term whose fit the data cannot vouch for.
void charge_risk(const Frame& frame, Term& term) {
  const bool bare = is_bare(term.product), noisy = frame.noise.size() > 0;
  // A row that stands out by its weight alone does not count as extreme.
  const double leverage = (term.unit.square() * frame.modesty).maxCoeff();
  if (frame.lawful) {
    term.cost += bare ? 0 : kLeverageCost * leverage;
    return;
  }
  // Chance gains are larger for a term that lives where the errors are.
  if (!bare && noisy) term.cost *= std::sqrt(std::max(1.0, (term.unit.square() * frame.noise).sum()));
  // A term that lives on a row or a group extrapolates wildly, and all the more inside an exponential.
  const auto odds = [](double share) { return share / (1.02 - std::min(share, 1.0)); };
  const double wariness = frame.transform == Transform::log ? 3 * kLeverageCost : bare ? 0 : kLeverageCost;
  term.cost += wariness * (noisy ? std::max(1.0, frame.evidence / 100) : 1) * odds(leverage);
  const double lonely = frame.group_leverage(term.unit);
  term.cost += kLeverageCost * lonely * odds(lonely);
}

}  // namespace

std::vector<double> dimension_of(const Frame& frame, const Product& product) {
  const std::vector<double> none(frame.info(0).dimension.size());
  std::vector<double> total = none;
  for (const Factor& factor : product) {
    std::vector<double> base =
        factor.column >= 0 ? frame.info(factor.column).dimension : dimension_of(frame, factor.addends[0].product);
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
    if (factor.column >= 0 && factor.power < 0)
      tame = tame && (frame.features[factor.column].low > 0 || frame.features[factor.column].high < 0);
  });
  term->unit = frame.columns.evaluate(product, &tame);
  term->mean = frame.centre(term->unit);
  term->spread = term->unit.matrix().norm();
  const bool bare = is_bare(product);
  const double least = (bare ? 1e-14 : 1e-7) * std::abs(term->mean);
  if (!tame || !(term->spread > std::max(least, 1e-120) && term->spread < 1e120)) return nullptr;
  term->unit *= 1 / term->spread;
  term->product = std::move(product);
  describe(frame, *term);
  charge_risk(frame, *term);
  return term;
}

}  // namespace termwise
