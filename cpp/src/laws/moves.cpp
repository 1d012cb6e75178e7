#include "laws/moves.hpp"

#include <map>

#include "expression/normal_form.hpp"
#include "laws/fitting.hpp"
#include "laws/shapes.hpp"

namespace termwise::laws {
namespace {

// With t an addend, f one or several of its factors and d an atom:
enum class Move {
  add,       // d joins a sum
  extend,    // t*d joins it, or t is multiplied by a function of d that starts at 1
  sibling,   // t*d/f joins it
  shift,     // d is added to the base of f
  multiply,  // t becomes t*d
  exchange,  // t becomes t*d/f
  reshape,   // t becomes t*(d + constant)/f
  replace,   // t becomes d
};
constexpr int kMoves = static_cast<int>(Move::replace) + 1;
constexpr int kQuota = 6;  // of each that are tuned
constexpr const char* kMoveSteps[kMoves] = {"add",      "extend",   "sibling", "shift",
                                            "multiply", "exchange", "reshape", "replace"};

constexpr int kReusedParts = 8, kReusedHalfTurns = 6;
constexpr double kLeastNovelty = 1e-11;  // of an atom's square that lies outside the basis; less is rounding

struct Site {
  Move move;
  int sum, addend = -1;
  unsigned factors = 0;  // a bit for each
  bool is_wide = true;   // whether every atom is priced there
};

struct Hit {
  Site site;
  const AtomTable* table;
  int atom;
  double score;
};

bool is_monomial(const Product& product) {
  return std::all_of(product.begin(), product.end(), [](const Factor& factor) { return factor.column >= 0; });
}

Product raised_monomial(Product monomial, double power) {
  for (Factor& factor : monomial) {
    factor.power *= power;
    factor.free_power |= !is_half_integer(factor.power);
  }
  return monomial;
}

// The argument of a factor without its offset and scale.
Product inner_of(const Factor& factor) {
  if (count(factor.addends) == 1) return factor.addends[0].product;
  Factor sum;
  sum.addends = factor.addends;
  return normalised({std::move(sum)});
}

Product without_factors(const Product& product, unsigned factors) {
  Product rest;
  for (int f = 0; f < count(product); ++f) {
    if (!(factors >> f & 1)) rest.push_back(product[f]);
  }
  return rest;
}

// The sets of several factors that may stand in for one: those of each single column, and all that are not columns.
std::vector<unsigned> factor_groups(const Product& product) {
  std::map<int, unsigned> by_column;
  for (int f = 0; f < count(product); ++f) {
    if (const Indices columns = columns_of({product[f]}); count(columns) == 1) by_column[columns[0]] |= 1u << f;
    if (product[f].column < 0) by_column[-1] |= 1u << f;
  }
  std::vector<unsigned> groups;
  for (const auto& [column, group] : by_column) {
    if ((group & (group - 1)) != 0 && group + 1 != 1u << count(product) && !contains(groups, group))
      groups.push_back(group);
  }
  return groups;
}

class Proposer {
 public:
  Proposer(Workspace& space, const Formula& formula, const Reach& reach)
      : space_(space), view_(space.view), formula_(formula), reach_(reach), fitter_(space, formula_), reused_(view_) {}

  std::vector<Formula> propose() {
    if (!(fitter_.error < kInfinity)) return {};
    fitter_.trace.differentiate(true);
    list_tangents();
    if (reach_.reuses && view_.problem().takes("reuse")) list_reused();
    const Basis whole = basis_without(-1, -1);
    for (int s = 0; s < (reach_.outermost ? 1 : count(sums())); ++s) {
      Basis shifted = whole;
      if (s > 0 || view_.problem().options.intercept) shifted.add(sums()[s].by_argument);
      price({Move::add, s}, sums()[s].by_argument, shifted, fitter_.residual, 0);
      for (int a = 0; a < count(sums()[s].parts); ++a) price_addend(s, a, whole);
    }
    std::vector<Formula> trials;
    for (int move = 0; move < kMoves; ++move) {
      std::vector<double> merits;
      for (const Hit& hit : hits_[move]) merits.push_back(-hit.score);
      for (int h : top(merits, std::lround(kQuota * reach_.breadth))) apply(hits_[move][h], trials);
    }
    return trials;
  }

 private:
  // The derivative by a constant, and the addend that the constant belongs to, if any.
  struct Tangent {
    Arr values;
    int sum, addend;
  };

  const std::vector<Trace::Sum>& sums() const { return fitter_.trace.sums; }

