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

namespace {

// Each row's residual when its whole group is left out.
Arr leave_group_out_residual(const Regression& regression, const Model& model) {
  Mat basis(regression.length(), model.size() + regression.problem.options.intercept);
  if (regression.problem.options.intercept) basis.rightCols(1) = regression.roots.matrix();
  if (basis.cols() == 0) return model.residual;
  if (model.size() > 0) basis.leftCols(model.size()) = model.basis();
  Arr residual = model.residual;
  for (const Indices& rows : regression.groups.members()) {
    const Mat own = basis(rows, Eigen::placeholders::all);
    const Vec errors = model.residual(rows);
    // The smaller of two equal systems.
    const bool is_short = own.rows() < own.cols();
    Mat rest = is_short ? Mat(-own.lazyProduct(own.transpose())) : Mat(-own.transpose().lazyProduct(own));
    rest.diagonal().array() += 1 + kLeastSpare;
    const Vec solved = solve_ridge(rest, is_short ? errors : Vec(own.transpose().lazyProduct(errors)), 0);
    residual(rows) = is_short ? solved : Vec(errors + own.lazyProduct(solved));
  }
  return residual;
}

}  // namespace

Arr leave_one_out_residual(const Regression& regression, const Model& model) {
  if (model.is_exact()) return model.residual;
  if (!regression.groups.empty()) return leave_group_out_residual(regression, model);
  const Arr spare = 1 - double(regression.problem.options.intercept) * regression.weights -
                    regression.recent.leverages(model.terms, model.factor, regression.length());
  // A row that the terms single out is fitted whatever it holds, and the other rows say nothing of it. It is taken for
  // an error unless it dwarfs all of theirs together.
  const double reach = std::sqrt(model.rss);
  return (spare > kNoSpare).select(model.residual / spare.max(kLeastSpare), regression.target.min(reach).max(-reach));
}

double leave_one_out_error(const Regression& regression, const Model& model) {
  const Arr residual = leave_one_out_residual(regression, model);
  const double error = residual.square().sum();
  if (regression.groups.empty() || model.is_exact()) return error;
  // Errors within groups and between them each get a variance of their own, so a term that only tells groups apart
  // has just so many groups for its evidence.
  const double groups = regression.groups.size(), rows = regression.sample.size();
  const double between = regression.groups.between(residual), of_groups = between * rows / groups;
  const double of_rows = std::max(error - between, kPolicy.exact_error) * rows / (rows - groups);
  return of_groups > of_rows ? std::pow(of_groups, groups / rows) * std::pow(of_rows, 1 - groups / rows) : error;
}

}  // namespace termwise
