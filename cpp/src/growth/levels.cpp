#include "growth/levels.hpp"

#include "growth/dictionary.hpp"
#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr int kFewestLevels = 3;    // two are an indicator
constexpr int kVarianceRounds = 4;  // of estimating how much the levels differ

// The sums over each level from which a lookup is solved, with the other terms free to adjust.
class LevelSums {
 public:
  LevelSums(const Regression& regression, const Model& rest, int column, const Arr& parent, int levels)
      : sizes(Vec::Zero(levels)), moments(Vec::Zero(levels)), observations(Arr::Zero(levels)) {
    const int others = rest.size() + regression.intercept;
    overlaps_.setZero(others, levels);
    gram_.setIdentity(others, others);
    gram_.topLeftCorner(rest.size(), rest.size()) = rest.gram;
    Pointers units = units_of(rest.terms);
    units.push_back(regression.sqrt_weights.data());
    const auto codes = regression.columns[column];
    for (int i = 0; i < regression.sample.size(); ++i) {
      const auto level = static_cast<Index>(codes[i]);
      sizes[level] += parent[i] * parent[i];
      observations[level] += std::max(1.0, regression.sample.targets.weights[i] * regression.sample.observations);
      moments[level] += parent[i] * rest.residual[i];
      double* overlap = overlaps_.data() + level * others;
      for (int t = 0; t < others; ++t) overlap[t] += parent[i] * units[t][i];
    }
    regression.work.add(regression.length() * (others + 2.0) + 2.0 * levels * others * others);
  }

  // The values under this ridge penalty, by Woodbury's identity.
  Vec solve(double penalty) const {
    const Vec inverse = (sizes.array() + penalty).inverse();
    const Vec alone = moments.cwiseProduct(inverse);
    if (gram_.size() == 0) return alone;
    const Mat scaled = overlaps_ * inverse.asDiagonal();
    const Vec mix = solve_ridge(gram_ - scaled.lazyProduct(overlaps_.transpose()), overlaps_.lazyProduct(alone), 0);
    return alone + scaled.transpose().lazyProduct(mix);
  }

  Vec sizes, moments;
  Arr observations;

 private:
  Mat overlaps_, gram_;
};

// Joins neighbouring values, the closest first, while the data cannot tell them apart.
Vec merged(Vec values, const Vec& sizes, double noise) {
  struct Run {
    double value, size;
    int end;
  };
  Indices order = top(values, values.size());
  order.erase(std::remove_if(order.begin(), order.end(), [&](int level) { return sizes[level] == 0; }), order.end());
  std::vector<Run> runs;
  for (int level : order) runs.push_back({values[level], sizes[level], count(runs) + 1});
  const auto loss = [&](int r) {
    const Run &a = runs[r], &b = runs[r + 1];
    return std::pow(a.value - b.value, 2) * a.size * b.size / (a.size + b.size);
  };
  // Returns what the next join would lose.
  const auto join_below = [&](double limit) {
    while (count(runs) > 2) {
      int best = 0;
      for (int r = 1; r + 1 < count(runs); ++r) best = loss(r) < loss(best) ? r : best;
      if (loss(best) > limit * noise) return loss(best) / noise;
      const Run a = runs[best], b = runs[best + 1];
      runs[best] = {(a.value * a.size + b.value * b.size) / (a.size + b.size), a.size + b.size, b.end};
      runs.erase(runs.begin() + best + 1);
    }
    return loss(0) / noise;
  };
  // Levels within a standard error share a value at almost no loss. So do clusters that lie far apart.
  constexpr double kCluster = 8, kClusterGap = 40;  // in chi-square
  join_below(1);
  const std::vector<Run> cautious = runs;
  if (join_below(kCluster) < kClusterGap) runs = cautious;
  int at = 0;
  for (const Run& run : runs) {
    while (at < run.end) values[order[at++]] = run.value;
  }
  return values;
}