  void list_tangents() {
    for (const Arr& given : view_.given) tangents_.push_back({given, 0, -1});
    if (formula_.free_offset) tangents_.push_back({view_.sqrt_weights, 0, -1});
    for (int a = 0; a < count(formula_.addends); ++a) {
      tangents_.push_back({sums()[0].parts[a].value * view_.sqrt_weights, 0, a});
    }
    for (const Trace::Place& place : fitter_.trace.places) {
      tangents_.push_back({fitter_.trace.derivative(place), place.sum, place.part});
    }
    holders_.assign(sums().size(), {-1, -1});
    for (int s = 0; s < count(sums()); ++s) {
      for (int a = 0; a < count(sums()[s].parts); ++a) {
        for (int inner : sums()[s].parts[a].sums) holders_[inner] = {s, a};
      }
    }
  }

  // Of all the tangents but those of one addend.
  Basis basis_without(int sum, int addend) {
    Basis basis;
    for (const Tangent& tangent : tangents_) {
      std::pair<int, int> at{tangent.sum, tangent.addend};
      while (at.first > 0 && at != std::pair(sum, addend)) at = holders_[at.first];
      if (at != std::pair(sum, addend)) basis.add(tangent.values);
    }
    space_.count_passes(basis.size() * (basis.size() + kFunctionPasses));
    return basis;
  }

  void list_reused() {
    Form parts;
    std::vector<std::uint64_t> keys;
    const auto add = [&](const Product& part) {
      if (part.empty() || contains(keys, key_of(part))) return;
      keys.push_back(key_of(part));
      parts.push_back(part);
    };
    for (int s = 1; s < count(sums()); ++s) add(inner_of(*sums()[s].factor));
    // Where a sum turns from one addend to another, their ratio is what matters, to whatever power.
    for (int s = std::min(count(sums()) - 1, 2); s >= 0; --s) {
      const std::vector<Addend>& addends = sums()[s].factor->addends;
      if (count(addends) > 2 || (s == 0 && count(addends) < 2)) continue;
      Product ratio = addends[0].product;
      if (count(addends) == 2) ratio = times(std::move(ratio), raised_monomial(addends[1].product, -1));
      if (!is_monomial(ratio) || (ratio = normalised(std::move(ratio))).size() < 2) continue;
      double highest = 0;
      for (const Factor& factor : ratio) highest = std::max(highest, std::abs(factor.power));
      for (double sign : {1.0, -1.0}) add(raised_monomial(ratio, sign / highest));
      break;
    }
    for (const Addend& addend : formula_.addends) add(addend.product);
    for (int s = 1; s < count(sums()); ++s) {
      Factor base = *sums()[s].factor;
      base.power = 1;
      base.free_power = false;
      if (base.function != Function::identity) add({base});
    }
    for (int p = 0; p < std::min(count(parts), kReusedParts); ++p) {
      const Arr values = view_.columns.evaluate(parts[p]);
      std::vector<Form> shapes = plain_shapes(view_);
      for (Form& starts : shapes_of(view_, values, {kReusedHalfTurns, p == 0})) shapes.push_back(std::move(starts));
      reused_.add(space_, parts[p], values, std::move(shapes));
    }
  }

  void price_addend(int s, int a, const Basis& whole) {
    const Trace::Sum& sum = sums()[s];
    const Trace::Part& part = sum.parts[a];
    const Product& product = part.addend->product;
    const Arr own = sum.by_argument * part.value, bare = fitter_.residual + part.addend->coefficient * own;
    Basis others = basis_without(s, a), with_own = whole;
    with_own.add(own);
    price({Move::extend, s, a}, own, with_own, fitter_.residual, 0);
    price({Move::multiply, s, a}, own, others, bare, -kConstantCost);
    const auto price_exchange = [&](unsigned factors, const Arr& rest, bool is_wide) {
      const double cost = cost_of(view_, without_factors(product, factors)) - cost_of(view_, product);
      price({Move::exchange, s, a, factors, is_wide}, rest, others, bare, cost);
      Basis with_rest = others;
      if (with_rest.add(rest)) price({Move::reshape, s, a, factors, false}, rest, with_rest, bare, cost);
    };
    for (int f = 0, next = 0; f < count(product); ++f) {
      const Factor& factor = product[f];
      const int inner = factor.addends.empty() ? -1 : part.sums[next++];
      if (factor.free_power && factor.column >= 0 && reach_.keeps_columns) continue;
      if (count(product) > 1) {
        const Arr rest = sum.by_argument * (inner >= 0 ? fitter_.trace.value_without(part, inner)
                                                       : view_.columns.evaluate(product, &factor));
        price_exchange(1u << f, rest, inner >= 0);
        price({Move::sibling, s, a, 1u << f, false}, rest, whole, fitter_.residual, 0);
      }
      if (inner >= 0 && factor.function == Function::identity) continue;
      const Arr by_base = own / (inner >= 0 ? sums()[inner].base : Arr(view_.columns[factor.column]));
      if (by_base.allFinite()) price({Move::shift, s, a, 1u << f, false}, by_base, with_own, fitter_.residual, 0);
    }
    for (unsigned group : reach_.keeps_columns ? std::vector<unsigned>{} : factor_groups(product)) {
      price_exchange(group, sum.by_argument * view_.columns.evaluate(without_factors(product, group)), true);
    }
    if (s > 0 || view_.problem().options.intercept) others.add(sum.by_argument);
    price({Move::replace, s, a}, sum.by_argument, others, bare, -cost_of(view_, product) - kConstantCost);
  }

