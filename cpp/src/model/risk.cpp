#include "model/risk.hpp"

namespace termwise {
namespace {

constexpr const Policy::Risk& kRisk = kPolicy.risk;
constexpr int kPieces = 6;  // of a column's range, which tighten the bounds where it stands in a term twice

// The column that stands in the product most often, if any does twice.
int repeated_column(const SearchSample& sample, const Product& product) {
  Indices seen;
  int repeated = -1;
  for_each_factor(product, [&](const Factor& factor) {
    if (factor.column < 0 || !sample.features[factor.column].number) return;
    if (contains(seen, factor.column)) repeated = factor.column;
    seen.push_back(factor.column);
  });
  return repeated;
}

Interval tight_range(const SearchSample& sample, const Product& product, const Box& box) {
  const int column = repeated_column(sample, product);
  if (column < 0) return range_of(product, box);
  Box piece = box;
  const Interval whole = box[column];
  const auto cut = [&](int at) {
    const double share = double(at) / kPieces;
    return whole.low > 0 ? whole.low * std::pow(whole.high / whole.low, share) : whole.low + share * whole.width();
  };
  Interval all{kInfinity, -kInfinity};
  for (int at = 0; at < kPieces && (at == 0 || all.is_finite()); ++at) {
    piece[column] = {cut(at), at + 1 < kPieces ? cut(at + 1) : whole.high};
    all = hull(all, range_of(product, piece));
  }
  return all;
}

// The largest share of the term's variance that one row holds. A row that stands out by its weight alone does not
// count.
double leverage_of(const Regression& regression, const Term& term) {
  return std::min((term.unit.square() * regression.modesty).maxCoeff(), 1.0);
}

// Whether some factor hardly varies within a group. A search among those fits the few groups' own errors.
bool describes_groups(const Regression& regression, const Product& product) {
  return std::any_of(product.begin(), product.end(), [&](const Factor& factor) {
    Arr values = regression.columns.evaluate(factor);
    regression.centre(values);
    return regression.groups.between(values) > kRisk.between_groups * values.square().sum();
  });
}

double odds_of(double share) {
  constexpr double kNearlyAll = 1.02;  // keeps the odds finite
  return share / (kNearlyAll - share);
}

double leverage_odds(const Regression& regression, const Term& term) {
  const double share = leverage_of(regression, term);
  return regression.aim == Aim::law ? share : odds_of(share);
}

bool has_free_wave(const Product& product) {
  return any_factor(product, [](const Factor& factor) {
    return is_wave(factor.function) && !factor.addends.empty() && factor.addends[0].free;
  });
}

// How often the product bends a trend in time. Errors that drift for a while pass for such a bend, which a forecast
// then follows.
int count_bent_trends(const SearchSample& sample, const Product& product) {
  int bends = 0;
  for_each_factor(product, [&](const Factor& factor) {
    const Indices columns = columns_of({factor});
    const bool is_of_time = count(columns) == 1 && !sample.leaf(columns[0]).info.periods.empty();
    const bool is_straight = factor.power == 1 && (factor.column >= 0 || factor.function == Function::identity);
    if (!is_of_time || is_straight) return;
    const double turns = factor.addends.empty()
                             ? 0
                             : std::abs(factor.addends[0].coefficient) * sample.box[columns[0]].width() / (2 * kPi);
    bends += !is_wave(factor.function) || (factor.addends[0].free && turns < kRisk.cycle_turns);
  });
  return bends;
}

// Outside a law, the more intricate a term, the less likely that it holds on new rows.
double doubted(const Regression& regression, const Term& term) {
  const bool is_nested = any_factor(term.product, [](const Factor& factor) {
    return count(factor.addends) > 1 || (count(factor.addends) == 1 && count(factor.addends[0].product) > 1);
  });
  const int columns = std::clamp<int>(count(columns_of(term.product)), 1, std::size(kRisk.by_columns));
  const double fee = has_free_wave(term.product) ? kRisk.wave : is_nested ? kRisk.nesting : 0;
  const double trend_fee = kRisk.bent_trend * count_bent_trends(regression.sample, term.product);
  return kRisk.by_columns[columns - 1] * term.cost + fee * std::min(regression.evidence, kRisk.most_doubt) +
         trend_fee * regression.evidence;
}

void charge_chance(const Regression& regression, bool plain, Term& term) {
  if (regression.aim == Aim::law) {
    if (term.constants > 0) term.cost += kRisk.law_leverage * leverage_odds(regression, term);
    return;
  }
  if (!plain && !term.origin.is_given()) term.cost = doubted(regression, term);
  if (!regression.groups.empty() && !term.origin.has_lookup()) {
    const double fewness = kRisk.few_groups / (kRisk.few_groups + regression.groups.size());
    if (describes_groups(regression, term.product)) term.cost *= 1 + kRisk.group_factor * fewness;
    if (!plain) term.cost *= 1 + fewness;
    // A term that lives on one group says nothing of the next.
    term.cost += kRisk.leverage * kRisk.least_leverage_evidence * odds_of(regression.groups.leverage(term.unit));
  }
  if (!plain && regression.noise.size() > 0) {
    term.cost *= std::pow(std::max(1.0, (term.unit.square() * regression.noise).sum()), kRisk.noise_power);
  }
  // A term that lives on a row extrapolates wildly. Inside an exponential, so does a plain column.
  const bool is_line = is_bare(term.product) && !regression.sample.features[term.product[0].column].two_valued;
  // The indicator of a single row would pass that row's error off as the effect of its label.
  const bool is_lone = plain && !is_line && leverage_of(regression, term) > kRisk.lone_row;
  if (is_lone) term.cost += regression.evidence;
  if (!plain || (is_line && regression.objective.transform == Transform::log)) {
    const double evidence = std::max(regression.evidence, kRisk.least_leverage_evidence);
    term.cost += kRisk.leverage * evidence * leverage_odds(regression, term);
  }
}

bool has_domain(const SearchSample& sample, const Product& product) {
  return any_factor(product, [&](const Factor& factor) {
    return factor.column >= 0 && !sample.leaf(factor.column).info.domain.empty();
  });
}

}  // namespace

void charge_risk(const Regression& regression, const Interval& seen, Term& term) {
  const SearchSample& sample = regression.sample;
  const bool plain = is_plain(sample, term.product), is_law = regression.aim == Aim::law;
  charge_chance(regression, plain, term);
  term.cost += term.origin.levels_cost;
  if (plain) return;
  if (term.origin.is_given()) {
    term.allowed = !has_domain(sample, term.product) || tight_range(sample, term.product, sample.box).is_finite();
  } else if (const Interval reach = tight_range(sample, term.product, sample.wide_box); reach.is_finite()) {
    const double stretch = std::log(hull(reach, seen).width() / seen.width() / (1 + kPolicy.box.margin));
    term.cost += (is_law ? kRisk.law_overshoot : kRisk.overshoot) * std::max(stretch, 0.0);
  } else if (tight_range(sample, term.product, sample.box).is_finite()) {
    term.cost += is_law ? kRisk.law_edge : regression.evidence;
  } else {
    term.cost += kRisk.law_gap + kRisk.law_gap_share * regression.law_evidence;
    term.allowed = term.allowed && is_law && !has_domain(sample, term.product);
  }
  // A wave, or a curve with several constants, can pass through any few points.
  if (!has_free_wave(term.product) && term.constants <= 1) term.cost *= regression.curve_price();
}

}  // namespace termwise
