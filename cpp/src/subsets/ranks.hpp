// Spearman correlations with tied ranks averaged.
#pragma once

#include "linalg/design.hpp"

namespace termwise {

// Of each column with the sample's target; 0 where either is constant.
std::vector<double> spearman(const Matrix& values, const Sample& sample, Monitor& monitor);

}  // namespace termwise
