#include "growth/model.hpp"

#include "linalg/ridge.hpp"

namespace termwise {

MaybeModel fit_model(const Frame& frame, Terms terms) {
  if (contains(terms, nullptr)) return {};
  Model model;
  model.terms = std::move(terms);
  const int size = model.size();
  frame.effort += 300 + size * (size + 10) * (0.015 * frame.length() + 5);
  const Pointers units = units_of(model.terms);
  model.factor = model.gram = gram_of(units, frame.length());
  model.weights.setZero(size);
  Vec scratch(size);
  if (!(factor_ldlt(model.factor.data(), size, scratch.data()) > 10 * kNegligiblePivot)) return {};
  // The normal equations lose digits that a near-exact fit needs, and a second solve on the residual restores them.
  model.residual = frame.target;
  for (int pass = 0; pass < 2 && (pass == 0 || model.rss < 1e-10); ++pass) {
    Mat change = dots(units, {model.residual.data()}, frame.length());
    model.solve(change);
    for (int t = 0; t < size; ++t) model.residual -= change(t, 0) * model.terms[t]->unit;
    model.weights += change;
    model.rss = model.residual.matrix().squaredNorm();
  }
  for (const TermPtr& term : model.terms) model.cost += term->cost;
  return model;
}

MaybeModel fit_products(const Frame& frame, const std::vector<Product>& products) {
  Terms terms;
  for (const Product& product : products) terms.push_back(make_term(frame, normalised(product)));
  return fit_model(frame, std::move(terms));
}

void Model::solve(Mat& columns) const {
  for (Index j = 0; j < columns.cols(); ++j) solve_ldlt(factor.data(), size(), size(), columns.data() + j * size());
}

Mat Model::basis() const {
  Mat result(residual.size(), size());
  const double* lower = factor.data();
  for (int t = 0; t < size(); ++t) {
    result.col(t) = terms[t]->unit;
    for (int m = 0; m < t; ++m) result.col(t) -= lower[t * size() + m] * result.col(m);
  }
  for (int t = 0; t < size(); ++t) result.col(t) *= std::sqrt(factor(t, t));
  return result;
}

std::vector<Product> products_of(const Terms& terms) {
  std::vector<Product> products;
  for (const TermPtr& term : terms) products.push_back(term->product);
  return products;
}

Pointers units_of(const Terms& terms) {
  Pointers result;
  for (const TermPtr& term : terms) result.push_back(term->unit.data());
  return result;
}

Pointers pointers_to(const Mat& columns) {
  Pointers result;
  for (Index j = 0; j < columns.cols(); ++j) result.push_back(&columns(0, j));
  return result;
}

Pointers pointers_to(const std::vector<Arr>& columns) {
  Pointers result;
  for (const Arr& column : columns) result.push_back(column.data());
  return result;
}

double score_of(const Frame& frame, double error, double cost) {
  return frame.evidence_at(error) * std::log(std::max(error, kExact) / kLawError) + cost;
}

double leave_one_out_error(const Frame& frame, const Model& model) {
  if (model.is_exact()) return model.rss;
  const Mat basis = model.basis();
  Arr spare = 1 - frame.weights;
  for (int t = 0; t < model.size(); ++t) spare -= basis.col(t).array().square();
  return (model.residual / spare.max(1e-3)).square().sum();
}

}  // namespace termwise