  // Finds the atoms that explain most of `wanted` beside the basis, when multiplied by `carrier`.
  void price(const Site& site, const Arr& carrier, const Basis& basis, Arr wanted, double cost) {
    if (!view_.problem().takes(kMoveSteps[static_cast<int>(site.move)])) return;
    basis.remove_from(wanted);
    const double error = wanted.square().sum();
    const Arr unit = carrier / carrier.abs().maxCoeff();
    std::vector<Arr> probes{unit * wanted};
    for (int i = 0; i < basis.size(); ++i) probes.push_back(unit * basis[i]);
    probes.push_back(unit.square());
    space_.count_passes(kFunctionPasses + 2 * basis.size());
    std::vector<const AtomTable*> tables = reach_.everywhere;
    tables.push_back(&reused_);
    if (site.is_wide) tables.insert(tables.end(), reach_.at_addends.begin(), reach_.at_addends.end());
    for (const AtomTable* table : tables) {
      if (table->size() == 0) continue;
      const Eigen::ArrayXXd dots = table->dots(space_, probes, 1);
      const auto squares = dots.col(dots.cols() - 1);
      Arr novel = squares;
      for (int i = 0; i < basis.size(); ++i) novel -= dots.col(i + 1).square();
      const Arr left = (novel > kLeastNovelty * squares).select(error - dots.col(0).square() / novel, kInfinity);
      keep_best(site, *table, left.max(kLeastNovelty * error), cost);
    }
  }

  void keep_best(const Site& site, const AtomTable& table, const Arr& errors, double cost) {
    Arr scores = space_.effective_rows * errors.head(table.size()).log();
    // An atom that only puts back what the move took away is no change.
    const bool removes = site.move >= Move::multiply;
    for (int i = 0; i < table.size(); ++i) {
      const bool is_same = removes && std::abs(errors[i] - fitter_.error) < kSameError * fitter_.error;
      scores[i] = std::isfinite(scores[i]) && !is_same ? scores[i] + table[i].cost : kInfinity;
    }
    space_.work.add(2 * kWorkPerNanosecond * table.size());
    for (int kept = 0; kept < (&table == &reused_ && removes ? kQuota : kQuota / 2) * std::max(reach_.breadth, 1.0);
         ++kept) {
      Index best;
      const double score = scores.minCoeff(&best);
      if (!(score < kInfinity)) break;
      const int atom = static_cast<int>(best), family = table[atom].family;
      hits_[static_cast<int>(site.move)].push_back({site, &table, atom, score + cost});
      for (int i = family; i < table.size() && table[i].family == family; ++i) scores[i] = kInfinity;
    }
  }

