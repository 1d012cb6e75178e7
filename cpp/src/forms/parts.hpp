// The parts of a form, such as each of its peaks, and the choice among constants that give the same curve.
#pragma once

#include "forms/tuner.hpp"

namespace termwise {

// For each outermost function, power or divisor, those of these names that it holds. No part lies within another.
std::vector<NameSet> parts_of(const Curve& curve, const NameSet& names);

// Where it leaves the curve as it is, makes a constant positive unless its start is not, and puts parts that can change
// places in the order of their starts, or else in rising order. `starts` is NaN for each constant that has none.
void follow_conventions(const Curve& curve, FormTuner& tuner, const Box& box, const Vec& starts, Estimate& estimate);

}  // namespace termwise
