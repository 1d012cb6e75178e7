#include "model/linearisation.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr double kLeastOwnCurvature = 1e-12;  // of what a constant has with the weights held; less is rounding
constexpr double kLeastCurvature = 1e-280;    // its root's reciprocal is still a number
constexpr double kInverseRidge = 1e-9;        // keeps the inverse finite where constants repeat each other's work

// In nanoseconds, to find the slopes and their products.
double linearising_work(int constants, int terms, Index rows) {
  return constants * ((0.8 + 0.02 * (constants + terms)) * rows + 300 + 0.3 * constants * constants);
}

}  // namespace

Linearisation::Linearisation(const Regression& regression, const Model& model, int only)
    : regression_(regression), model_(model) {
  for (int t = 0; t < model.size(); ++t) {
    if (model.terms[t]->constants == 0 || (only >= 0 && only != t)) continue;
    moving_.push_back(t);
    products_.push_back(model.terms[t]->product);
  }
  std::vector<Arr> slopes;
  for (int m = 0; m < count(moving_); ++m) {
    const double weight = model.weights[moving_[m]] / model.terms[moving_[m]]->spread;
    constants_.add(products_[m]);
    regression.columns.differentiate(products_[m], Arr::Constant(regression.length(), weight), slopes);
  }
  regression.work.add(linearising_work(size(), model.size(), regression.length()));
  slopes = constants_.merged(std::move(slopes));
  for (Arr& slope : slopes) regression.centre(slope);
  const Pointers columns = pointers_to(slopes);
  const Mat overlap = dots(units_of(model.terms), columns, regression.length());
  Mat mix = overlap;
  model.solve(mix);
  curvature_ = gram_of(columns, regression.length());
  const Vec plain = curvature_.diagonal();
  curvature_ -= overlap.transpose().lazyProduct(mix);
  descent_ = dots(columns, {model.residual.data()}, regression.length());
  values = constants_.values();
  units_.resize(size());
  for (int i = 0; i < size(); ++i) {
    // A constant that only rescales its term has no curvature of its own, and stays where it is.
    units_[i] = curvature_(i, i) > kLeastOwnCurvature * plain[i] && plain[i] > kLeastCurvature
                    ? 1 / std::sqrt(curvature_(i, i))
                    : 0;
  }
  curvature_ = units_.asDiagonal() * curvature_ * units_.asDiagonal();
  descent_.array() *= units_.array();
}

double Linearisation::step(double damping, Vec& to) const {
  Mat factor = curvature_;
  factor.diagonal().setConstant(1 + damping);
  Vec change = descent_, scratch(size());
  factor_ldlt(factor.data(), size(), scratch.data());
  solve_ldlt(factor.data(), size(), size(), change.data());
  to = values + change.cwiseProduct(units_);
  return change.dot(descent_) + damping * change.squaredNorm();
}

MaybeModel Linearisation::model_at(const Vec& constants, bool normalise) {
  if (!constants.allFinite()) return {};
  constants_.set(constants);
  Terms terms = model_.terms;
  for (int m = 0; m < count(moving_); ++m) {
    const Origin origin = terms[moving_[m]]->origin;
    terms[moving_[m]] =
        make_term(regression_, normalise && !origin.is_given() ? normalised(products_[m]) : products_[m], origin);
    if (!terms[moving_[m]]) return {};
  }
  return fit_model(regression_, std::move(terms));
}

void Linearisation::invert() {
  if (inverse_.size() > 0) return;
  Mat factor = curvature_;
  factor.diagonal().setConstant(1 + kInverseRidge);
  Vec scratch(size());
  factor_ldlt(factor.data(), size(), scratch.data());
  inverse_.setIdentity(size(), size());
  for (int j = 0; j < size(); ++j) solve_ldlt(factor.data(), size(), size(), &inverse_(0, j));
}

double Linearisation::stiffness(int index) {
  invert();
  return units_[index] > 0 ? 1 / (std::abs(inverse_(index, index)) * units_[index] * units_[index]) : 0;
}

void Linearisation::fix(int index, double value) {
  invert();
  if (units_[index] > 0) {
    const Vec column = inverse_.col(index), lean = column / column[index];
    const Vec change = lean.cwiseProduct(units_) * ((value - values[index]) / units_[index]);
    for (int i = 0; i < size(); ++i) values[i] += is_fixed(i) ? 0 : change[i];
    inverse_ -= lean.lazyProduct(column.transpose());
  }
  values[index] = value;
  fixed_.push_back(index);
}

}  // namespace termwise
