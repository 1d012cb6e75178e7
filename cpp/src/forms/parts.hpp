// The parts of a form, such as each of its peaks, and the choice among constants that give the same curve.
#pragma once

#include "forms/tuner.hpp"

namespace termwise {

// For each outermost function, power or divisor, those of these names that it holds. No part lies within another.
std::vector<NameSet> parts_of(const Curve& curve, const NameSet& names);

// A column inside a sine or a cosine that holds a named constant; -1 if there is none.
int wave_column(const Product& form);

// Where it leaves the curve as it is, makes a constant positive unless its start is not, and puts parts that can change
// places in the order of their starts, or else in rising order. A phase is kept within half a turn, and makes its
// amplitude positive. `starts` is NaN for each constant that has none.
void follow_conventions(const Curve& curve, FormTuner& tuner, const Vec& starts, Estimate& estimate);

// Other constants that give the same curve, and are more than its parts under other names: two rates that can change
// places if a volume changes with them.
std::vector<Vec> other_solutions(Curve& curve, const Columns& columns, const ConstantBounds& bounds,
                                 const Vec& constants, Monitor& monitor);

}  // namespace termwise
