// Least squares on the data themselves, which stays accurate where a Gram matrix cancels.
#pragma once

#include "runtime/numeric.hpp"
#include "termwise/selection.hpp"

namespace termwise {

inline Matrix view(const Mat& values) { return Matrix::column_major(values.data(), values.rows(), values.cols()); }

// The square upper triangle R of a QR factorisation.
Mat qr_triangle(const Matrix& values);

// The least-squares solution of least norm, for a square system. A pivot below `tolerance` times the first is zero.
Vec solve_least_norm(Mat system, Vec target, double tolerance);

// The ridge fit of the last column on the columns of `form`; the minimum-norm fit if they are singular.
Subset fit_form(const Matrix& values, const Indices& form, double penalty);
std::vector<Subset> fit_forms(const Matrix& values, const std::vector<Indices>& forms, double penalty);

}  // namespace termwise
