#include "model/held_out.hpp"

#include "linalg/ridge.hpp"
#include "model/linearisation.hpp"

namespace termwise {
namespace {

constexpr double kLeastSpare = 1e-3;  // of a leverage below 1: a row that a term fits alone has no residual
// First order overstates what a curve loses without a row that holds it in place.
constexpr double kLeastCurvedSpare = 0.05;
constexpr double kGroupRidge = kLeastSpare * kLeastSpare;

// The model's own basis, continued by the directions in which its inner constants move it.
Mat tangent_basis(const Regression& regression, const Model& model) {
  std::vector<Arr> jacobian = Linearisation::jacobian_of(regression, model);
  for (Arr& column : jacobian)
    column = column.allFinite() ? Arr(column / (column.matrix().norm() + kTiny)) : regression.sqrt_weights * 0;
  Pointers columns = units_of(model.terms);
  for (const Arr& column : jacobian) columns.push_back(column.data());
  Mat factor = gram_of(columns, regression.length());
  factor.diagonal().head(model.size()).array() += model.shrinkage;
  factor.diagonal().array() += kNegligible;
  Vec scratch(factor.rows());
  factor_ldlt(factor.data(), count(columns), scratch.data());
  return orthonormal_basis(columns, regression.length(), factor.data());
}

Arr leave_group_out_residual(const Regression& regression, const Model& model, const Mat& centred) {
  Mat basis(regression.length(), centred.cols() + regression.intercept);
  if (basis.cols() == 0) return model.residual;
  if (regression.intercept) basis.rightCols(1) = regression.sqrt_weights.matrix();
  if (centred.cols() > 0) basis.leftCols(centred.cols()) = centred;
  Arr residual = model.residual;
  for (const Indices& rows : regression.sample.groups.members) {
    const Mat own = basis(rows, Eigen::placeholders::all);
    // A slight ridge penalty takes to zero what the other groups leave undetermined.
    const Vec errors = model.residual(rows) + kGroupRidge * regression.target(rows);
    // The smaller of two equal systems.
    const bool is_short = own.rows() < own.cols();
    Mat rest = is_short ? Mat(-own.lazyProduct(own.transpose())) : Mat(-own.transpose().lazyProduct(own));
    rest.diagonal().array() += 1 + kGroupRidge;
    const Vec solved = solve_ridge(rest, is_short ? errors : Vec(own.transpose().lazyProduct(errors)), 0);
    residual(rows) = is_short ? solved : Vec(errors + own.lazyProduct(solved));
  }
  return residual;
}

}  // namespace

Arr held_out_residual(const Regression& regression, const Model& model, bool with_constants) {
  if (model.is_exact()) return model.residual;
  const bool is_curved = with_constants && model.constants() > 0;
  if (regression.sample.groups.can_leave_one_out()) {
    return leave_group_out_residual(regression, model,
                                    is_curved          ? tangent_basis(regression, model)
                                    : model.size() > 0 ? model.basis()
                                                       : Mat());
  }
  Arr spare = 1 - double(regression.intercept) * regression.weights;
  if (is_curved) {
    const Mat basis = tangent_basis(regression, model);
    for (Index j = 0; j < basis.cols(); ++j) spare -= basis.col(j).array().square();
    return model.residual / spare.max(kLeastCurvedSpare);
  }
  spare -= model.shrinkage > 0 ? leverages_of(units_of(model.terms), model.factor, regression.length())
                               : regression.recent.leverages(model.terms, model.factor, regression.length());
  // A row that the terms single out is fitted whatever it holds, and the other rows say nothing of it. It is taken for
  // an error unless it dwarfs all of theirs together.
  const double reach = std::sqrt(model.rss);
  return (spare > kNegligible)
      .select(model.residual / spare.max(kLeastSpare), regression.target.min(reach).max(-reach));
}

}  // namespace termwise
