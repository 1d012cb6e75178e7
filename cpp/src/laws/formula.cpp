#include "laws/formula.hpp"

#include "expression/normal_form.hpp"
#include "model/rewriting.hpp"

namespace termwise::laws {
namespace {

constexpr double kSquareTolerance = 1e-7;  // coefficients of an exact fit agree to more digits than this

void gather_sums(Factor& sum, std::vector<Factor*>& sums) {
  sums.push_back(&sum);
  for (Addend& addend : sum.addends) {
    for (Factor& factor : addend.product) {
      if (!factor.addends.empty()) gather_sums(factor, sums);
    }
  }
}

std::uint64_t number_key(double value, bool free) { return free ? 1 : std::hash<float>{}(static_cast<float>(value)); }

std::uint64_t structure_key(const Factor& factor) {
  std::uint64_t key = scramble(scramble(factor.column) + static_cast<std::uint64_t>(factor.function));
  key = scramble(key + number_key(factor.power, factor.free_power));
  if (factor.column >= 0) return key;
  if (factor.definition) key += key_of(*factor.definition);
  key = scramble(key + number_key(factor.offset, factor.free_offset)) + key_of(factor.second);
  for (const Addend& addend : factor.addends) {
    std::uint64_t part = number_key(addend.coefficient, addend.free);
    for (const Factor& inner : addend.product) part += structure_key(inner);
    key += scramble(part);
  }
  return scramble(key);
}

bool is_positive_product(const View& view, const Product& product) {
  return std::all_of(product.begin(), product.end(), [&](const Factor& factor) {
    return factor.column >= 0 ? view.is_nonnegative(factor.column) : factor.function == Function::exp;
  });
}

// Takes the root of a logarithm's argument that gives its first factor an exponent of size 1, and returns its degree.
double pull_exponent(const View& view, Addend& argument) {
  Product& product = argument.product;
  if (product.empty() || product[0].power == 0 || !(argument.coefficient > 0)) return 1;
  const bool is_root = count(product) == 1 && !is_whole(product[0].power);
  if (!is_root && (product[0].column < 0 || !is_positive_product(view, product))) return 1;
  const double degree = std::abs(product[0].power);
  const bool is_free = product[0].free_power;
  for (Factor& factor : product) {
    factor.power /= degree;
    factor.free_power |= is_free;
  }
  product[0].free_power = false;
  argument.coefficient = std::pow(argument.coefficient, 1 / degree);
  return degree;
}

// (a*b)^p becomes a^p * b^p where that is defined, exp(p*log(u)) becomes u^p, and exponentials join.
void open_powers(const View& view, Addend& term) {
  Product& product = term.product;
  for (int f = 0; f < count(product); ++f) {
    for (Addend& addend : product[f].addends) open_powers(view, addend);
    Factor& factor = product[f];
    const bool is_lone = count(factor.addends) == 1 && factor.offset == 0 && !factor.free_offset;
    const bool is_scaled = factor.function == Function::identity || factor.function == Function::abs;
    if (is_lone && is_scaled && factor.addends[0].coefficient > 0 &&
        is_positive_product(view, factor.addends[0].product)) {
      const Factor outer = std::move(factor);
      product.erase(product.begin() + f--);
      term.coefficient *= std::pow(outer.addends[0].coefficient, outer.power);
      term.free |= outer.addends[0].free;
      for (Factor inner : outer.addends[0].product) {
        inner.power *= outer.power;
        inner.free_power |= outer.free_power;
        product.push_back(std::move(inner));
      }
    } else if (factor.function == Function::log && is_lone && is_whole(factor.power) && !factor.free_power) {
      const double degree = pull_exponent(view, factor.addends[0]);
      term.coefficient *= std::pow(degree, factor.power);
      term.free |= degree != 1;
    } else if (factor.function == Function::exp && factor.power == 1 && !factor.free_power) {
      const auto is_logarithm = [](const Addend& addend) {
        return count(addend.product) == 1 && addend.product[0].function == Function::log &&
               addend.product[0].power == 1;
      };
      const auto is_exponential = [](const Factor& other) {
        return other.function == Function::exp && other.power == 1;
      };
      const auto earlier = std::find_if(product.begin(), product.begin() + f, is_exponential);
      if (earlier != product.begin() + f) {
        earlier->offset += factor.offset;
        earlier->addends.insert(earlier->addends.end(), factor.addends.begin(), factor.addends.end());
        product.erase(product.begin() + f--);
      } else if (const auto found = std::find_if(factor.addends.begin(), factor.addends.end(), is_logarithm);
                 found != factor.addends.end()) {
        Factor base = std::move(found->product[0]);
        base.function = Function::identity;
        base.power = found->coefficient;
        base.free_power = found->free;
        factor.addends.erase(found);
        product.push_back(std::move(base));
      }
    }
  }
}

// An addend log(u*exp(v)) becomes log(u) + v.
void open_logarithms(Factor& sum) {
  for (int a = 0; a < count(sum.addends); ++a) {
    for (Factor& factor : sum.addends[a].product) open_logarithms(factor);
    if (count(sum.addends[a].product) != 1) continue;
    Factor& logarithm = sum.addends[a].product[0];
    const bool is_lone = count(logarithm.addends) == 1 && logarithm.offset == 0 && !logarithm.free_offset;
    if (logarithm.function != Function::log || logarithm.power != 1 || !is_lone) continue;
    Product& inside = logarithm.addends[0].product;
    const auto found = std::find_if(inside.begin(), inside.end(), [](const Factor& factor) {
      return factor.function == Function::exp && factor.power == 1;
    });
    if (found == inside.end()) continue;
    Factor exponent = std::move(*found);
    inside.erase(found);
    exponent.function = Function::identity;
    sum.addends.push_back({sum.addends[a].coefficient, {std::move(exponent)}, sum.addends[a].free});
  }
}

// exp(u) + s, with s huge or tiny, becomes exp(u - log(s)) + 1. Returns what the factor must now be multiplied by.
double shift_exponential(Factor& sum) {
  if (sum.function != Function::identity || count(sum.addends) != 1 || sum.offset == 0) return 1;
  Product& product = sum.addends[0].product;
  const double size = std::abs(sum.offset);
  if (count(product) != 1 || product[0].function != Function::exp || product[0].power != 1) return 1;
  const double offset = product[0].offset - std::log(size);
  if (std::abs(offset) <= kFarExponent) return 1;
  product[0].offset = offset;
  sum.offset /= size;
  return std::pow(size, sum.power);
}

// An exponential of a column that lies far from 0 counts from the column's low end.
void set_origins(const View& view, Addend& term) {
  for (Factor& factor : term.product) {
    term.coefficient *= shift_exponential(factor);
    if (factor.function != Function::exp || count(factor.addends) != 1 || !is_bare(factor.addends[0].product)) continue;
    const int column = factor.addends[0].product[0].column;
    const Feature& feature = view.subject.sample().features[column];
    const double rate = factor.addends[0].coefficient / view.subject.unit_of(column), start = rate * feature.low;
    const bool is_far = std::abs(start) > std::max(kFarExponent, 2 * std::abs(rate) * (feature.high - feature.low));
    const double offset = is_far ? -start : 0;
    term.coefficient *= std::exp(std::exchange(factor.offset, offset) - offset);
  }
}

void loosen_product(const View& view, Product& product, bool widely) {
  if (!view.problem().allows("power")) return;
  bool has_column = false;
  for (Factor& factor : product) {
    if (factor.column >= 0) {
      has_column = true;
      factor.free_power |= view.is_positive(factor.column) || !is_whole(factor.power);
    } else if (factor.function == Function::identity || factor.function == Function::abs) {
      factor.free_power |= !is_whole(factor.power) || view.columns.argument(factor).minCoeff() > 0;
    }
  }
  if (!widely || !view.problem().allows("product") || (!has_column && product.empty())) return;
  for (int column : view.subject.columns) {
    const auto is_there = [&](const Factor& factor) { return factor.column == column; };
    if (view.is_positive(column) && std::none_of(product.begin(), product.end(), is_there)) {
      product.push_back(with_free_power(column_factor(column), 0));
    }
  }
}

// The power of this base in the product, and its position, which is -1 if it is not there.
std::pair<double, int> find_base(const Product& product, std::uint64_t base) {
  for (int f = 0; f < count(product); ++f) {
    if (base_key(product[f]) == base && !product[f].free_power) return {product[f].power, f};
  }
  return {0, -1};
}

// The product whose square this is, if it has even powers only.
std::optional<Product> root_of(Product product) {
  for (Factor& factor : product) {
    if (factor.free_power || !is_whole(factor.power /= 2)) return {};
  }
  return product.empty() ? std::nullopt : std::optional(std::move(product));
}

bool balance_once(const View& view, Addend& term) {
  for (int f = 0; f < count(term.product); ++f) {
    const Factor& sum = term.product[f];
    if (sum.function != Function::identity || sum.free_power) continue;
    for (const Addend& addend : sum.addends) {
      for (const Factor& common : addend.product) {
        const auto is_same = [&](const Factor& outside) { return outside.column == common.column; };
        if (common.column < 0 || common.free_power || std::none_of(term.product.begin(), term.product.end(), is_same))
          continue;
        if (!view.is_positive(common.column) && !(is_whole(sum.power) && view.divides(common.column))) continue;
        Product other = term.product;
        const double scale = pull_out(other, f, common);
        if (cost_of(view, other) > cost_of(view, term.product) - kNumberCost) continue;
        term = {term.coefficient * scale, std::move(other), term.free || std::abs(scale) != 1};
        return true;
      }
    }
  }
  return false;
}

// Likewise under a logarithm that stands beside the column's own: log(1 - b/a) + log(a) becomes log(a - b).
bool balance_logarithm(const View& view, Factor& sum, Addend& term) {
  if (count(term.product) != 1 || term.product[0].function != Function::log || term.product[0].power != 1) return false;
  for (Addend& other : sum.addends) {
    if (&other == &term || count(other.product) != 1 || !is_logarithm(other.product[0]) || other.product[0].offset != 0)
      continue;
    for (double power : {1, -1}) {
      Product bracket = term.product;
      bracket[0].function = Function::identity;
      const int column = other.product[0].addends[0].product[0].column;
      const double scale = pull_out(bracket, 0, column_factor(column, power));
      bracket.push_back(column_factor(column, -power));
      Factor logarithm = applied(Function::log, kNone, kNone, std::move(bracket));
      logarithm.addends[0].coefficient = scale;
      Product shorter = normalised({std::move(logarithm)});
      if (cost_of(view, shorter) > cost_of(view, term.product) - kNegligible) continue;
      term.product = std::move(shorter);
      other.coefficient += power * term.coefficient;
      return other.free = true;
    }
  }
  return false;
}

void collect(const View& view, Factor& sum, double saving) {
  while (count(sum.addends) > 1) {
    std::optional<Factor> best;
    double least = cost_of(view, sum) - saving;
    for (int a = 0; a < count(sum.addends); ++a) {
      for (const Factor& factor : sum.addends[a].product) {
        Indices members;
        for (int b = 0; b < count(sum.addends); ++b) {
          if (find_base(sum.addends[b].product, base_key(factor)).first * factor.power > 0) members.push_back(b);
        }
        if (count(members) < 2 || members[0] != a) continue;
        Factor other = with_joined(sum, members);
        if (const double cost = cost_of(view, other); cost < least) {
          least = cost;
          best = std::move(other);
        }
      }
    }
    if (!best) break;
    sum = std::move(*best);
  }
  for (Addend& addend : sum.addends) {
    for (Factor& factor : addend.product) collect(view, factor, saving);
  }
}

}  // namespace

Formula sum_of(const Form& terms) {
  Formula formula;
  for (const Product& term : terms) {
    if (term.empty()) {
      formula.free_offset = true;
    } else {
      formula.addends.push_back({1, term, true});
    }
  }
  return formula;
}

Form terms_of(const Formula& formula) {
  Form terms;
  for (const Addend& addend : formula.addends) terms.push_back(addend.product);
  return terms;
}

std::vector<Factor*> sums_in(Formula& formula) {
  std::vector<Factor*> sums;
  gather_sums(formula, sums);
  return sums;
}

int count_constants(const Formula& formula) {
  int constants = formula.free_offset;
  for (const Addend& addend : formula.addends) constants += 1 + count_free_constants(addend.product);
  return constants;
}

std::uint64_t structure_of(const Formula& formula) { return structure_key(formula); }

void tidy(const View& view, Formula& formula) {
  for (int pass = 0; pass < 2; ++pass) {
    for (Addend& addend : formula.addends) open_powers(view, addend);
    open_logarithms(formula);
    normalise_argument(formula);
  }
  for (Addend& addend : formula.addends) {
    addend.free = true;
    set_origins(view, addend);
  }
  formula.free_offset = (formula.free_offset || formula.offset != 0) && view.problem().options.intercept;
  if (!formula.free_offset) formula.offset = 0;
}

void free_sum(Factor& sum) {
  for (Addend& addend : sum.addends) addend.free = true;
  sum.free_offset |= sum.offset != 0 && sum.function != Function::exp;
}

Formula loosened(const View& view, Formula formula, bool widely) {
  std::vector<Factor*> sums = sums_in(formula);
  int products = 0;
  for (const Factor* sum : sums) products += count(sum->addends);
  widely = widely && products * (count(view.subject.columns) + 1) <= kMostConstants;
  // Inner sums go first, since a product that grows moves the sums in it.
  for (int s = count(sums) - 1; s >= 0; --s) {
    Factor& sum = *sums[s];
    const bool has_scale = s > 0 && is_scale_free(sum.function) && !sum.addends[0].free;
    free_sum(sum);
    if (has_scale) sum.addends[0].free = false;
    sum.free_offset |= is_wave(sum.function) || sum.function == Function::tanh;
    for (Addend& addend : sum.addends) loosen_product(view, addend.product, widely);
  }
  return formula;
}

Factor with_joined(Factor sum, const Indices& members) {
  Factor bracket;
  for (int a : members) bracket.addends.push_back(std::move(sum.addends[a]));
  Product joined;
  for (Factor common : Product(bracket.addends[0].product)) {
    const std::uint64_t base = base_key(common);
    for (const Addend& addend : bracket.addends) {
      const double power = find_base(addend.product, base).first;
      common.power = power * common.power <= 0 ? 0 : std::abs(power) < std::abs(common.power) ? power : common.power;
    }
    if (common.power == 0) continue;
    for (Addend& addend : bracket.addends) addend.product[find_base(addend.product, base).second].power -= common.power;
    joined.push_back(std::move(common));
  }
  joined.push_back(std::move(bracket));
  const bool is_free = joined.back().addends[0].free;
  const double coefficient = normalise(joined);
  sum.addends[members[0]] = {coefficient, std::move(joined), is_free};
  for (int m = count(members) - 1; m > 0; --m) sum.addends.erase(sum.addends.begin() + members[m]);
  return sum;
}

Formula collected(const View& view, Formula formula, double saving) {
  collect(view, formula, saving);
  for (Addend& addend : formula.addends) addend.free = true;
  return formula;
}

bool balance_brackets(const View& view, Factor& sum) {
  bool moved = false;
  for (Addend& addend : sum.addends) {
    for (Factor& factor : addend.product) moved |= balance_brackets(view, factor);
    while (balance_once(view, addend) || balance_logarithm(view, sum, addend)) moved = true;
  }
  return moved;
}

bool complete_squares(Factor& sum) {
  bool found = false;
  std::vector<Addend>& addends = sum.addends;
  for (Addend& addend : addends) {
    for (Factor& factor : addend.product) found |= complete_squares(factor);
  }
  for (int a = 0; a < count(addends); ++a) {
    const std::optional<Product> first = root_of(addends[a].product);
    for (int b = 0; first && b < count(addends); ++b) {
      const std::optional<Product> second = b != a ? root_of(addends[b].product) : std::nullopt;
      if (!second) continue;
      const std::uint64_t key = key_of(normalised(times(*first, *second)));
      const auto mixed = std::find_if(addends.begin(), addends.end(),
                                      [&](const Addend& other) { return key_of(other.product) == key; });
      if (mixed == addends.end()) continue;
      const double ratio = mixed->coefficient / (2 * addends[a].coefficient);
      if (!(std::abs(ratio * ratio * addends[a].coefficient / addends[b].coefficient - 1) < kSquareTolerance)) continue;
      Factor square = applied(Function::identity, kNone, kNone, *first, 2);
      square.addends.push_back({ratio, *second, true});
      addends[a].product = {std::move(square)};
      // Normal form drops them.
      addends[b] = *mixed = {0, {}, false};
      found = true;
      break;
    }
  }
  if (found) normalise_argument(sum);
  return found;
}

Formula bracketed(const View& view, Formula formula) {
  if (!formula.free_offset) formula = with_joined(formula, iota(count(formula.addends)));
  if (count(formula.addends) > 1 || formula.free_offset) formula = sum_of({{collected(view, formula, 0)}});
  formula.addends[0].free = true;
  return formula;
}

}  // namespace termwise::laws
