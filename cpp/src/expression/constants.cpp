#include "expression/constants.hpp"

namespace termwise {

void FreeConstants::add(Product& product) {
  for (Factor& factor : product) {
    if (factor.free_power) add({Constant::power, &factor.power, &factor.free_power, &factor});
    if (factor.free_offset) add({Constant::offset, &factor.offset, &factor.free_offset, &factor});
    for (Addend& addend : factor.addends) {
      if (addend.free) add({Constant::coefficient, &addend.coefficient, &addend.free, &factor});
      add(addend.product);
    }
    add(factor.second);
  }
}

void FreeConstants::add(const Constant& place) {
  const auto name_of = [](const Constant& c) { return c.kind == Constant::offset ? c.owner->name : -1; };
  int index = name_of(place) < 0 ? size() : 0;
  while (index < size() && name_of((*this)[index]) != name_of(place)) ++index;
  if (index == size()) firsts_.push_back(count(places_));
  places_.push_back(place);
  constant_of_.push_back(index);
}

Vec FreeConstants::values() const {
  Vec result(size());
  for (int i = 0; i < size(); ++i) result[i] = *(*this)[i].value;
  return result;
}

void FreeConstants::set(const Vec& values) {
  for (int p = 0; p < count(places_); ++p) *places_[p].value = values[constant_of_[p]];
}

std::vector<Arr> FreeConstants::merged(std::vector<Arr> slopes) const {
  if (count(places_) == size()) return slopes;
  std::vector<Arr> result(size());
  for (int p = 0; p < count(places_); ++p) {
    Arr& total = result[constant_of_[p]];
    total = total.size() == 0 ? std::move(slopes[p]) : Arr(total + slopes[p]);
  }
  return result;
}

}  // namespace termwise
