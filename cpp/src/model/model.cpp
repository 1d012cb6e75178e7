#include "model/model.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr double kNoSpare = 1e-9;     // of a row's leverage: only rounding
constexpr double kLeastSpare = 1e-3;  // of a row's leverage below 1: a row that a term fits alone has no residual

}  // namespace

MaybeModel fit_model(const Regression& regression, Terms terms) {
  if (contains(terms, nullptr)) return {};
  Model model;
  model.terms = std::move(terms);
  const int size = model.size();
  regression.work.add(300 + size * (size + 10) * (0.015 * regression.length() + 5));
  const Pointers units = units_of(model.terms);
  model.factor = model.gram = regression.recent.gram(model.terms, regression.length());
  model.weights.setZero(size);
  Vec scratch(size);
  if (!(factor_ldlt(model.factor.data(), size, scratch.data()) > 10 * kNegligiblePivot)) return {};
  // The normal equations lose digits that a near-exact fit needs, and a second solve on the residual restores them.
  model.residual = regression.target;
  for (int pass = 0; pass < 2 && (pass == 0 || model.rss < 1e-10); ++pass) {
    Mat change = dots(units, {model.residual.data()}, regression.length());
    model.solve(change);
    for (int t = 0; t < size; ++t) model.residual -= change(t, 0) * model.terms[t]->unit;
    model.weights += change;
    model.rss = model.residual.matrix().squaredNorm();
  }
  for (const TermPtr& term : model.terms) model.cost += term->cost;
  return model;
}

MaybeModel fit_products(const Regression& regression, const Form& products) {
  Terms terms;
  for (const Product& product : products) terms.push_back(make_term(regression, normalised(product)));
  return fit_model(regression, std::move(terms));
}

void Model::solve(Mat& columns) const {
  for (Index j = 0; j < columns.cols(); ++j) solve_ldlt(factor.data(), size(), size(), columns.data() + j * size());
}

Mat Model::basis() const { return orthonormal_basis(units_of(terms), residual.size(), factor.data()); }

Form products_of(const Terms& terms) {
  Form products;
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

double score_of(const Regression& regression, double error, double cost) {
  return regression.evidence_at(error) * std::log(std::max(error, kPolicy.exact_error) / kPolicy.law_error) + cost;
}

Vec term_strengths(const Regression& regression, const Model& model) {
  Mat inverse = Mat::Identity(model.size(), model.size());
  model.solve(inverse);
  return model.weights.cwiseAbs2().cwiseQuotient(inverse.diagonal()) *
         (regression.evidence / std::max(model.rss, kPolicy.exact_error));
}

Model shrunken(const Regression& regression, Model model, double shrinkage) {
  if (shrinkage == 0) return model;
  model.factor = model.gram + shrinkage * Mat::Identity(model.size(), model.size());
  Vec scratch(model.size());
  factor_ldlt(model.factor.data(), model.size(), scratch.data());
  Mat weights = model.gram.lazyProduct(model.weights);
  model.solve(weights);
  model.weights = weights;
  model.residual = regression.target;
  for (int t = 0; t < model.size(); ++t) model.residual -= model.weights[t] * model.terms[t]->unit;
  model.rss = model.residual.square().sum();
  return model;
}

Arr predictor_of(const Regression& regression, const Model& model) {
  const Arr fitted = (regression.target - model.residual) / regression.roots;
  return regression.target_mean + regression.target_spread * (regression.roots > 0).select(fitted, 0);
}

Terms remade(const Regression& regression, const Terms& terms) {
  Terms result;
  for (const TermPtr& term : terms) {
    if (TermPtr again = make_term(regression, term->product, term->origin)) result.push_back(std::move(again));
  }
  return result;
}

Arr leave_one_out_residual(const Regression& regression, const Model& model) {
  if (model.is_exact()) return model.residual;
  const Arr spare = 1 - double(regression.problem.options.intercept) * regression.weights -
                    regression.recent.leverages(model.terms, model.factor, regression.length());
  // A row that the terms single out is fitted whatever it holds, and the other rows say nothing of it.
  return (spare > kNoSpare).select(model.residual / spare.max(kLeastSpare), regression.target);
}

double leave_one_out_error(const Regression& regression, const Model& model) {
  const double error = leave_one_out_residual(regression, model).square().sum();
  const double groups = regression.groups, rows = regression.sample.size();
  if (groups < 2 || groups >= rows || model.is_exact()) return error;
  // Errors within groups and between them each get a variance of their own, so a term that only tells groups apart
  // has just so many groups for its evidence.
  const Mat basis = model.basis();
  double used = regression.problem.options.intercept;
  for (int t = 0; t < model.size(); ++t) used += regression.between_groups(basis.col(t));
  const double between = regression.between_groups(model.residual);
  const double of_groups = between * rows / groups / std::pow(std::max(1 - used / groups, kLeastSpare), 2);
  const double of_rows =
      std::max(model.rss - between, kPolicy.exact_error) * rows / (rows - groups) * error / model.rss;
  return of_groups > of_rows ? std::pow(of_groups, groups / rows) * std::pow(of_rows, 1 - groups / rows) : error;
}

}  // namespace termwise
