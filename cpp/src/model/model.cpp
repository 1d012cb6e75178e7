#include "model/model.hpp"

#include "linalg/ridge.hpp"

namespace termwise {

MaybeModel fit_model(const Regression& regression, Terms terms) {
  if (contains(terms, nullptr)) return {};
  Model model;
  model.terms = std::move(terms);
  const int size = model.size();
  regression.work.add(matrix_work(size, regression.length()));
  const Pointers units = units_of(model.terms);
  model.factor = model.gram = regression.recent.gram(model.terms, regression.length());
  model.weights.setZero(size);
  Vec scratch(size);
  if (!(factor_ldlt(model.factor.data(), size, scratch.data()) > kNegligible)) return {};
  // The normal equations lose digits that a near-exact fit needs, and a second solve on the residual restores them.
  model.residual = regression.target;
  for (int pass = 0; pass < 2 && (pass == 0 || model.rss < kNegligiblePivot); ++pass) {
    Mat change = dots(units, {model.residual.data()}, regression.length());
    model.solve(change);
    for (int t = 0; t < size; ++t) model.residual -= change(t, 0) * model.terms[t]->unit;
    model.weights += change;
    model.rss = model.residual.matrix().squaredNorm();
  }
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

int Model::constants() const {
  int total = 0;
  for (const TermPtr& term : terms) total += term->constants;
  return total;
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

double doubt_of(double error) { return 1 / (1 + std::pow(2 * kLawError / (error + kTiny), 2)); }

double readability_of(const Regression& regression, double error) {
  constexpr double kSharePerCost = 1.5e-5;  // of the variance; about 0.02% for a typical term
  return 1 + kSharePerCost * regression.sample_size / std::max(error, kLawError);
}

double guide_cost(const Regression& regression, const Term& term, double error) {
  return readability_of(regression, error) * term.cost + term.optimism + doubt_of(error) * term.risk;
}

double score_of(const Regression& regression, const Model& model, double error, double parsimony) {
  double cost = 0;
  for (const TermPtr& term : model.terms) cost += guide_cost(regression, *term, error);
  return regression.effective_rows * std::log(std::max(error, kExactError)) + parsimony * cost;
}

Vec term_strengths(const Regression& regression, const Model& model) {
  Mat inverse = Mat::Identity(model.size(), model.size());
  model.solve(inverse);
  Vec variances = inverse.diagonal() * (std::max(model.rss, kExactError) / regression.effective_rows);
  for (int t = 0; t < model.size(); ++t)
    variances[t] *= 1 + (regression.sample.groups.design_effect - 1) * std::min(model.terms[t]->shared, 1.0);
  return model.weights.cwiseAbs2().cwiseQuotient(variances);
}

Model shrunken(const Regression& regression, Model model, double shrinkage) {
  if (shrinkage == 0) return model;
  model.shrinkage = shrinkage;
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

Arr predictor_of(const Regression& regression, const Arr& residual) {
  const Arr fitted = (regression.target - residual) / regression.sqrt_weights;
  return regression.target_mean + regression.target_spread * (regression.sqrt_weights > 0).select(fitted, 0);
}

Terms remade(const Regression& regression, const Terms& terms) {
  Terms result;
  for (const TermPtr& term : terms) {
    if (TermPtr again = make_term(regression, term->product, term->origin)) result.push_back(std::move(again));
  }
  return result;
}

Terms required_terms(const Regression& regression) {
  Terms terms;
  for (int r = 0; r < count(regression.problem.required); ++r) {
    Origin origin;
    origin.required = r;
    terms.push_back(make_term(regression, regression.problem.required[r], origin));
    if (!fit_model(regression, terms)) terms.pop_back();
  }
  return terms;
}

Model without_term(const Regression& regression, const Model& model, int term) {
  Terms terms = model.terms;
  terms.erase(terms.begin() + term);
  return *fit_model(regression, std::move(terms));
}

int weakest_term(const Regression& regression, const Model& model) {
  Vec merits = -term_strengths(regression, model);
  for (int t = 0; t < model.size(); ++t) merits[t] = model.terms[t]->origin.required >= 0 ? -kInfinity : merits[t];
  return top(merits, 1)[0];
}

}  // namespace termwise
