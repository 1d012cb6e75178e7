#include "model/risk.hpp"

namespace termwise {
namespace {

// By so much must a term cut the logarithm of the error: for each unit of the odds that one row holds its variance, for
// a wave of free frequency, for a function of several columns, and for each bend in a trend in time. The scores on real
// tables are flat around these.
constexpr double kLeverageRisk = 0.12, kWaveRisk = 0.08, kNestingRisk = 0.01, kBentTrend = 0.25;
constexpr double kLeastRiskRows = 100, kMostRiskRows = 1500;  // few rows risk the most, and many can vouch for more
constexpr double kLoneRow = 0.9;  // of its variance: an indicator with more in one row marks that row alone
constexpr double kFewTurns = 4;   // a wave that turns less often over the data is a bend in their trend
constexpr int kPieces = 6;        // of a column's range, which tighten the bounds where it stands in a term twice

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

// The odds that a term which holds this share of its variance in one row, or one group, says nothing of the next.
double odds_of(double share) { return share / (1 + kRareShare - share); }

bool has_free_wave(const Product& product) {
  return any_factor(product, [](const Factor& factor) {
    return is_wave(factor.function) && !factor.addends.empty() && factor.addends[0].free;
  });
}

// A term that lives on a row extrapolates wildly. A plain column does so only inside an exponential, and the indicator
// of a single row would pass that row's error off as the effect of its category.
double leverage_odds(const Regression& regression, const Term& term, bool plain) {
  const SearchSample& sample = regression.sample;
  // A row that stands out by its weight alone does not count.
  const double share = std::min((term.unit.square() * regression.weight_discounts).maxCoeff(), 1.0);
  const bool is_line = is_bare(term.product) && !sample.features[term.product[0].column].two_valued;
  const bool counts = !plain || (is_line ? regression.objective.transform == Transform::log : share > kLoneRow);
  return counts * odds_of(share);
}

// How often the product bends a trend in time. Errors that drift for a while pass for such a bend, which a forecast
// then follows. So does a wave that turns only a few times.
int count_bent_trends(const SearchSample& sample, const Product& product) {
  int bends = 0;
  for_each_factor(product, [&](const Factor& factor) {
    const Indices columns = columns_of({factor});
    const bool is_straight = factor.power == 1 && (factor.column >= 0 || factor.function == Function::identity);
    if (count(columns) != 1 || !sample.is_date(columns[0]) || is_straight) return;
    bends += !is_wave(factor.function) ||
             (factor.addends[0].free && argument_range(factor, sample.box).width() < kFewTurns * 2 * kPi);
  });
  return bends;
}

bool has_domain(const SearchSample& sample, const Product& product) {
  return any_factor(product, [&](const Factor& factor) {
    return factor.column >= 0 && !sample.leaf(factor.column).info.domain.empty();
  });
}

}  // namespace

void assess_risk(const Regression& regression, const Interval& seen, Term& term) {
  const SearchSample& sample = regression.sample;
  const bool plain = is_plain(sample, term.product);
  const double rows = std::max(regression.effective_rows, kLeastRiskRows);
  term.risk = term.leverage = kLeverageRisk * rows * leverage_odds(regression, term, plain);
  if (sample.groups.can_leave_one_out() && !term.origin.has_lookup())
    term.risk += kLeverageRisk * kLeastRiskRows * odds_of(sample.groups.leverage(term.unit, regression.weights));
  if (plain) return;
  const auto is_defined = [&] { return tight_range(sample, term.product, sample.box).is_finite(); };
  if (has_domain(sample, term.product) && !is_defined()) term.allowed = false;
  if (term.origin.is_given()) return;

  // Chance gains more on rows that are noisier than the rest.
  if (regression.noise.size() > 0) {
    term.risk += term.cost * (std::sqrt(std::max(1.0, (term.unit.square() * regression.noise).sum())) - 1);
  }
  term.optimism += kBentTrend * regression.effective_rows * count_bent_trends(sample, term.product);
  if (has_free_wave(term.product)) term.risk += kWaveRisk * std::min(rows, kMostRiskRows);
  const bool is_nested = any_factor(term.product, [](const Factor& factor) {
    return count(factor.addends) > 1 || (count(factor.addends) == 1 && count(factor.addends[0].product) > 1);
  });
  term.risk += is_nested * kNestingRisk * std::min(rows, kMostRiskRows);
  if (const Interval reach = tight_range(sample, term.product, sample.wide_box); reach.is_finite()) {
    term.risk += kConstantCost * std::log(hull(reach, seen).width() / seen.width());
  } else {
    term.risk += is_defined() ? rows : 2 * rows;
    term.structure += kDomainCost / 2;
    term.cost += kDomainCost / 2;
  }
}

}  // namespace termwise
