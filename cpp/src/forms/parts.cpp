#include "forms/parts.hpp"

namespace termwise {
namespace {

constexpr double kSameCurve = 1e-18;  // the share of its sum of squares by which another solution may differ

struct Part {
  NameSet names;
  bool varies;  // whether it reads a column, other than to look up a constant's level
};

bool varies(const Factor& factor) {
  const auto in = [](const Product& product) { return std::any_of(product.begin(), product.end(), varies); };
  const auto in_addend = [&](const Addend& addend) { return in(addend.product); };
  return factor.name < 0 && (factor.column >= 0 || in(factor.second) ||
                             std::any_of(factor.addends.begin(), factor.addends.end(), in_addend));
}

void collect_parts(const Product& product, const NameSet& names, std::vector<Part>& parts) {
  for (const Factor& factor : product) {
    if (factor.function == Function::identity && factor.power == 1 && factor.name < 0) {
      for (const Addend& addend : factor.addends) collect_parts(addend.product, names, parts);
      continue;
    }
    if (factor.column >= 0) continue;
    NameSet part(names.size());
    const auto note = [&](const Factor& inner) {
      if (inner.name >= 0) part[inner.name] = names[inner.name];
    };
    note(factor);
    for (const Addend& addend : factor.addends) for_each_factor(addend.product, note);
    for_each_factor(factor.second, note);
    if (contains(part, true)) parts.push_back({std::move(part), varies(factor)});
  }
}

bool is_within(const NameSet& part, const NameSet& whole) {
  return std::equal(part.begin(), part.end(), whole.begin(), [](char a, char b) { return !a || b; });
}

// Those that lie within no other, each once.
std::vector<NameSet> largest_parts(const std::vector<Part>& all) {
  std::vector<NameSet> largest;
  for (const Part& part : all) {
    const auto holds = [&](const Part& other) {
      return other.names != part.names && is_within(part.names, other.names);
    };
    if (std::none_of(all.begin(), all.end(), holds) && !contains(largest, part.names)) largest.push_back(part.names);
  }
  return largest;
}

// Two parts whose constants may be able to change places.
struct Exchange {
  Indices first, second;  // the names that only the one has, in order
  bool is_coupled;        // whether they also meet in a factor such as 1/(a - b), which others must make up for
};

// `coupled_only` spares the work of listing the others.
std::vector<Exchange> exchanges_of(const Curve& curve, const NameSet& names, bool coupled_only) {
  std::vector<Part> all, varying, fixed;
  collect_parts(curve.form(), names, all);
  const auto couples = [](const Part& part) {
    return !part.varies && std::count(part.names.begin(), part.names.end(), true) > 1;
  };
  const bool has_coupling = std::any_of(all.begin(), all.end(), couples);
  if (has_coupling) {
    for (const Part& part : all) (part.varies ? varying : fixed).push_back(part);
  }
  std::vector<Exchange> exchanges;
  const auto add_pairs = [&](const std::vector<NameSet>& parts, bool coupled) {
    for (auto one = parts.begin(); one != parts.end(); ++one) {
      for (auto other = one + 1; other != parts.end(); ++other) {
        Exchange exchange{{}, {}, coupled};
        for (int name = 0; name < curve.names(); ++name) {
          if ((*one)[name] != (*other)[name]) ((*one)[name] ? exchange.first : exchange.second).push_back(name);
        }
        const auto is_alike = [&](int a, int b) { return curve.levels_of(a) == curve.levels_of(b); };
        const auto& [first, second, _] = exchange;
        if (!std::equal(first.begin(), first.end(), second.begin(), second.end(), is_alike)) continue;
        const int a = first[0], b = second[0];
        const auto has_both = [&](const Part& part) { return part.names[a] && part.names[b]; };
        if (coupled && std::none_of(fixed.begin(), fixed.end(), has_both)) continue;
        if (!coupled && a > b) std::swap(exchange.first, exchange.second);
        exchanges.push_back(std::move(exchange));
      }
    }
  };
  add_pairs(largest_parts(varying), true);
  if (!coupled_only) add_pairs(largest_parts(all), false);
  return exchanges;
}

// Exchanges the constants at each level for whose first pair `is_wanted` holds; at all levels or none if some are
// shared.
template <class Test>
Vec exchanged(const Curve& curve, const Exchange& exchange, const Vec& constants, const Test& is_wanted) {
  const auto& [first, second, _] = exchange;
  const int by = curve.levels_of(first[0]);
  const bool by_level = std::all_of(first.begin(), first.end(), [&](int name) { return curve.levels_of(name) == by; });
  Vec result = constants;
  for (int i = 0; i < count(first); ++i) {
    for (int code = 0; code < curve.width_of(first[i]); ++code) {
      const int deciding = by_level ? code : 0;
      if (!is_wanted(curve.first_of(first[0]) + deciding, curve.first_of(second[0]) + deciding)) continue;
      std::swap(result[curve.first_of(first[i]) + code], result[curve.first_of(second[i]) + code]);
    }
  }
  return result;
}

// The best fit in which the exchanged constants are as given.
Estimate fit_after(const Curve& curve, FormTuner& tuner, const Exchange& exchange, Vec constants) {
  if (!tuner.bounds().holds(constants)) return {};
  if (!exchange.is_coupled) return tuner.at(std::move(constants));
  ConstantBounds held = tuner.bounds();
  for (int index = 0; index < curve.size(); ++index) {
    if (contains(exchange.first, curve.name_of(index)) || contains(exchange.second, curve.name_of(index))) {
      held.lowest[index] = held.highest[index] = constants[index];
    }
  }
  Estimate found = tuner.within(held).from(constants, kFull);
  if (found.converged && !found.degenerate) return found;
  // A step that helps most levels may have carried another across a pole at zero.
  for (int index : tuner.tuned()) {
    if (constants[index] > 0) held.lowest[index] = std::max(held.lowest[index], 0.0);
    if (constants[index] < 0) held.highest[index] = std::min(held.highest[index], 0.0);
  }
  return tuner.within(held).from(std::move(constants), kFull);
}

// Takes the other constants if they lie within the bounds and fit as well.
void take_if_same(FormTuner& tuner, Vec other, Estimate& estimate) {
  if (!tuner.bounds().holds(other)) return;
  Estimate found = tuner.at(std::move(other));
  if (!tuner.is_better(estimate, found)) estimate.constants = std::move(found.constants);
}

// Any constant may be a phase; it is one if a turn, or half a turn, leaves the curve as it is.
void turn_phase(FormTuner& tuner, int index, Estimate& estimate) {
  const auto turned = [&](double angle) {
    Estimate other{estimate.constants, estimate.loss, {}};
    Vec constants = estimate.constants;
    constants[index] = std::remainder(constants[index] + angle, 2 * kPi);
    take_if_same(tuner, std::move(constants), other);
    return other.constants;
  };
  const auto negatives = [&](const Vec& constants) { return (constants.array() < 0).count() - (constants[index] < 0); };
  const Vec opposite = turned(kPi);
  estimate.constants = negatives(opposite) < negatives(estimate.constants) ? opposite : turned(0);
}

}  // namespace

std::vector<NameSet> parts_of(const Curve& curve, const NameSet& names) {
  std::vector<Part> all;
  collect_parts(curve.form(), names, all);
  return largest_parts(all);
}

int wave_column(const Product& form) {
  int column = -1;
  for_each_factor(form, [&](const Factor& factor) {
    if (!is_wave(factor.function) || column >= 0) return;
    const Product wave{factor};
    bool is_fitted = false;
    for_each_factor(wave, [&](const Factor& inner) { is_fitted |= inner.name >= 0; });
    if (const Indices read = columns_of(wave); is_fitted && !read.empty()) column = read[0];
  });
  return column;
}

void follow_conventions(const Curve& curve, FormTuner& tuner, const Vec& starts, Estimate& estimate) {
  for (int index : tuner.tuned()) {
    if (estimate.constants[index] >= 0 || starts[index] <= 0) continue;
    Vec flipped = estimate.constants;
    flipped[index] = -flipped[index];
    take_if_same(tuner, std::move(flipped), estimate);
  }
  if (starts(tuner.tuned()).eval().hasNaN() && wave_column(curve.form()) >= 0) {
    for (int index : tuner.tuned()) {
      if (std::isnan(starts[index])) turn_phase(tuner, index, estimate);
    }
  }
  if (count(tuner.tuned()) < 2) return;
  NameSet tuned(curve.names());
  for (int index : tuner.tuned()) tuned[curve.name_of(index)] = true;
  for (const Exchange& exchange : exchanges_of(curve, tuned, false)) {
    const Vec& now = estimate.constants;
    Vec ordered = exchanged(curve, exchange, now, [&](int a, int b) {
      const bool has_order = starts[a] != starts[b] && std::isnan(starts[a]) == std::isnan(starts[b]);
      return has_order && (now[a] > now[b]) != (starts[a] > starts[b]);
    });
    if (ordered == now) continue;
    Estimate found = fit_after(curve, tuner, exchange, std::move(ordered));
    if (!tuner.is_better(estimate, found)) estimate.constants = std::move(found.constants);
  }
}

std::vector<Vec> other_solutions(Curve& curve, const Columns& columns, const ConstantBounds& bounds,
                                 const Vec& constants, Monitor& monitor) {
  std::vector<Vec> solutions;
  for (const Exchange& exchange : exchanges_of(curve, NameSet(curve.names(), true), true)) {
    curve.set(constants);
    const Targets same{curve.evaluate(columns), Arr::Ones(columns.length()), Arr::Ones(columns.length())};
    FormTuner tuner(curve, columns, same, bounds, monitor);
    Estimate found =
        fit_after(curve, tuner, exchange, exchanged(curve, exchange, constants, [](int, int) { return true; }));
    if (found.loss < kSameCurve && found.constants != constants) solutions.push_back(std::move(found.constants));
  }
  return solutions;
}

}  // namespace termwise
