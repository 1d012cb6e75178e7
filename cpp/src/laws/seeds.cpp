#include "laws/seeds.hpp"

#include "expression/normal_form.hpp"
#include "laws/fitting.hpp"
#include "laws/pursuit.hpp"

namespace termwise::laws {
namespace {

// A seed has so many terms at most, unless one fewer is far worse. Its pursuit takes a few steps more, or many more if
// it is to leave nothing.
constexpr int kSeedLength = 5, kProductSteps = kSeedLength + 2, kFlexibleSteps = 18;
constexpr double kKnee = 100;
constexpr int kStarts = 4;  // of the pursuit of a product; and so many sums of a formula are found afresh
constexpr int kFewParents = 20;
constexpr double kSoftZero =
    0.1;  // of the mean: near a root's zero the slope is unbounded, and would take all the weight

Factor log_size(Product inner) {
  return applied(Function::log, kNone, kNone, {applied(Function::abs, kNone, kNone, std::move(inner))});
}

// A pursuit of the logarithm of the target's size that starts from those of the columns. Rows with a zero have no say.
Pursuit size_pursuit(Workspace& space) {
  const View& view = space.view;
  Arr sqrt_weights = (view.sqrt_weights > 0 && view.response.abs() > kTiny * kTiny).cast<double>();
  for (int column : view.subject.columns) {
    const Arr nonzero = sqrt_weights * (view.columns[column] != 0).cast<double>();
    if (2 * nonzero.sum() > view.size()) sqrt_weights = nonzero;
  }
  Pursuit pursuit(space, (sqrt_weights > 0).select(view.response.abs().log(), 0), sqrt_weights);
  pursuit.require({}, Arr::Ones(view.length()));
  for (int column : view.subject.columns) pursuit.require({log_size({column_factor(column)})}, view.logarithms[column]);
  return pursuit;
}

// Gives whole exponents to the factors that change sign, odd for those which then give the target's signs best.
void settle_signs(Workspace& space, Product& product) {
  const View& view = space.view;
  Indices signed_factors;
  std::vector<Arr> signs;
  for (int f = 0; f < count(product); ++f) {
    Factor base = product[f];
    base.power = 1;
    base.free_power = false;
    const Arr values = view.columns.evaluate(base);
    if (values.minCoeff() >= 0) continue;
    if (values.maxCoeff() < 0 && base.column < 0) {
      product[f] = with_free_power(applied(Function::identity, kNone, kNone, {base}), product[f].power);
      product[f].addends[0].coefficient = -1;
    } else {
      signed_factors.push_back(f);
      signs.push_back(values.sign());
    }
  }
  const auto nearest = [&](int i, bool odd) {
    return 2 * std::round((product[signed_factors[i]].power - odd) / 2) + odd;
  };
  const int flipped = std::min(count(signs), kMostLawColumns);
  Arr agreement = (view.sqrt_weights > 0).select(view.response.sign(), 0);
  unsigned best = 0;
  double most = -kInfinity;
  for (unsigned step = 0, odd = 0; step < 1u << flipped; ++step) {
    if (step > 0) {
      odd ^= 1u << lowest_bit(step);
      agreement = (signs[lowest_bit(step)] < 0).select(-agreement, agreement);
    }
    double merit = 4 * std::abs(agreement.sum()) / view.size();
    for (int i = 0; i < flipped; ++i) merit -= std::abs(nearest(i, odd >> i & 1) - product[signed_factors[i]].power);
    if (merit > most) {
      most = merit;
      best = odd;
    }
    space.count_passes(2 + flipped / 2);
  }
  for (int i = 0; i < count(signs); ++i) {
    product[signed_factors[i]].power = nearest(i, best >> i & 1);
    product[signed_factors[i]].free_power = false;
  }
}

// The product whose size has this sum for its logarithm.
Product product_from(Workspace& space, const SparseSum& sum) {
  Product product;
  for (int t = 0; t < count(sum.terms); ++t) {
    const Product& term = sum.terms[t];
    if (term.empty()) continue;
    if (count(term) > 1 || term[0].function != Function::log ||
        term[0].addends[0].product[0].function != Function::abs) {
      product.push_back(applied(Function::exp, kNone, sum.weights[t], term));
      continue;
    }
    Factor base = term[0].addends[0].product[0];
    base.function = Function::identity;
    const bool is_lone = count(base.addends) == 1 && base.offset == 0 && count(base.addends[0].product) == 1;
    if (is_lone && base.addends[0].product[0].power == 1) base = Factor(base.addends[0].product[0]);
    product.push_back(with_free_power(std::move(base), sum.weights[t]));
  }
  settle_signs(space, product);
  return product;
}

Product with_rounded_powers(Product product) {
  for (Factor& factor : product) {
    const double whole = std::round(factor.power);
    factor.power = std::abs(factor.power - whole) < 0.35 ? whole : std::round(2 * factor.power) / 2;
    factor.free_power = false;
  }
  return product;
}

// The values of a link's argument at which it gives these; NaN where there is none.
Arr linked(const InverseLink& link, const Arr& values) {
  switch (link.function) {
    case Function::exp:
      return values.log();
    case Function::log:
      return values.exp();
    case Function::asin:
      return (values.abs() <= kPi / 2).select(values.sin(), std::nan(""));
    case Function::acos:
      return (values >= 0 && values <= kPi).select(values.cos(), std::nan(""));
    case Function::atan:
      return (values.abs() < kPi / 2).select(values.tan(), std::nan(""));
    default:
      return values.minCoeff() >= 0 || is_whole(link.power) ? raised(values, 1 / link.power) : values + std::nan("");
  }
}

// Runs the pursuit. Returns its short sums, and the long ones that a shorter one is far worse than.
std::vector<SparseSum> promising_sums(Pursuit& pursuit, const Vocabulary& vocabulary, const Depth& depth) {
  Form parents{{}};
  for (int i = 0; depth.pairs && i < vocabulary.simple.size(); ++i) {
    const Product& atom = vocabulary.simple[i].shape;
    if (count(atom) == 1 && (atom[0].column < 0 ? atom[0].function != Function::abs : std::abs(atom[0].power) <= 1)) {
      parents.push_back(atom);
    }
  }
  pursuit.offer(vocabulary.simple, parents, true);
  pursuit.offer(vocabulary.monomials, depth.ratios ? Form{{}} : parents);
  if (depth.pairs || depth.functions)
    pursuit.offer(vocabulary.plain, count(parents) < kFewParents && !depth.ratios ? parents : Form{{}});
  pursuit.select(depth.steps, &vocabulary.simple);

  std::vector<SparseSum> sums = pursuit.sums(kMostAddends), telling;
  for (int s = 0; s < count(sums); ++s) {
    const int size = count(sums[s].terms) - pursuit.required();
    const bool is_knee =
        s + 1 < count(sums) && sums[s + 1].error > kKnee * std::max(sums[s].error, kRoundingError * kKnee);
    if (size > 0 && (size + count(sums[s].denominator.addends) <= kSeedLength || is_knee)) telling.push_back(sums[s]);
  }
  return telling;
}

}  // namespace

PowerLaw::PowerLaw(Workspace& space) {
  const View& view = space.view;
  const std::vector<SparseSum> sums = size_pursuit(space).sums(0);
  sizes.setOnes(view.length());
  exponents.setZero(count(view.subject.columns));
  if (sums.empty()) return;
  sizes *= sums[0].weights[0];
  for (int t = 1; t < count(sums[0].terms); ++t) {
    const Indices& columns = view.subject.columns;
    const int column = columns_of(sums[0].terms[t])[0];
    exponents[std::find(columns.begin(), columns.end(), column) - columns.begin()] = sums[0].weights[t];
    sizes += sums[0].weights[t] * view.logarithms[column];
  }
  const Arr counted = (view.sqrt_weights > 0 && view.response.abs() > kTiny * kTiny).cast<double>();
  const Arr logarithms = (counted > 0).select(view.response.abs().log(), 0);
  const double mean = logarithms.sum() / counted.sum();
  variance = (counted * (logarithms - sizes).square()).sum() / counted.sum();
  error = variance * counted.sum() / (counted * (logarithms - mean).square()).sum();
  sizes = sizes.exp();
  free = product_from(space, sums[0]);
  rounded = normalised(with_rounded_powers(free));
}

void PowerLaw::purify(Workspace& space, const Vocabulary& vocabulary) {
  Pursuit pursuit = size_pursuit(space);
  pursuit.offer(vocabulary.simple, {{}});
  pursuit.select(kFlexibleSteps, &vocabulary.simple);
  const std::vector<SparseSum> sums = pursuit.sums(kFlexibleSteps);
  if (sums.empty()) return;
  // Beside flexible terms, such a column's exponent stays where it was, and comes out round.
  for (int t = 1; t < pursuit.required(); ++t) {
    const int column = columns_of(sums[0].terms[t])[0];
    for (const Factor& factor : rounded) {
      if (factor.column == column && std::abs(factor.power - sums[0].weights[t]) < kRareShare) pure.push_back(factor);
    }
  }
}

std::vector<Formula> shape_seeds(Workspace& space, const Vocabulary& vocabulary) {
  const View& view = space.view;
  std::vector<Formula> seeds;
  for (int start = 0; start < 2; ++start) {
    Pursuit pursuit(space, view.response, view.sqrt_weights, kLooseParsimony);
    for (const AtomTable* table : {&vocabulary.simple, &vocabulary.curves, &vocabulary.plain, &vocabulary.shaped}) {
      pursuit.offer(*table, {{}});
    }
    pursuit.select(kSeedLength, start > 0 ? &vocabulary.simple : nullptr);
    for (const SparseSum& sum : pursuit.sums(kSeedLength)) {
      seeds.push_back(sum_of(sum.terms));
      seeds.back().free_offset = view.problem().options.intercept;
    }
  }
  return seeds;
}

std::vector<Formula> mixture_seeds(Workspace& space, const Vocabulary& vocabulary) {
  const AtomTable& atoms = vocabulary.curves;
  std::vector<Formula> seeds;
  for (int family = 0, end = 0; family < atoms.size() && atoms[family].inner < 2; family = end) {
    while (end < atoms.size() && atoms[end].family == family) ++end;
    Fitted sum{sum_of({{}}), 1};
    // The next part starts where it explains most, and all are tuned together. It must do better than an equal share.
    for (int parts = 1; parts <= kProductSteps && sum.error > space.view.exact_error; ++parts) {
      FittedFormulas trials;
      std::vector<double> merits;
      for (int atom = family; atom < end; ++atom) {
        Formula formula = sum.formula;
        formula.addends.push_back({1, atoms.product(atom), true});
        merits.push_back(-Fitter(space, formula).error);
        trials.push_back({std::move(formula)});
      }
      Fitted best;
      for (int t : top(merits, 2)) {
        Fitted trial = fitted(space, std::move(trials[t].formula), kFinalSteps);
        if (trial.error < best.error) best = std::move(trial);
      }
      if (!(best.error < sum.error * (1 - 1.0 / kProductSteps))) break;
      sum = std::move(best);
      if (parts > 1) seeds.push_back(sum.formula);
    }
  }
  return seeds;
}

std::vector<Formula> product_seeds(Workspace& space, const Vocabulary& vocabulary) {
  const View& view = space.view;
  AtomTable logarithms(view);
  for (const Product& sum : small_sums(view)) logarithms.add(space, {log_size(sum)});
  for (const AtomTable* table : {&vocabulary.simple, &vocabulary.plain}) {
    for (int i = 0; i < table->size(); ++i) {
      const Product& shape = (*table)[i].shape;
      if (count(shape) == 1 && (is_wave(shape[0].function) || shape[0].function == Function::log ||
                                shape[0].function == Function::tanh || shape[0].second.size() > 0)) {
        logarithms.add(space, {log_size(table->product(i))});
      }
    }
  }
  std::vector<Formula> seeds;
  for (int start = 0; start < kStarts; ++start) {
    Pursuit pursuit = size_pursuit(space);
    pursuit.offer(logarithms, {{}});
    if (start % 2 == 1) {
      for (const AtomTable* table : {&vocabulary.simple, &vocabulary.monomials, &vocabulary.plain})
        pursuit.offer(*table, {{}});
    }
    // Elimination may undo a good first choice, so that is a seed as it stands.
    for (int steps : {1, kProductSteps - 1}) {
      pursuit.select(steps, start % 2 == 1 ? &vocabulary.simple : nullptr, steps == 1 ? start / 2 : 0);
      for (const SparseSum& sum : pursuit.sums((kSeedLength - 1))) {
        const Product product = product_from(space, sum);
        seeds.push_back(sum_of({product}));
        seeds.push_back(sum_of({with_rounded_powers(product)}));
      }
    }
  }
  return seeds;
}

const std::vector<InverseLink>& links() {
  using F = Function;
  static const std::vector<InverseLink> all{
      {F::identity, 1}, {F::identity, -1}, {F::identity, kSquareRoot}, {F::identity, -kSquareRoot},
      {F::exp, 1},      {F::log, 1},       {F::identity, 2},           {F::asin, 1},
      {F::acos, 1},     {F::atan, 1}};
  return all;
}

std::vector<Formula> sum_seeds(Workspace& space, const Vocabulary& vocabulary, const InverseLink& link,
                               const Product& prefactor, const Depth& depth) {
  const View& view = space.view;
  const bool is_plain = link.function == Function::identity && link.power == 1;
  const Arr scale = view.columns.evaluate(prefactor);
  Arr ratio = view.response / scale;
  if (ratio.maxCoeff() <= 0 && (link.function == Function::identity || link.function == Function::exp)) ratio = -ratio;
  const Arr target = linked(link, ratio);
  const Factor outer = applied(link.function, kNone, kNone, {column_factor(0)}, link.power);
  Arr sqrt_weights =
      view.sqrt_weights * scale.abs() * Columns({target.data()}, view.length()).sensitivity({outer}, 0).abs();
  if (link.power == kSquareRoot) sqrt_weights = view.sqrt_weights * scale.abs() / (ratio + kSoftZero * ratio.mean());
  if (!(target * sqrt_weights).allFinite() || !view.problem().allows(operator_of(link.function).family)) return {};

  Pursuit pursuit(space, target, sqrt_weights, depth.parsimony);
  if (depth.ratios) pursuit.allow_denominators(depth.anchor);
  for (const Arr& given : view.given) {
    if (is_plain && !depth.ratios)
      pursuit.require({}, (view.sqrt_weights > 0).select(given / view.sqrt_weights / scale, 0));
  }
  std::vector<Formula> seeds;
  for (SparseSum& sum : promising_sums(pursuit, vocabulary, depth)) {
    Factor inner;
    for (int t = pursuit.required(); t < count(sum.terms); ++t)
      inner.addends.push_back({sum.weights[t], sum.terms[t], true});
    if (!sum.denominator.addends.empty()) {
      sum.denominator.power = -1;
      inner = sum_of({{inner, sum.denominator}});
    }
    if (!is_plain) {
      inner.function = link.function;
      inner.power = link.power;
      inner = sum_of({{inner}});
    }
    for (Addend& addend : inner.addends) addend.product = times(prefactor, addend.product);
    tidy(view, inner);
    seeds.push_back(std::move(inner));
  }
  return seeds;
}

std::vector<Formula> regrown(Workspace& space, const Vocabulary& vocabulary, const Formula& formula) {
  const View& view = space.view;
  Formula own = formula;
  Fitter fitter(space, own);
  if (!(fitter.error < kInfinity)) return {};
  Trace& trace = fitter.trace;
  trace.differentiate(true);
  std::vector<Formula> seeds;
  for (int s = 0; s < std::min(count(trace.sums), kStarts); ++s) {
    const Trace::Sum& sum = trace.sums[s];
    // The outermost sum keeps the addends that have constants in them, which no pursuit would find again.
    const auto stays = [&](const Trace::Part& part) { return s == 0 && part.varies; };
    Arr sqrt_weights = sum.by_argument, wanted = fitter.residual;
    for (const Trace::Part& part : sum.parts) {
      if (!stays(part)) wanted += sqrt_weights * part.addend->coefficient * part.value;
    }
    wanted += sqrt_weights * sum.factor->offset;
    if (s > 0 && sum.factor->function == Function::identity && sum.factor->power == kSquareRoot) {
      // A root can be undone exactly, which the slope does badly near zero.
      const Arr root = sum.value + (sum.by_value == 0).select(0, fitter.residual / sum.by_value);
      sqrt_weights = sum.by_value / (root.abs() + sum.value.abs() + kSoftZero * sum.value.abs().mean());
      wanted = sqrt_weights * root.square();
    }
    const auto unweighted = [&](const Arr& values) -> Arr {
      return (sqrt_weights == 0).select(0, values / sqrt_weights);
    };
    Pursuit pursuit(space, unweighted(wanted), sqrt_weights, kLooseParsimony);
    const auto require = [&](const Arr& tangent) { pursuit.require({}, unweighted(tangent)); };
    for (const Arr& given : view.given) require(given);
    if (s > 0 && own.free_offset) require(view.sqrt_weights);
    for (const Trace::Part& part : trace.sums[0].parts) {
      // The weight of a plain power of the sum only repeats the sum's own scale.
      const bool is_holder = contains(part.sums, s) && sum.factor->function == Function::identity;
      if (s == 0 ? stays(part) : !is_holder) require(part.value * view.sqrt_weights);
    }
    for (const Trace::Place& place : trace.places) {
      if (s == 0 || !trace.lies_in(place.sum, s)) require(trace.derivative(place));
    }
    for (const SparseSum& found : promising_sums(pursuit, vocabulary, {kFlexibleSteps})) {
      Factor& changed = *sums_in(seeds.emplace_back(formula))[s];
      for (int a = count(sum.parts) - 1; a >= 0; --a) {
        if (!stays(sum.parts[a])) changed.addends.erase(changed.addends.begin() + a);
      }
      changed.offset = 0;
      changed.free_offset = false;
      for (int t = pursuit.required(); t < count(found.terms); ++t) {
        changed.addends.push_back({found.weights[t], found.terms[t], true});
      }
      tidy(view, seeds.back());
    }
  }
  return seeds;
}

}  // namespace termwise::laws