TermPtr lookup_term(const Regression& regression, Model rest, int column, const Product& parent, bool merge) {
  const int levels = count_levels(regression.sample, column);
  Arr scaled = regression.sqrt_weights;
  double common = 0;  // the slope that all levels share
  if (!parent.empty()) {
    scaled *= regression.columns.evaluate(parent);
    rest.terms.push_back(make_term(regression, parent));
    const MaybeModel with_parent = fit_model(regression, rest.terms);
    if (!with_parent) return nullptr;
    rest = *with_parent;
  }
  const LevelSums sums(regression, rest, column, scaled, levels);
  const Arr sizes = sums.sizes;
  const double seen = (sizes > 0).count(), rows = regression.sample.observations;
  if (seen < kFewestLevels || rest.is_exact() || seen + rest.size() + 2 > rows) return nullptr;

  // The penalty is the variance of the noise over that of the levels' true values. A level of one row cannot show
  // which of the two it has.
  const Arr telling = (sums.observations >= 2).cast<double>();
  double penalty = kRareShare * sizes.sum() / seen, noise = 0, spread = 0, lean = 0;
  Vec values;
  for (int round = 0; round < kVarianceRounds; ++round) {
    values = sums.solve(penalty);
    const double freedom = (sizes / (sizes + penalty)).sum();
    const double left = rest.rss - values.dot(sums.moments) - penalty * values.squaredNorm();
    noise = std::max(left, kExactError) / std::max(rows - rest.size() - freedom, 1.0);
    // The other levels together lean away from one that stands far out.
    lean = (telling * values.array()).sum() / telling.sum();
    spread = (telling * (values.array() - lean).square()).sum() / (telling * sizes / (sizes + penalty)).sum();
    const double next = std::max(noise / spread, kExactError / kRareShare * sizes.sum() / seen);
    if (!(next < kFewestLevels * sizes.maxCoeff())) return nullptr;
    penalty = next;
  }
  values = sums.solve(penalty);
  // Beside a common value or slope they sum to zero, which a slight penalty ensures only roughly.
  if (!parent.empty() || regression.intercept) values = (sizes > 0).select(values.array() - values.sum() / seen, 0);
  const double reach = 2 * std::sqrt(spread);
  values = (telling > 0).select(values, values.cwiseMin(lean + reach).cwiseMax(lean - reach));
  if (merge) values = merged(values, sums.sizes, noise);

  if (!parent.empty()) {
    Arr left = Arr::Zero(regression.length());
    for (int i = 0; i < regression.sample.size(); ++i)
      left[i] = -scaled[i] * values[static_cast<Index>(regression.columns[column][i])];
    Mat change = dots(units_of(rest.terms), {left.data()}, regression.length());
    rest.solve(change);
    common = (rest.weights[rest.size() - 1] + change(rest.size() - 1, 0)) / rest.terms.back()->spread;
  }
  Factor lookup = applied(Function::lookup, kNone, kNone, {column_factor(column)});
  LevelValues& table = lookup.levels.emplace_back();
  table.other = common * regression.target_spread;
  table.missing = regression.sample.leaf(column).info.levels > 0 ? table.other : std::nan("");
  for (double value : values) table.by_code.push_back((common + value) * regression.target_spread);

  // Fitting the values gains their degrees of freedom from noise, and costs as much again where they are not shrunken.
  const Arr kept = sizes / (sizes + penalty);
  Origin origin;
  const double by_chance = (kept.sum() * kept.sum() / kept.square().sum() - 1) * (1 + kept.sum() / seen);
  // Levels that are named apart usually do differ, and so get a discount. It is limited, or noise would pay for a
  // lookup of many levels.
  constexpr double kPaidShare = 0.7, kMostDiscount = 20;
  origin.levels_cost = std::max(kPaidShare * by_chance, by_chance + std::sqrt(2 * by_chance) - kMostDiscount);
  origin.levels_cost *= regression.effective_rows / rows * std::max(1.0, rows / (rows - seen));
  // Numbers more often follow a curve: each value costs as a constant does, and the lookup as two curves.
  if (regression.sample.features[column].number)
    origin.levels_cost = kConstantCost * origin.levels_cost + 2 * (kConstantCost + kNodeCost);
  const TermPtr term = make_term(regression, times(parent, {lookup}), origin);
  if (!term) return nullptr;
  auto shrunken = std::make_shared<Term>(*term);
  shrunken->origin.shrinkage = penalty * values.squaredNorm() * std::pow(regression.target_spread / term->spread, 2);
  return shrunken;
}

}  // namespace

int count_levels(const SearchSample& sample, int column) {
  const Feature& feature = sample.features[column];
  const Leaf& leaf = sample.leaf(column);
  if (!sample.problem.takes("lookups")) return 0;
  if (!feature.number) return leaf.info.levels >= kFewestLevels ? leaf.info.levels : 0;
  const auto values = sample.columns[column].head(sample.size());
  if (feature.two_valued || feature.low < 0 || feature.high > 2 * kSearchRows || leaf.source.column < 0 ||
      !leaf.info.periods.empty() || !sample.problem.allows("hinge") || (values != values.round()).any()) {
    return 0;
  }
  std::vector<char> seen(static_cast<int>(feature.high) + 1);
  for (double value : values) seen[static_cast<int>(value)] = true;
  const double codes = std::count(seen.begin(), seen.end(), true);
  const bool are_close = feature.high - feature.low < 5 * codes;
  return are_close && kRowsPerCode * codes <= sample.size() ? count(seen) : 0;
}

TermPtr fit_lookup(const Regression& regression, const Model& rest, int column, const Product& parent) {
  return lookup_term(regression, rest, column, parent, false);
}

Model with_fresh_lookups(const Regression& regression, Model model, bool merge) {
  for (int t = 0; t < model.size(); ++t) {
    if (!model.terms[t]->origin.has_lookup()) continue;
    const Product& product = model.terms[t]->product;
    Terms terms = model.terms;
    terms.erase(terms.begin() + t);
    const MaybeModel rest = fit_model(regression, terms);
    if (!rest) continue;
    int at = 0;
    while (product[at].function != Function::lookup) ++at;
    const int column = columns_of({product[at]})[0];
    terms.insert(terms.begin() + t, lookup_term(regression, *rest, column, without(product, at), merge));
    if (MaybeModel fresh = fit_model(regression, std::move(terms))) model = std::move(*fresh);
  }
  return model;
}

}  // namespace termwise
