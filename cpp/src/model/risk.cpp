#include "model/risk.hpp"

namespace termwise {
namespace {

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

double odds(double share) { return share / (1.02 - std::min(share, 1.0)); }

}  // namespace

void charge_risk(const Regression& regression, const Interval& seen, Term& term) {
  const SearchSample& sample = regression.sample;
  const bool plain = is_plain(sample, term.product), is_law = regression.aim == Aim::law;
  // A row that stands out by its weight alone does not count as extreme.
  const double leverage = (term.unit.square() * regression.modesty).maxCoeff();
  if (!is_law) {
    if (!plain && !term.origin.is_given()) {
      bool waves = false, nested = false;
      for_each_factor(term.product, [&](const Factor& factor) {
        waves |= is_wave(factor.function) && factor.addends[0].free;
        nested |= !factor.addends.empty() && (count(factor.addends) > 1 || count(factor.addends[0].product) > 1);
      });
      const int width = count(columns_of(term.product));
      term.cost *= width == 1 ? KNOB(k1, 0.7) : width == 2 ? KNOB(k2, 1.1) : KNOB(k3, 1.3);
      term.cost += regression.evidence * (waves ? KNOB(wavefee, 0.08) : nested ? KNOB(nestfee, 0.01) : 0);
    }
    // Chance gains are larger for a term that lives where the errors are.
    if (regression.noise.size() > 0 && !plain) {
      const Arr share = term.unit.square();
      term.cost *= std::pow(std::max(1.0, (share * regression.noise).sum()), KNOB(noisepow, 0.35));
    }
    // A term that lives on a row extrapolates wildly, and all the more inside an exponential.
    const bool exponential = regression.objective.transform == Transform::log;
    const double wariness = exponential ? KNOB(levlog, 15) : plain ? KNOB(levplain, 0) : KNOB(lev, 15);
    const bool is_step = plain && (!is_bare(term.product) || sample.features[term.product[0].column].two_valued);
    if (!is_step) term.cost += wariness * std::max(1.0, regression.evidence / 100) * odds(leverage);
  } else if (!plain) {
    term.cost += 30 * leverage;
  }
  term.cost += term.origin.levels_cost;
  bool has_domain = false;
  for_each_factor(term.product, [&](const Factor& factor) {
    has_domain |= factor.column >= 0 && !sample.leaf(factor.column).info.domain.empty();
  });
  if (term.origin.is_given() && has_domain) term.allowed = tight_range(sample, term.product, sample.box).is_finite();
  if (plain || term.origin.is_given()) return;

  if (const Interval reach = tight_range(sample, term.product, sample.wide_box); reach.is_finite()) {
    const double growth = std::log(hull(reach, seen).width() / seen.width() / (1 + kPolicy.box_margin));
    term.cost += (is_law ? KNOB(tamelaw, 0.5) : KNOB(tame, 4)) * std::max(growth, 0.0);
  } else if (tight_range(sample, term.product, sample.box).is_finite()) {
    term.cost += is_law ? 2 * kPolicy.constant_cost : regression.evidence;
  } else {
    term.cost += 30 + 0.5 * regression.law_evidence;
    term.allowed = term.allowed && is_law && !has_domain;
  }
}

}  // namespace termwise
