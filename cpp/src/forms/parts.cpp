#include "forms/parts.hpp"

namespace termwise {
namespace {

void collect_parts(const Product& product, const NameSet& names, std::vector<NameSet>& parts) {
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
    if (contains(part, true) && !contains(parts, part)) parts.push_back(std::move(part));
  }
}

bool is_within(const NameSet& part, const NameSet& whole) {
  return std::equal(part.begin(), part.end(), whole.begin(), [](char a, char b) { return !a || b; });
}

// Takes the other constants if they lie within the bounds and fit as well.
void take_if_same(FormTuner& tuner, const Box& box, Vec other, Estimate& estimate) {
  if ((other.array() < box.lowest.array() || other.array() > box.highest.array()).any()) return;
  Estimate found = tuner.at(std::move(other));
  if (!tuner.is_better(estimate, found)) estimate.constants = std::move(found.constants);
}

// Any constant may be a phase; it is one if a turn, or half a turn, leaves the curve as it is.
void turn_phase(FormTuner& tuner, const Box& box, int index, Estimate& estimate) {
  const auto turned = [&](double angle) {
    Estimate other{estimate.constants, estimate.loss, {}};
    Vec constants = estimate.constants;
    constants[index] = std::remainder(constants[index] + angle, 2 * kPi);
    take_if_same(tuner, box, std::move(constants), other);
    return other.constants;
  };
  const auto negatives = [&](const Vec& constants) { return (constants.array() < 0).count() - (constants[index] < 0); };
  const Vec opposite = turned(kPi);
  estimate.constants = negatives(opposite) < negatives(estimate.constants) ? opposite : turned(0);
}

}  // namespace

std::vector<NameSet> parts_of(const Curve& curve, const NameSet& names) {
  std::vector<NameSet> all, largest;
  collect_parts(curve.form(), names, all);
  for (const NameSet& part : all) {
    const auto holds = [&](const NameSet& other) { return other != part && is_within(part, other); };
    if (std::none_of(all.begin(), all.end(), holds)) largest.push_back(part);
  }
  return largest;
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

void follow_conventions(const Curve& curve, FormTuner& tuner, const Box& box, const Vec& starts, Estimate& estimate) {
  for (int index : tuner.tuned()) {
    if (estimate.constants[index] >= 0 || starts[index] <= 0) continue;
    Vec flipped = estimate.constants;
    flipped[index] = -flipped[index];
    take_if_same(tuner, box, std::move(flipped), estimate);
  }
  if (starts(tuner.tuned()).eval().hasNaN() && wave_column(curve.form()) >= 0) {
    for (int index : tuner.tuned()) {
      if (std::isnan(starts[index])) turn_phase(tuner, box, index, estimate);
    }
  }
  if (count(tuner.tuned()) < 2) return;
  NameSet tuned(curve.names());
  for (int index : tuner.tuned()) tuned[curve.name_of(index)] = true;
  std::vector<Indices> parts;
  for (const NameSet& part : parts_of(curve, tuned)) parts.push_back(curve.constants_of(part));
  std::sort(parts.begin(), parts.end());
  for (auto first = parts.begin(); first != parts.end(); ++first) {
    for (auto second = first + 1; second != parts.end(); ++second) {
      if (first->size() != second->size()) continue;
      const int a = first->front(), b = second->front();
      if ((estimate.constants[a] > estimate.constants[b]) == (starts[a] > starts[b]) || starts[a] == starts[b])
        continue;
      if (std::isnan(starts[a]) != std::isnan(starts[b])) continue;
      Vec swapped = estimate.constants;
      for (int i = 0; i < count(*first); ++i) std::swap(swapped[(*first)[i]], swapped[(*second)[i]]);
      take_if_same(tuner, box, std::move(swapped), estimate);
    }
  }
}

}  // namespace termwise
