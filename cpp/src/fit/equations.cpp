// What can be done with an equation whose terms are known.
#include "expression/blocks.hpp"
#include "fit/arguments.hpp"
#include "fit/fit.hpp"
#include "fit/whole_table.hpp"
#include "runtime/checks.hpp"

namespace termwise {
Equation refit(const Observations& data, Equation equation, Loss loss, double penalty, bool intercept,
               Monitor& monitor) {
  require_valid(data);
  require_valid(equation, data.table);
  require_penalty(penalty);
  const Survey survey(data);
  require_suitable(survey, loss, equation.transform, equation.sign);
  const Indices none;
  const Blocks blocks = table_blocks(data, equation.terms, equation.sign, none, monitor);
  blocks([](const Block& block) {
    for (const Arr& values : block.terms) require(values.allFinite(), "a term is undefined on some rows");
  });
  const WeightOptions options{intercept, Vec::Constant(count(equation.terms), penalty / survey.total_weight)};
  Objective objective{loss, equation.transform};
  Coefficients fitted = fit_weights_and_scale(blocks, objective, options);
  calibrate(blocks, objective, options, fitted);
  equation.intercept = fitted.intercept;
  equation.weights.assign(fitted.weights.begin(), fitted.weights.end());
  return equation;
}

std::vector<double> predict(const Equation& equation, const Table& table, ColumnView exposure) {
  constexpr Index kPredictedRows = kPilotRows;  // stay in the cache
  require_valid(equation, table);
  std::vector<double> result(table.rows);
  BlockReader reader(table, equation.terms);
  for (Index first = 0; first < table.rows; first += kPredictedRows) {
    const Index size = std::min(kPredictedRows, table.rows - first);
    const Columns columns = reader.read(first, size);
    Arr sum = Arr::Constant(size, equation.intercept);
    for (int t = 0; t < count(equation.terms); ++t) sum += equation.weights[t] * columns.evaluate(equation.terms[t]);
    Arr values = equation.sign * untransformed(equation.transform, sum + (sum - sum));
    values = (values + (values - values))
                 .max<Eigen::PropagateNaN>(equation.lowest)
                 .min<Eigen::PropagateNaN>(equation.highest);
    Eigen::Map<Arr>(&result[first], size) = values * read_block(exposure, first, size);
  }
  return result;
}

}  // namespace termwise
