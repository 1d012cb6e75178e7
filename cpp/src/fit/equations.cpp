// What can be done with an equation whose terms are known.
#include "expression/blocks.hpp"
#include "fit/arguments.hpp"
#include "fit/fit.hpp"
#include "fit/whole_table.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr int kRobustRounds = 5;

}  // namespace

Equation refit(const Observations& data, Equation equation, Loss loss, double penalty, bool intercept,
               Monitor& monitor) {
  require_valid(data);
  require_valid(equation, data.table);
  require_penalty(penalty);
  const Survey survey(data);
  require_suitable(survey, loss, equation.transform, equation.sign);
  const Indices none;
  const Blocks blocks = table_blocks(data, equation.terms, equation.sign, none, monitor);
  const Index rows = data.table.rows;
  Targets targets{Arr(rows), Arr(rows), Arr(rows)};
  Arr mean(rows);
  const auto gather = [&](const auto& per_block) {
    Index first = 0;
    blocks([&](const Block& block) {
      per_block(block, Eigen::seqN(first, count(block.targets.values)));
      first += count(block.targets.values);
    });
  };
  gather([&](const Block& block, const auto& at) {
    for (const Arr& values : block.terms) require(values.allFinite(), "a term is undefined on some rows");
    targets.values(at) = block.targets.values;
    targets.weights(at) = block.targets.weights;
    targets.exposure(at) = block.targets.exposure;
  });
  const WeightOptions options{intercept, Vec::Constant(count(equation.terms), penalty / survey.total_weight)};
  Objective objective = make_objective(loss, equation.transform, targets);
  Coefficients fitted = fit_weights(blocks, objective, options);
  // The robust loss learns the size of an ordinary error from the fit itself.
  for (int round = 0; loss == Loss::robust && round < kRobustRounds; ++round) {
    gather(
        [&](const Block& block, const auto& at) { mean(at) = objective.mean(block.targets, fitted.predictor(block)); });
    objective = make_objective(loss, equation.transform, targets, mean);
    fitted = fit_weights(blocks, objective, options, &fitted);
  }
  calibrate(blocks, objective, options, fitted);
  equation.intercept = fitted.intercept;
  equation.weights.assign(fitted.weights.begin(), fitted.weights.end());
  return equation;
}

std::vector<double> predict(const Equation& equation, const Table& table, ColumnView exposure) {
  constexpr Index kPredictedRows = 1024;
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
