#include "laws/vocabulary.hpp"

#include <queue>

#include "laws/shapes.hpp"

namespace termwise::laws {
namespace {

// So many of each kind still fit in the cache.
constexpr int kMonomials = 1400, kSmallSums = 160, kInners = 60;
constexpr int kPairedColumns = 7;  // of the leading columns, which sums of two read
constexpr int kQuickCurves = 2;
constexpr int kHighestListedPower = 9;  // tuning finds higher ones
constexpr int kLongWaves = 60, kShortWaves = 8;

bool is_defined(const View& view, int column, double power) {
  if (view.subject.sample().features[column].two_valued && power != 1) return false;
  return (power > 0 || view.divides(column)) && (is_whole(power) || view.is_nonnegative(column));
}

Factor small_sum(double offset, Product first, double sign, Product second) {
  Factor sum = constant_factor(offset, false);
  if (!first.empty()) sum.addends.push_back({1, std::move(first), false});
  sum.addends.push_back({sign, std::move(second), false});
  return sum;
}

Factor with_rate(Function function, double rate, const Product& inner) {
  Factor factor = applied(function, kNone, kNone, inner);
  factor.addends[0].coefficient = rate;
  return factor;
}

Form cheapest(const View& view, const Form& products, int most) {
  std::vector<double> merits;
  for (const Product& product : products) merits.push_back(-cost_of(view, product));
  return pick(products, top(merits, most));
}

// Calls `visit` with every two of the leading columns, in both orders.
template <class Visit>
void for_each_pair(const View& view, const Visit& visit, int most = kPairedColumns) {
  const Indices& columns = view.subject.columns;
  for (int i = 1; i < std::min(count(columns), most); ++i) {
    for (int j = 0; j < i; ++j) {
      visit(columns[j], columns[i], true);
      visit(columns[i], columns[j], false);
    }
  }
}

void add_simple(Workspace& space, AtomTable& table) {
  const View& view = space.view;
  table.add(space, {});
  for (int column : view.subject.columns) {
    for (double power : {1.0, -1.0, 2.0, -2.0, kSquareRoot, -kSquareRoot, 3.0, 4.0}) {
      if (is_defined(view, column, power)) table.add(space, {column_factor(column, power)});
    }
    if (view.subject.sample().features[column].two_valued) continue;
    const Product x{column_factor(column)};
    for (Function function : {Function::sin, Function::cos, Function::exp, Function::abs}) {
      table.add(space, {with_rate(function, 1, x)});
    }
    table.add(space, {with_rate(Function::exp, -1, x)});
    for (const Product& definition : view.problem().options.functions) {
      table.add(space, {defined_call(definition, kNone, kNone, x)});
    }
    for (Function wave : {Function::sin, Function::cos}) table.add(space, {applied(wave, kNone, kNone, x, 2)});
    for (int power = 1; power <= 2 && view.is_positive(column); ++power)
      table.add(space, {applied(Function::log, kNone, kNone, x, power)});
  }
  for_each_pair(view, [&](int a, int b, bool first) {
    if (first) table.add(space, {column_factor(a), column_factor(b)});
    if (is_defined(view, b, -1)) table.add(space, {column_factor(a), column_factor(b, -1)});
  });
}

// The parts that functions are taken of: each column with its square, root and reciprocal; the products, ratios, sums
// and differences of two; and the cheapest other monomials, if fewer than `least` are monomials without them.
Form inner_parts(const View& view, int least) {
  Form parts;
  for (double power : {1.0, 2.0, -1.0, kSquareRoot}) {
    for (int column : view.subject.columns) {
      if (is_defined(view, column, power)) parts.push_back({column_factor(column, power)});
    }
  }
  for_each_pair(
      view,
      [&](int a, int b, bool first) {
        if (first) parts.push_back({column_factor(a), column_factor(b)});
        if (is_defined(view, b, -1)) parts.push_back({column_factor(a), column_factor(b, -1)});
      },
      kMostLawColumns);
  const auto is_odd = [](const Factor& factor) { return factor.power > 4 || factor.power < -2; };
  for (const Product& monomial : monomials_of(view, 2 * least)) {
    const auto is_same = [&](const Product& part) { return key_of(part) == key_of(monomial); };
    if (count(parts) >= least) break;
    if (std::none_of(monomial.begin(), monomial.end(), is_odd) && std::none_of(parts.begin(), parts.end(), is_same)) {
      parts.push_back(monomial);
    }
  }
  for_each_pair(view, [&](int a, int b, bool first) {
    parts.push_back({small_sum(0, {column_factor(a)}, first ? -1 : 1, {column_factor(b)})});
  });
  return parts;
}

void add_plain(Workspace& space, AtomTable& table) {
  const View& view = space.view;
  for (const Product& sum : small_sums(view)) table.add(space, sum, view.columns.evaluate(sum), plain_shapes(view));
  for (const Product& inner : inner_parts(view, kInners)) {
    std::vector<Form> shapes = plain_functions(view);
    const Product part{column_factor(0)};
    for (Function function : {Function::tanh, Function::atan, Function::asin}) {
      shapes.push_back({{with_rate(function, 1, part)}});
    }
    for (double rate : {0.5, 2.0, kPi, 2 * kPi}) {
      if (count(columns_of(inner)) > 2) break;
      for (Function wave : {Function::sin, Function::cos}) shapes.push_back({{with_rate(wave, rate, part)}});
    }
    table.add(space, inner, view.columns.evaluate(inner), std::move(shapes));
  }
  for_each_pair(view, [&](int a, int b, bool first) {
    Factor factor = applied(first ? Function::minimum : Function::maximum, kNone, kNone, {column_factor(a)});
    factor.second = {column_factor(b)};
    table.add(space, {factor});
    if (!view.is_positive(a)) return;
    const Product exponent{column_factor(b), with_rate(Function::log, 1, {column_factor(a)})};
    table.add(space, {with_rate(Function::exp, 1, exponent)});
  });
}

void add_curves(Workspace& space, AtomTable& table, bool rich) {
  const View& view = space.view;
  const Indices& columns = view.subject.columns;
  const int half_turns = std::min(rich || count(columns) == 1 ? kLongWaves / (1 + count(columns) / 4) : kShortWaves,
                                  view.size() / kRowsPerTurn);
  for (int j = 0; j < (rich ? count(columns) : std::min(count(columns), kQuickCurves)); ++j) {
    if (view.subject.sample().features[columns[j]].two_valued) continue;
    const Arr values = view.columns[columns[j]];
    table.add(space, {column_factor(columns[j])}, values, shapes_of(view, values, {half_turns, true}));
  }
}

void add_shaped(Workspace& space, AtomTable& table) {
  const View& view = space.view;
  const int half_turns =
      std::min(count(view.subject.columns) <= 2 ? kLongWaves / 2 : kShortWaves, view.size() / kRowsPerTurn);
  for (const Product& inner : inner_parts(view, kInners)) {
    const Arr values = view.columns.evaluate(inner);
    if (!is_bare(inner)) table.add(space, inner, values, shapes_of(view, values, {half_turns, false}));
  }
}

}  // namespace

Vocabulary::Vocabulary(Workspace& space, bool rich)
    : simple(space.view), curves(space.view), monomials(space.view), plain(space.view), shaped(space.view) {
  add_simple(space, simple);
  add_curves(space, curves, rich);
  if (!rich) return;
  std::unordered_set<std::uint64_t> known;
  for (int i = 0; i < simple.size(); ++i) known.insert(key_of(simple[i].shape));
  for (Product& monomial : monomials_of(space.view, kMonomials)) {
    if (!known.count(key_of(monomial))) monomials.add(space, std::move(monomial));
  }
  add_plain(space, plain);
  add_shaped(space, shaped);
}

Form small_sums(const View& view) {
  Form sums;
  for (double sign : {-1.0, 1.0}) {
    for (int column : view.subject.columns) {
      const Product x{column_factor(column)};
      const Form parts{
          x, {column_factor(column, 2)}, {with_rate(Function::cos, 1, x)}, {with_rate(Function::sin, 1, x)}};
      for (const Product& part : parts) sums.push_back({small_sum(1, {}, sign, part)});
    }
    for_each_pair(view, [&](int a, int b, bool first) {
      for (double power : {1.0, 2.0}) {
        const Factor sum = small_sum(0, {column_factor(a, power)}, sign, {column_factor(b, power)});
        // A difference is turned the way in which it is mostly positive.
        if (sign > 0 ? first : view.columns.evaluate(sum).mean() > 0) sums.push_back({sum});
      }
      if (first) sums.push_back({small_sum(1, {}, sign, {column_factor(a), column_factor(b)})});
    });
  }
  return cheapest(view, sums, kSmallSums);
}

Form monomials_of(const View& view, int most) {
  const Indices& columns = view.subject.columns;
  // Cheapest first: each monomial is extended only by columns after its last.
  struct Entry {
    double cost;
    int parent, column;
    double power;
    bool operator<(const Entry& other) const {
      return std::tie(cost, parent, column, power) > std::tie(other.cost, other.parent, other.column, other.power);
    }
  };
  std::vector<double> powers;
  for (int halves = -2 * kHighestListedPower; halves <= 2 * kHighestListedPower; ++halves) {
    if (halves != 0 && (halves % 2 == 0 || std::abs(halves) <= 3)) powers.push_back(halves / 2.0);
  }
  std::priority_queue<Entry> queue;
  const double column_cost = cost_of(view, Product{column_factor(0)});
  const auto extend = [&](int parent, int first, double cost) {
    for (int j = first; j < count(columns); ++j) {
      for (double power : powers) {
        if (is_defined(view, columns[j], power))
          queue.push({cost + column_cost + kNumberCost * power_cost(power), parent, j, power});
      }
    }
  };
  extend(-1, 0, 0);
  Form monomials;
  while (!queue.empty() && count(monomials) < most) {
    const Entry entry = queue.top();
    queue.pop();
    Product monomial = entry.parent < 0 ? Product{} : monomials[entry.parent];
    monomial.push_back(column_factor(columns[entry.column], entry.power));
    monomials.push_back(std::move(monomial));
    if (2 * count(monomials) < most) extend(count(monomials) - 1, entry.column + 1, entry.cost);
  }
  return monomials;
}

}  // namespace termwise::laws
