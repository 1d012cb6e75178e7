#include "model/gains.hpp"

namespace termwise {
namespace {

// Of a slope's length, and of a column's square, that lies outside the model; less is rounding.
constexpr double kLeastNewLength = 1e-6, kLeastNewSquare = 1e-9;
constexpr double kWorkPerProduct = 0.03;  // in nanoseconds

}  // namespace

GainMeter::GainMeter(const Regression& regression, const Model& model) : regression_(regression) {
  std::vector<Arr> basis, slopes;
  if (regression.problem.options.intercept) basis.push_back(regression.roots);
  const Mat spanned = model.basis();
  for (int t = 0; t < model.size(); ++t) {
    basis.push_back(spanned.col(t));
    if (model.terms[t]->constants > 0)
      regression.columns.differentiate(model.terms[t]->product, regression.roots, slopes);
  }
  const auto remove_basis = [&](Arr& column) {
    for (const Arr& axis : basis) column -= axis * axis.matrix().dot(column.matrix());
  };
  for (Arr& slope : slopes) {
    const double before = slope.matrix().norm();
    remove_basis(slope);
    if (const double left = slope.matrix().norm(); left > kLeastNewLength * before) basis.push_back(slope / left);
  }
  Arr residual = model.residual;
  remove_basis(residual);
  probes_.push_back(residual * regression.roots);
  for (const Arr& axis : basis) probes_.push_back(axis * regression.roots);
}

GainMeter::Gains GainMeter::measure(const Arr& parent, const Pointers& columns, const Pointers& squares) const {
  regression_.work.add((count(columns) + 8) * count(probes_) * kWorkPerProduct * regression_.length());
  std::vector<Arr> probes;
  for (const Arr& probe : probes_) probes.push_back(probe * parent);
  const Arr weighted = parent.square() * regression_.weights;
  const Mat found = dots(columns, pointers_to(probes), regression_.length());
  const Arr size = dots(squares, {weighted.data()}, regression_.length());
  Arr pivot = size;
  for (Index j = 1; j < found.cols(); ++j) pivot -= found.col(j).array().square();
  const Vec weight = (pivot > kLeastNewSquare * size).select(found.col(0).array() / pivot, 0);
  return {(weight.array() != 0).select(weight.cwiseProduct(found.col(0)), 0), weight};
}

}  // namespace termwise
