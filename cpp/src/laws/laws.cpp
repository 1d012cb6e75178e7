#include "laws/proposals.hpp"
#include "model/gains.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

constexpr double kNudge = 1e-3;
constexpr int kGenerations = 5;
constexpr int kMostTerms = 6;
constexpr double kChanceGain = 16;  // in chi-square: about the most that one of the monomials takes from noise

// Frees the exponents of the positive columns, and brings in the absent ones at an exponent of almost 0.
Product loosened(const Regression& regression, Product product, const Indices& columns) {
  Indices absent = columns;
  for (Factor& factor : product) {
    if (factor.column >= 0 && regression.sample.is_positive(factor.column)) {
      factor.free_power = true;
      absent.erase(std::remove(absent.begin(), absent.end(), factor.column), absent.end());
    }
  }
  for (int column : absent) product.push_back(with_free_power(column_factor(column), kNudge));
  return product;
}

class LawSearch {
 public:
  LawSearch(const Regression& regression, const Indices& columns, bool nested, const std::function<bool()>& is_spent)
      : regression_(regression),
        columns_(columns),
        nested_(nested),
        is_spent_(is_spent),
        monomials_(small_monomials(columns)) {
    for (const Product& monomial : monomials_) {
      const Arr values = regression.columns.evaluate(monomial);
      scales_.push_back(values.mean());
      values_.push_back(values / scales_.back());
      squares_.push_back(values_.back().square());
    }
  }

  void run(const Form& start) {
    MaybeModel model = loose(start, 25);
    if (!model || contains(visited_, signature(*model))) return;
    visited_.push_back(signature(*model));
    report(*model);
    for (int generation = 0; generation < kGenerations && !solved_ && !is_spent_(); ++generation) {
      std::vector<Model> children;
      for (const Form& form : variations(*model)) {
        if (is_spent_()) break;
        if (MaybeModel child = loose(form, 8)) children.push_back(std::move(*child));
      }
      std::vector<double> merits;
      for (const Model& child : children) merits.push_back(-child.rss);
      MaybeModel best;
      double best_score =
          score_of(regression_, simplified(regression_, *model)) - 0.3 * regression_.evidence_at(model->rss);
      for (int c : top(merits, nested_ ? 4 : 2)) {
        const Model child = tuned(regression_, children[c], 40);
        const double score = report(child);
        if (score < best_score) best_score = score, best = child;
        if (solved_) break;
      }
      if (!best) break;
      model = std::move(best);
    }
  }

  bool solved() const { return solved_; }
  std::vector<Form> found;

 private:
  static long signature(const Model& model) { return std::lround(100 * std::log(model.rss + kPolicy.exact_error)); }

  MaybeModel loose(Form form, int steps) const {
    for (Product& product : form) product = loosened(regression_, std::move(product), columns_);
    MaybeModel model = fit_products(regression_, form);
    return model ? tuned(regression_, std::move(*model), steps) : model;
  }

  // Records the model's simple forms, and returns the best score among them.
  double report(const Model& model) {
    const Model simple = simplified(regression_, model), whole = with_half_integer_powers(regression_, simple);
    found.push_back(products_of(whole.terms));
    if (whole.rss != simple.rss) found.push_back(products_of(simple.terms));
    solved_ = solved_ || whole.is_exact();
    return std::min(score_of(regression_, simple), score_of(regression_, whole));
  }

  std::vector<Form> variations(const Model& model) const {
    const GainMeter meter(regression_, model);
    const Form form = products_of(model.terms);
    std::vector<Form> result;
    for (int t = -1; t < model.size(); ++t) {
      const Product parent = t < 0 ? Product{} : form[t];
      const double weight = t < 0 ? 1 : model.weights[t] / model.terms[t]->spread;
      const auto gains =
          meter.measure(weight * regression_.columns.evaluate(parent), pointers_to(values_), pointers_to(squares_));
      for (int m : top(gains.gain, 3)) {
        if (gains.gain[m] * regression_.evidence < kChanceGain * model.rss) break;
        if (model.size() < kMostTerms) {
          result.push_back(form);
          result.back().push_back(times(parent, monomials_[m]));
        }
        if (t < 0 || !nested_ || count(form) > 2) continue;
        for (Factor& factor : functions_of(m, gains.weight[m])) {
          result.push_back(form);
          result.back()[t].push_back(std::move(factor));
        }
      }
    }
    return result;
  }

  // Functions that start out like 1 + slope * monomial, with the monomial scaled to a mean of 1.
  std::vector<Factor> functions_of(int m, double slope) const {
    const Product inner = loosened(regression_, monomials_[m], {});
    const double unit = 1 / scales_[m], highest = values_[m].maxCoeff();
    std::vector<Factor> result;
    if (regression_.problem.allows("exp"))
      result.push_back(applied(Function::exp, kNone, unit * std::clamp(slope, -1.0, 2 / highest), inner));
    if (regression_.problem.allows("tanh")) result.push_back(applied(Function::tanh, kNone, unit, inner));
    for (double power : {-0.75, 0.75}) {
      const double rate = slope / power;
      result.push_back(applied(Function::identity, 1, unit * std::clamp(rate, -0.6 / highest, 1.0), inner));
      result.back() = with_free_power(result.back(), power);
    }
    result.push_back(with_free_power(applied(Function::identity, 1, unit, inner), slope > 0 ? -0.75 : 0.75));
    return result;
  }

  const Regression& regression_;
  const Indices& columns_;
  const bool nested_;
  const std::function<bool()>& is_spent_;
  const Form monomials_;
  std::vector<Arr> values_, squares_;
  std::vector<double> scales_;
  std::vector<long> visited_;
  bool solved_ = false;
};

}  // namespace

Form small_monomials(const Indices& columns) {
  const int most = count(columns) <= 6 ? 4 : 3;
  Form result{{}};
  for (int column : columns) {
    for (int m = 0, known = count(result); m < known; ++m) {
      if (count(result[m]) == most) continue;
      for (double power : {1.0, -1.0}) result.push_back(times(result[m], {column_factor(column, power)}));
    }
  }
  result.erase(result.begin());
  for (int m = 0, known = count(result); m < known; ++m) {
    if (count(result[m]) <= 2) result.push_back(normalised(times(result[m], result[m])));
  }
  return result;
}

std::vector<Form> propose_laws(const Regression& regression, const Indices& columns, const std::vector<Form>& starts,
                               bool nested, const std::function<bool()>& is_spent) {
  LawSearch search(regression, columns, nested, is_spent);
  for (const Form& start : starts) {
    if (!search.solved() && !is_spent()) search.run(start);
  }
  return std::move(search.found);
}

}  // namespace termwise
