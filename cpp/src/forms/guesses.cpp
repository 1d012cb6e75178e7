#include "forms/guesses.hpp"

namespace termwise {
namespace {

// The chances below only set how soon a good start turns up; every choice stays possible.
constexpr double kPositiveChance = 0.7;  // people write forms so that their constants come out positive
constexpr double kEvenChance = 0.5;
constexpr double kCancellingChance = 0.75;         // that an offset marks a place among the rows, such as a centre
constexpr double kCancellingChanceAtPoles = 0.12;  // the same where a sum of zero may be undefined
constexpr double kBlindFrequencyChance = 0.15;     // of ignoring the spectrum, which cannot show less than a cycle
constexpr double kHarmonicChance = 0.15;  // that a plain wave shows at twice its frequency, or a power of one does not
constexpr double kBoxChance = 0.25;       // of drawing evenly between two bounds, whatever the data say
// The usual size of the logarithm of a random factor.
constexpr double kWide = 1.3, kNarrow = 0.6;
constexpr double kJitter = 0.01;  // of a typical gap, so that a centre never lies exactly on a row
constexpr int kMostCompared = 64;

bool reads_columns(const Product& product);

bool reads_columns(const Factor& factor) {
  const auto reads = [](const Addend& addend) { return reads_columns(addend.product); };
  return factor.column >= 0 || std::any_of(factor.addends.begin(), factor.addends.end(), reads) ||
         reads_columns(factor.second);
}

bool reads_columns(const Product& product) {
  return std::any_of(product.begin(), product.end(), [](const Factor& factor) { return reads_columns(factor); });
}

bool holds_any(const Product& product, const NameSet& names);

bool holds_any(const Factor& factor, const NameSet& names) {
  if (factor.name >= 0) return names[factor.name];
  const auto holds = [&](const Addend& addend) { return holds_any(addend.product, names); };
  return std::any_of(factor.addends.begin(), factor.addends.end(), holds) || holds_any(factor.second, names);
}

bool holds_any(const Product& product, const NameSet& names) {
  return std::any_of(product.begin(), product.end(), [&](const Factor& factor) { return holds_any(factor, names); });
}

bool argument_varies(const Factor& factor) {
  const auto reads = [](const Addend& addend) { return reads_columns(addend.product); };
  return std::any_of(factor.addends.begin(), factor.addends.end(), reads);
}

// Whether the factor may be undefined where its argument is zero or changes sign.
bool has_pole_or_edge(const Factor& factor) {
  if (factor.function == Function::identity) return factor.power < 0 || !is_whole(factor.power);
  return factor.function == Function::power || operator_of(factor.function).domain.low == 0;
}

}  // namespace

Guesser::Guesser(Curve& curve, const Columns& columns, const Arr& response, const ConstantBounds& bounds,
                 const NameSet& linear)
    : curve_(curve), columns_(columns), response_(response), bounds_(bounds), linear_(linear) {}

Vec Guesser::draw(Vec constants, const NameSet& names, ResidualHints& hints) {
  constants_ = std::move(constants);
  open_ = names;
  hints_ = &hints;
  curve_.set(constants_);
  const Index row = telling_row();
  aim(curve_.form(), {Goal::value, response_[row], row});
  return std::move(constants_);
}

bool Guesser::has_open(const Factor& factor) const { return holds_any(factor, open_); }
bool Guesser::has_open(const Product& product) const { return holds_any(product, open_); }
bool Guesser::has_linear(const Product& product) const { return holds_any(product, linear_); }

// Whether open constants can give the factor any size.
bool Guesser::is_scalable(const Factor& factor) const {
  if (!has_open(factor)) return false;
  if (factor.function == Function::exp) {
    return std::any_of(factor.addends.begin(), factor.addends.end(), [&](const Addend& addend) {
      return has_open(addend.product) && !reads_columns(addend.product);
    });
  }
  if (factor.function == Function::power && reads_columns(factor.second)) return false;
  return factor.function == Function::power || operator_of(factor.function).dimensions == DimensionRule::keeps;
}

bool Guesser::is_scalable(const Product& product) const {
  return std::any_of(product.begin(), product.end(), [&](const Factor& factor) { return is_scalable(factor); });
}

double Guesser::uniform() { return (static_cast<double>(scramble(++draws_) >> 11) + 0.5) * 0x1p-53; }

// A factor whose logarithm has a Laplace distribution, so that far values come up now and then.
double Guesser::near_one(double width) { return std::pow(uniform(), chance(kEvenChance) ? width : -width); }

Index Guesser::any_row() { return static_cast<Index>(uniform() * static_cast<double>(columns_.length())); }
Index Guesser::telling_row() { return chance(kEvenChance) ? hints_->row_at(uniform()) : any_row(); }

// The distance from one row's value, often the one nearest zero, to the nearest of a few others.
double Guesser::typical_gap(const Arr& values) {
  Index from = any_row();
  if (chance(kEvenChance)) values.abs().minCoeff(&from);
  int compared = 1;
  while (compared < kMostCompared && chance(kEvenChance)) compared *= 4;
  double gap = kInfinity;
  for (int i = 0; i < compared || (gap == kInfinity && i < kMostCompared); ++i) {
    const double distance = std::abs(values[any_row()] - values[from]);
    if (distance > 0) gap = std::min(gap, distance);
  }
  return gap < kInfinity ? gap : std::abs(values[from]);
}

// The factor that is drawn last, to bring the product to its goal: a constant if there is one.
const Factor* Guesser::carrier_of(const Product& product) {
  const Factor* carrier = nullptr;
  int constants = 0;
  for (const Factor& factor : product) {
    if (!has_open(factor)) continue;
    if (!reads_columns(factor)) {
      if (chance(1.0 / ++constants)) carrier = &factor;
    } else if (!carrier && is_scalable(factor)) {
      carrier = &factor;
    }
  }
  return carrier;
}

void Guesser::aim(const Product& product, Goal goal) {
  if (!has_open(product)) return;
  const bool is_alone = count(product) == 1;
  // A linear constant gives the product whatever size it needs.
  if (!is_alone && has_linear(product)) goal = {};
  const Factor* carrier = goal.kind == Goal::none ? nullptr : carrier_of(product);
  // A constant that the other factors hold too, such as the ceiling of a growth curve, sets their scale.
  if (carrier && carrier->name >= 0 && goal.is_point() && !is_alone && chance(kEvenChance)) {
    NameSet own(open_.size());
    own[carrier->name] = true;
    const auto holds = [&](const Factor& factor) { return holds_any(factor, own); };
    if (std::count_if(product.begin(), product.end(), holds) > 1) aim(*carrier, goal);
  }
  for (const bool varies : {true, false}) {
    for (const Factor& factor : product) {
      if (&factor != carrier && reads_columns(factor) == varies) aim(factor, {});
    }
  }
  if (!carrier || !has_open(*carrier)) return;
  if (is_alone) return aim(*carrier, goal);

  const Arr rest = columns_.evaluate(product, carrier);
  if (goal.is_point() || reads_columns(*carrier)) return aim(*carrier, goal.over(rest[goal.row]));
  if (goal.kind == Goal::frequency) {
    const std::vector<double>& found = hints_->frequencies(carrier, rest);
    int rank = 0;
    while (rank + 1 < count(found) && chance(kEvenChance)) ++rank;
    if (!found.empty() && !chance(kBlindFrequencyChance)) {
      // An amplitude can take up the sign.
      const Goal::Kind kind = has_linear(curve_.form()) ? Goal::value : Goal::size;
      return aim(*carrier, {kind, std::abs(goal.amount) * found[rank], goal.row});
    }
  }
  aim(*carrier, {Goal::size, goal.amount * near_one(kNarrow) / typical_gap(rest), goal.row});
}

void Guesser::aim(const Factor& factor, Goal goal) {
  if (!has_open(factor)) return;
  const bool passes_on = factor.function == Function::identity && factor.power == 1 && factor.name < 0;
  if (!goal.is_point() && goal.kind != Goal::none && !passes_on) {
    goal = {Goal::size, goal.amount * near_one(kWide), any_row()};
  }
  if (goal.is_point() && factor.power != 1) {
    const double root = std::pow(std::abs(goal.amount), 1 / factor.power);
    const bool is_odd = is_whole(factor.power) && !is_whole(factor.power / 2);
    goal.amount = is_odd ? std::copysign(root, goal.amount) : root;
    if (!is_odd) goal.kind = is_whole(factor.power) ? Goal::size : goal.kind;
  }
  if (!std::isfinite(goal.amount) || goal.amount == 0) goal = {};

  if (factor.name >= 0) return aim_constant(factor.name, goal);
  if (factor.function == Function::power) return aim_power(factor, goal);
  aim_argument(factor, goal);
  if (!has_open(factor.second)) return;
  // The two sides of a minimum should cross.
  const Index row = any_row();
  const double first = columns_.argument(factor)[row];
  aim(factor.second, std::isfinite(first) && !has_linear({factor}) ? Goal{Goal::value, first, row} : goal);
}

void Guesser::aim_constant(int name, const Goal& goal) {
  const int index = curve_.first_of(name);
  const double low = bounds_.lowest[index], high = bounds_.highest[index];
  double value = goal.kind == Goal::none ? near_one(kWide) : goal.amount;
  if (goal.kind != Goal::value) value = std::copysign(value, chance(kPositiveChance) ? 1 : -1);
  const auto fits = [&](double candidate) { return candidate >= low && candidate <= high; };
  if (!fits(value) && fits(-value)) value = -value;
  if (std::isfinite(high - low) && (!fits(value) || chance(kBoxChance))) {
    const bool by_ratio = low * high > 0 && chance(kEvenChance);
    value = by_ratio ? low * std::pow(high / low, uniform()) : low + (high - low) * uniform();
  } else if (!fits(value)) {
    value = value < low ? low + std::abs(low) * near_one(kWide) : high - std::abs(high) * near_one(kWide);
  }
  constants_[index] = bounds_.clamp(index, value);
  curve_.set(index, constants_[index]);
  open_[name] = false;
}

// The goal for u that lets exp(u) meet this one.
Guesser::Goal Guesser::goal_in_exponent(const Goal& goal, bool varies) {
  const double level = std::log(goal.is_point() ? std::abs(goal.amount) : near_one(kNarrow));
  const Index row = goal.is_point() ? goal.row : telling_row();
  return varies ? Goal{Goal::spread, 1, row, level} : Goal{Goal::value, level, row};
}

void Guesser::aim_power(const Factor& factor, const Goal& goal) {
  const bool exponent_varies = reads_columns(factor.second);
  if (!argument_varies(factor) && !std::any_of(factor.addends.begin(), factor.addends.end(),
                                               [&](const Addend& addend) { return has_open(addend.product); })) {
    const double logarithm = std::log(columns_.argument(factor)[0]);  // as of 10^v
    return aim(factor.second, goal_in_exponent(goal, exponent_varies).over(logarithm));
  }
  aim(factor.second, exponent_varies ? goal_in_exponent({}, true) : Goal{Goal::size, near_one(kNarrow), 0});
  const Arr exponent = columns_.evaluate(factor.second);
  if (exponent_varies && !argument_varies(factor)) {
    const double rate = (chance(kEvenChance) ? 1 : -1) * near_one(kNarrow) / typical_gap(exponent);
    return aim_balanced_sum(factor, {Goal::value, std::exp(rate), 0});
  }
  const Goal base = goal.is_point() ? goal : Goal{Goal::size, near_one(kWide), any_row()};
  const double size = std::pow(std::abs(base.amount), 1 / exponent[base.row]);
  aim_balanced_sum(factor,
                   {count(factor.addends) == 1 && factor.offset == 0 ? Goal::value : base.kind, size, base.row});
}

void Guesser::aim_argument(const Factor& factor, const Goal& goal) {
  const Operator& function = operator_of(factor.function);
  const bool varies = argument_varies(factor);
  Goal inner = goal;
  if (factor.function == Function::exp) {
    inner = goal_in_exponent(goal, varies);
  } else if (is_wave(factor.function)) {
    const double phase = kPi * (2 * uniform() - 1);
    // A power of a wave, or its size, turns twice as fast as the wave.
    const double share = chance(factor.power != 1 ? 1 - kHarmonicChance : kHarmonicChance) ? 0.5 : 1;
    inner = varies ? Goal{Goal::frequency, share, any_row(), phase} : Goal{Goal::value, phase, 0};
  } else if (function.dimensions == DimensionRule::needs_none) {
    const bool takes_any = function.domain.low == -kInfinity;
    const double size = std::min(near_one(kWide), function.domain.high * uniform());
    inner = takes_any && varies ? goal_in_exponent({}, true) : Goal{Goal::size, size, any_row()};
  }
  if (inner.kind == Goal::spread || inner.kind == Goal::frequency) {
    aim_varying_sum(factor, inner);
  } else {
    aim_balanced_sum(factor, inner);
  }
}

// Each addend that varies gets the goal, and the first that does not sets the level.
void Guesser::aim_varying_sum(const Factor& factor, const Goal& goal) {
  for (const Addend& addend : factor.addends) {
    if (reads_columns(addend.product)) aim(addend.product, goal.over(addend.coefficient));
  }
  for (const Addend& addend : factor.addends) {
    if (!has_open(addend.product)) continue;
    double level = goal.centre - factor.offset;
    for (const Addend& other : factor.addends) {
      if (goal.kind == Goal::frequency || has_open(other.product)) continue;
      level -= other.coefficient * columns_.evaluate(other.product)[goal.row];
    }
    aim(addend.product, Goal{Goal::value, level, goal.row}.over(addend.coefficient));
  }
}

// Where an offset goes beside values that vary: at their scale, among them, or just beyond one end.
Guesser::Goal Guesser::offset_beside(const Arr& anchor, bool needs_one_sign) {
  if (chance(needs_one_sign ? kCancellingChanceAtPoles : kCancellingChance)) {
    return {Goal::value, kJitter * typical_gap(anchor) * (uniform() - 0.5) - anchor[telling_row()], 0};
  }
  if (chance(kEvenChance)) return {Goal::size, anchor[any_row()] * near_one(kWide), 0};
  const double margin = typical_gap(anchor) * near_one(kWide);
  return {Goal::value, chance(kPositiveChance) ? margin - anchor.minCoeff() : -margin - anchor.maxCoeff(), 0};
}

// The addends whose size is given come first, and each of the others is made comparable with those before it.
void Guesser::aim_balanced_sum(const Factor& factor, const Goal& goal) {
  if (count(factor.addends) == 1 && factor.offset == 0) {
    return aim(factor.addends[0].product, goal.over(factor.addends[0].coefficient));
  }
  std::vector<const Addend*> order;
  order.reserve(factor.addends.size());
  for (const Addend& addend : factor.addends) {
    if (has_linear(addend.product)) {
      aim(addend.product, {});
    } else {
      order.push_back(&addend);
    }
  }
  const auto is_open = [&](const Addend* addend) { return has_open(addend->product); };
  const auto turn = [&](const Addend* addend) {
    return is_scalable(addend->product) ? 2 - reads_columns(addend->product) : 0;
  };
  std::stable_sort(order.begin(), order.end(), [&](const Addend* a, const Addend* b) { return turn(a) < turn(b); });
  Arr anchor = Arr::Constant(columns_.length(), factor.offset);
  bool has_anchor = factor.offset != 0, anchor_varies = false;
  for (auto next = order.begin(); std::any_of(next, order.end(), is_open); ++next) {
    const Addend& addend = **next;
    const bool varies = reads_columns(addend.product);
    Goal own = goal;
    if (goal.kind == Goal::value && next + 1 == order.end() && chance(kEvenChance)) {
      own.amount -= anchor[goal.row];
    } else if (anchor_varies && !varies) {
      own = offset_beside(anchor, has_pole_or_edge(factor));
    } else if (has_anchor) {
      const Index row = any_row();
      own = {Goal::size, anchor[row] * near_one(kWide), row};
    }
    aim(addend.product, own.over(addend.coefficient));
    if (next + 1 != order.end()) anchor += addend.coefficient * columns_.evaluate(addend.product);
    has_anchor = true;
    anchor_varies |= varies;
  }
}

}  // namespace termwise
