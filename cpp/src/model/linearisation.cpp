#include "model/linearisation.hpp"

namespace termwise {

Linearisation::Linearisation(const Regression& regression, const Model& model, int only, Unsolved)
    : regression_(regression), model_(model) {
  for (int t = 0; t < model.size(); ++t) {
    if (model.terms[t]->constants == 0 || (only >= 0 && only != t)) continue;
    moving_.push_back(t);
    products_.push_back(model.terms[t]->product);
  }
  for (Product& product : products_) constants_.add(product);
  values = constants_.values();
}

Linearisation::Linearisation(const Regression& regression, const Model& model, int only)
    : Linearisation(regression, model, only, Unsolved{}) {
  const std::vector<Arr> derivatives = jacobian();
  const Pointers columns = pointers_to(derivatives);
  regression.work.add(size() * regression.length() + matrix_work(size(), regression.length()));
  const Mat overlap = dots(units_of(model.terms), columns, regression.length());
  Mat mix = overlap;
  model.solve(mix);
  const Mat gram = gram_of(columns, regression.length());
  // A constant that only rescales its term has no curvature of its own, beyond rounding.
  curvature_ = {gram - overlap.transpose().lazyProduct(mix),
                dots(columns, {model.residual.data()}, regression.length()), 1e-12 * gram.diagonal()};
}

std::vector<Arr> Linearisation::jacobian() const {
  std::vector<Arr> derivatives;
  for (int m = 0; m < count(moving_); ++m) {
    const double weight = model_.weights[moving_[m]] / model_.terms[moving_[m]]->spread;
    regression_.columns.differentiate(products_[m], Arr::Constant(regression_.length(), weight), derivatives);
  }
  derivatives = constants_.merged(std::move(derivatives));
  for (Arr& derivative : derivatives) regression_.centre(derivative);
  return derivatives;
}

std::vector<Arr> Linearisation::jacobian_of(const Regression& regression, const Model& model) {
  return Linearisation(regression, model, -1, Unsolved{}).jacobian();
}

double Linearisation::step(double damping, Vec& to) const {
  const double promised = curvature_.step(damping, to);
  to += values;
  return promised;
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

void Linearisation::fix(int index, double value) {
  const Vec change = curvature_.hold(index, value - values[index]);
  for (int i = 0; i < size(); ++i) values[i] += is_fixed(i) ? 0 : change[i];
  values[index] = value;
  fixed_.push_back(index);
}

}  // namespace termwise
