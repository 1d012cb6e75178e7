#include "laws/curves.hpp"

#include "expression/normal_form.hpp"
#include "forms/forms.hpp"

namespace termwise::laws {
namespace {

constexpr int kKeptCurves = 8;
constexpr double kCurveEffort = 0.3;  // a curve that fits stands out from most starts

double value_of(const Product& constant) { return Columns({}, 1).evaluate(constant)[0]; }

// Gives the named constants their values, and folds each into a coefficient, an offset or an exponent.
void fold_constants(Addend& term, const std::vector<double>& values, int column) {
  for_each_factor(term.product, [&](Factor& factor) {
    if (factor.name >= 0) factor.offset = values[std::exchange(factor.name, -1)];
    if (factor.column >= 0) factor.column = column;
  });
  Product rest;
  for (Factor& factor : term.product) {
    if (columns_of({factor}).empty()) {
      term.coefficient *= value_of({factor});
      term.free |= count_free_constants({factor}) > 0;
      continue;
    }
    if (factor.function == Function::power && columns_of(factor.second).empty()) {
      factor = with_free_power(factor, factor.power * value_of(factor.second));
      factor.function = Function::identity;
      factor.second.clear();
    }
    for (Addend& addend : factor.addends) fold_constants(addend, values, column);
    rest.push_back(std::move(factor));
  }
  term.product = std::move(rest);
}

}  // namespace

std::vector<Formula> named_curves(const View& view, int column, Monitor& monitor) {
  const Arr weights = view.sqrt_weights.square() / view.sqrt_weights.square().maxCoeff();
  Observations data{{}, view.response.data(), weights.data()};
  data.table.rows = view.size();
  data.table.columns = {view.columns[column].data()};
  std::vector<Formula> formulas;
  std::vector<double> merits;
  for (const NamedCurve& curve : view.problem().options.curves) {
    if (!termwise::has_rows_to_spare(view.size(), count(curve.is_positive)) || monitor.out_of_time()) continue;
    FormOptions options;
    options.effort = kCurveEffort;
    for (bool is_positive : curve.is_positive) options.constants.emplace_back().lowest = is_positive ? 0 : -kInfinity;
    Monitor quiet(&monitor);
    const FormFit fit = fit_given_form(curve.form, data, options, quiet);
    if (fit.constants.empty() || !std::isfinite(fit.deviance)) continue;
    Formula formula = sum_of({curve.form});
    fold_constants(formula.addends[0], fit.constants, column);
    tidy(view, formula);
    if (formula.addends.empty()) continue;
    formulas.push_back(std::move(formula));
    merits.push_back(-view.size() * std::log(fit.deviance + kTiny) - kConstantCost * count(fit.constants));
  }
  return pick(formulas, top(merits, kKeptCurves));
}

}  // namespace termwise::laws
