// The best least-squares minimum of a form, from no starting values.
#pragma once

#include "forms/tuner.hpp"

namespace termwise {

constexpr int kMostGuessed = 60;       // names; the search's time grows as about their fourth power
constexpr Precision kRough{30, 1e-5};  // enough to tell minima apart

// `starts` is NaN for each constant that has none. Returns near-minima to be tuned on all the rows, the likeliest
// first, and none if the form was undefined at every guess.
std::vector<Vec> search_constants(Curve& curve, const FormRows& rows, const Targets& targets,
                                  const ConstantBounds& bounds, const Vec& starts, double effort, Monitor& monitor);

// The same for a curve in which no constant varies by level.
std::vector<Vec> search_plain(Curve& curve, const FormRows& rows, const Targets& targets, const ConstantBounds& bounds,
                              const Vec& starts, double effort, Monitor& monitor);

}  // namespace termwise