  void apply(const Hit& hit, std::vector<Formula>& trials) {
    const Site& site = hit.site;
    Product atom = hit.table->product(hit.atom);
    // A scale of 1 is only where tuning starts, and snapping brings it back.
    for (Factor& factor : atom) {
      if (!is_scale_free(factor.function) && factor.function != Function::log && factor.second.empty())
        free_sum(factor);
    }
    // A copy of the formula, and in it the sum that is to change.
    const auto fresh = [&]() -> Factor& {
      Factor& sum = *sums_in(trials.emplace_back(formula_))[site.sum];
      free_sum(sum);
      return sum;
    };
    const auto free_offset = [&](Factor& sum) {
      sum.free_offset |= site.sum > 0 ? sum.function != Function::exp : view_.problem().options.intercept;
    };
    Factor& sum = fresh();
    if (site.move == Move::add) {
      free_offset(sum);
      return sum.addends.push_back({0, atom, true});
    }
    Addend& addend = sum.addends[site.addend];
    if (site.move == Move::shift) {
      Factor& factor = addend.product[lowest_bit(site.factors)];
      Factor bracket = with_free_power({}, std::exchange(factor.power, 1));
      bracket.free_power = std::exchange(factor.free_power, false);
      bracket.addends = {{1, {std::move(factor)}, false}, {0, atom, true}};
      factor = std::move(bracket);
      return;
    }
    Product changed = site.move == Move::replace ? Product{} : without_factors(addend.product, site.factors);
    if (site.move == Move::reshape) {
      const Vec weights = matching_weights(site, times(changed, atom), &changed);
      changed.push_back(applied(Function::identity, weights[1] / weights[0], kNone, atom));
      addend = {weights[0], std::move(changed), true};
      return;
    }
    changed = times(std::move(changed), atom);
    if (site.move == Move::extend || site.move == Move::sibling) {
      sum.addends.push_back({0, std::move(changed), true});
      if (site.move == Move::sibling) return;
      for (Factor& bend : bends_of(atom)) fresh().addends[site.addend].product.push_back(std::move(bend));
      return;
    }
    addend.product = std::move(changed);
    if (site.move == Move::replace && !is_monomial(atom)) free_offset(sum);
    if (site.sum == 0) return;
    const Product one;
    const Vec weights = matching_weights(site, addend.product, sum.free_offset ? &one : nullptr);
    addend.coefficient = weights[0];
    sum.offset += weights[1];
  }

  // Factors that are 1 at their start, and move in the direction of the atom.
  std::vector<Factor> bends_of(const Product& atom) const {
    if (count(atom) == 1 && atom[0].function == Function::log && atom[0].power == 1) {
      Factor base = with_free_power(atom[0], 0);
      base.function = Function::identity;
      return {base, applied(Function::exp, kNone, 0, atom)};
    }
    Factor bracket = applied(Function::identity, kNone, 0, atom, -1);
    bracket.offset = 1;
    return {bracket, with_free_power(bracket, kSquareRoot), with_free_power(bracket, -kSquareRoot),
            applied(Function::exp, kNone, 0, atom)};
  }

  // The coefficients with which one or two products come nearest to standing in for the addend at the site.
  Vec matching_weights(const Site& site, const Product& first, const Product* second) {
    const Trace::Sum& old = sums()[site.sum];
    const Trace::Part& part = old.parts[site.addend];
    Arr wanted = fitter_.residual + part.addend->coefficient * old.by_argument * part.value;
    Basis basis;
    Vec weights = Vec::Unit(2, 0);
    if (!basis.add(old.by_argument * view_.columns.evaluate(first))) return weights;
    if (second) basis.add(old.by_argument * view_.columns.evaluate(*second));
    weights.head(basis.size()) = basis.weights_for(basis.remove_from(wanted));
    space_.count_passes(2 * kFunctionPasses * basis.size());
    return weights;
  }

  Workspace& space_;
  const View& view_;
  Formula formula_;
  const Reach& reach_;
  Fitter fitter_;
  AtomTable reused_;
  std::vector<Tangent> tangents_;
  std::vector<std::pair<int, int>> holders_;  // the sum and the addend in which each sum stands
  std::vector<Hit> hits_[kMoves];
};

}  // namespace

std::vector<Formula> insertions(Workspace& space, const Formula& formula, const Reach& reach) {
  return Proposer(space, formula, reach).propose();
}

std::vector<Formula> removals(const Formula& formula) {
  std::vector<Formula> trials;
  Formula original = formula;
  const std::vector<Factor*> sums = sums_in(original);
  for (int s = 0; s < count(sums); ++s) {
    const auto fresh = [&]() -> Factor& {
      Factor& sum = *sums_in(trials.emplace_back(formula))[s];
      free_sum(sum);
      return sum;
    };
    for (int a = 0; a < count(sums[s]->addends); ++a) {
      if (count(sums[s]->addends) > 1) {
        Factor& sum = fresh();
        sum.addends.erase(sum.addends.begin() + a);
      }
      const Product& product = sums[s]->addends[a].product;
      for (int f = 0; f < count(product) && count(product) > 1; ++f) {
        if (product[f].column < 0) fresh().addends[a].product = without(product, f);
      }
    }
    if (s > 0 && (sums[s]->function != Function::identity || sums[s]->power != 1)) {
      Factor& sum = fresh();
      sum.function = Function::identity;
      sum.power = 1;
      sum.free_power = false;
      sum.free_offset = true;
      sum.second.clear();
    }
  }
  return trials;
}

}  // namespace termwise::laws
