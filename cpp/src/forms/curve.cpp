#include "forms/curve.hpp"

#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr int kNonlinear = 2;
constexpr int kMostNames = 1 << 16;

// The evaluator differentiates by offsets, so a named lookup gets a bracket with an offset of 0, which takes the name.
void bracket_levels(Factor& factor) {
  require(count(factor.addends) == 1 && is_bare(factor.addends[0].product),
          "a constant can vary only by the codes of a column");
  Factor bracket = applied(Function::identity, kNone, kNone, {factor}, factor.power);
  bracket.name = factor.name;
  Factor& lookup = bracket.addends[0].product[0];
  lookup.name = -1;
  lookup.power = 1;
  factor = std::move(bracket);
}

// Of the product as a polynomial in these names; kNonlinear or more for anything but a constant or a line.
int degree_in(const Product& product, const NameSet& names) {
  int total = 0;
  for (const Factor& factor : product) {
    int inner = factor.name >= 0 && names[factor.name];
    for (const Addend& addend : factor.addends) inner = std::max(inner, degree_in(addend.product, names));
    const bool is_plain = factor.function == Function::identity && factor.power == 1;
    if ((inner > 0 && !is_plain) || degree_in(factor.second, names) > 0) return kNonlinear;
    total += inner;
  }
  return total;
}

bool vanishes(const Product& product, const NameSet& linear) {
  return std::any_of(product.begin(), product.end(), [&](const Factor& factor) {
    if (factor.name >= 0) return linear[factor.name] != 0;
    return factor.function == Function::identity && factor.offset == 0 && !factor.addends.empty() &&
           std::all_of(factor.addends.begin(), factor.addends.end(),
                       [&](const Addend& addend) { return vanishes(addend.product, linear); });
  });
}

// Appends the names in the product, outer ones first.
void list_outside_in(const Product& product, Indices& names) {
  for (const Factor& factor : product) {
    if (factor.name >= 0) names.push_back(factor.name);
  }
  for (const Factor& factor : product) {
    for (const Addend& addend : factor.addends) list_outside_in(addend.product, names);
  }
}

}  // namespace

Curve::Curve(Product form) : form_(std::move(form)) {
  for_each_factor(form_, [&](Factor& factor) {
    factor.free_power = factor.free_offset = false;
    for (Addend& addend : factor.addends) addend.free = false;
    if (factor.name < 0) return;
    require(factor.name < kMostNames, "a constant's name is too high a number");
    if (factor.name >= names()) names_.resize(factor.name + 1);
    int width = 1, by = -1;
    if (factor.function == Function::lookup) {
      width = count(factor.levels[0].by_code);
      bracket_levels(factor);
      by = factor.addends[0].product[0].addends[0].product[0].column;
    } else {
      require(is_constant(factor) && factor.function == Function::identity, "a named factor must be a plain constant");
    }
    Name& name = names_[factor.name];
    require(name.places.empty() || (name.width == width && name.by == by),
            "a constant must vary by the same levels wherever it is named");
    name.width = width;
    name.by = by;
    name.places.push_back(&factor);
    places_.push_back(&factor);
  });
  for (int name = 0; name < names(); ++name) {
    names_[name].first = size();
    name_of_.insert(name_of_.end(), names_[name].width, name);
  }
}

void Curve::set(int index, double value) {
  const Name& name = names_[name_of_[index]];
  for (Factor* place : name.places) {
    (name.by < 0 ? place->offset : place->addends[0].product[0].levels[0].by_code[index - name.first]) = value;
  }
}

void Curve::set(const Vec& constants) {
  for (int index = 0; index < size(); ++index) set(index, constants[index]);
}

NameSet Curve::linear_names(const NameSet& candidates) const {
  Indices order;
  list_outside_in(form_, order);
  NameSet linear(names());
  for (int name : order) {
    if (linear[name] || !candidates[name]) continue;
    linear[name] = true;
    linear[name] = degree_in(form_, linear) < kNonlinear;
  }
  return linear;
}

bool Curve::vanishes_with(const NameSet& linear) const { return vanishes(form_, linear); }

Indices Curve::constants_of(const NameSet& names) const {
  Indices result;
  result.reserve(size());
  for (const bool by_level : {true, false}) {
    for (int index = 0; index < size(); ++index) {
      if (names[name_of(index)] && (levels_of(name_of(index)) >= 0) == by_level) result.push_back(index);
    }
  }
  return result;
}

std::vector<Strip> Curve::supports(const Columns& columns) const {
  std::vector<Strip> result(size());
  for (const Name& name : names_) {
    if (name.by < 0) continue;
    const auto codes = columns[name.by];
    std::vector<Index> firsts(name.width, 0), ends(name.width, 0);
    for (Index row = 0; row < codes.size(); ++row) {
      if (!(codes[row] >= 0 && codes[row] < name.width)) continue;
      const int code = static_cast<int>(codes[row]);
      if (ends[code] == 0) firsts[code] = row;
      ends[code] = row + 1;
    }
    for (int code = 0; code < name.width; ++code) {
      const auto own = codes.segment(firsts[code], ends[code] - firsts[code]);
      result[name.first + code] = {(own == code).cast<double>(), firsts[code]};
    }
  }
  return result;
}

std::vector<Strip> Curve::jacobian(const Columns& columns, const std::vector<Strip>& supports, const Indices& constants,
                                   const Arr& scale) {
  for (Factor* place : places_) place->free_offset = false;
  for (int index : constants) {
    for (Factor* place : names_[name_of(index)].places) place->free_offset = true;
  }
  std::vector<Arr> by_place, by_name(names());
  by_place.reserve(places_.size());
  columns.differentiate(form_, scale, by_place);
  auto next = by_place.begin();
  for (const Factor* place : places_) {
    if (!place->free_offset) continue;
    Arr& total = by_name[place->name];
    if (total.size() == 0) {
      total = std::move(*next++);
    } else {
      total += *next++;
    }
  }
  std::vector<Strip> result;
  result.reserve(constants.size());
  for (int index : constants) {
    Arr& slope = by_name[name_of(index)];
    const Strip& support = supports[index];
    if (levels_of(name_of(index)) < 0) {
      result.push_back({std::move(slope)});
    } else {
      result.push_back({slope.segment(support.first, support.values.size()) * support.values, support.first});
    }
  }
  return result;
}

Product pooled(Product form) {
  for_each_factor(form, [](Factor& factor) {
    if (factor.name >= 0) factor.addends.clear();
  });
  return form;
}

}  // namespace termwise
