#include "fit/fit.hpp"

#include "fit/arguments.hpp"
#include "fit/bounds.hpp"
#include "fit/drawing.hpp"
#include "fit/outliers.hpp"
#include "fit/validation.hpp"
#include "fit/whole_table.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr double kFinalTolerance = 1e-14, kOtherTolerance = 1e-8;  // of the chosen equation's weights; of the others'
constexpr double kSearchShare = 0.9;                               // of a time limit; the rest is for the weights

Indices united(const Indices& a, const Indices& b) {
  Indices result;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result));
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

// The rows that a sample of a large table must hold: the ends of every range, and targets far from the others.
Indices telling_rows(const Observations& data, const Survey& survey, Problem& problem, Monitor& monitor) {
  draw_rows(data, survey, {}, problem);
  Draft constant;
  constant.start.intercept = weighted_quantile(problem.targets.values, problem.targets.weights, 0.5);
  const Arr errors = problem.targets.values - constant.start.intercept * problem.targets.exposure;
  const Interval ordinary = ordinary_errors(constant.objective, problem.targets, errors, problem.table_rows);
  Indices extremes = survey.extremes;
  extremes.erase(extremes.begin(), extremes.end() - std::min(count(extremes), kPolicy.rows.growth / 8));
  return united(sorted(extremes),
                Inspection(data, problem, constant, ordinary, kPolicy.rows.least_joined_loss, monitor).worst);
}

// The search on all rows and in every fold, side by side.
Discovery search_and_validate(const Problem& problem, Validation& validation, Monitor& monitor) {
  const Indices rows = iota(problem.size());
  const int searches = validation.searches() + 1;
  const auto share_of_time = [&](int left) { return kSearchShare * std::min(1.0, double(monitor.threads()) / left); };
  Discovery found;
  const auto run = [&](int first, int end, const Law& law) {
    monitor.parallel_for(end - first, [&](int at) {
      const int search = first + at;
      Monitor nested(&monitor, share_of_time(searches - search));
      if (search == 0) {
        found = discover(problem, rows, law, true, nested);
      } else if (search <= 2 || !monitor.out_of_time()) {
        validation.run(search - 1, law, nested);
      }
      monitor.advance();
    });
  };
  // Growth is quick, and may show that a long search for a law is needless. Its work stands unless a law is found.
  int grown = 0;
  const auto is_needless = [&] {
    run(0, grown = std::min(monitor.threads(), searches), {});
    return found.rules_out_law;
  };
  Monitor opening(&monitor, share_of_time(searches) / 2);
  const Law law = first_law(problem, rows, is_needless, monitor.has_time_limit() ? opening : monitor);
  run(law.terms.empty() ? grown : 0, searches, law);
  return found;
}

Equation equation_of(const Problem& problem, const Draft& draft, const Blocks& blocks, double tolerance) {
  const Coefficients coefficients = fit_draft(draft, blocks, tolerance);
  const Interval bounds = double(problem.sign) * bounds_of(problem, draft, coefficients, blocks);
  Equation equation{{}, {}, coefficients.intercept, draft.objective.transform, problem.sign, bounds.low, bounds.high};
  const int folded_sign = equation.transform == Transform::identity ? std::exchange(equation.sign, 1) : 1;
  equation.intercept *= folded_sign;
  for (int t = 0; t < count(draft.terms); ++t) {
    if (coefficients.weights[t] == 0 && draft.signs[t] != 0) continue;
    equation.terms.push_back(over_table(problem, draft.terms[t]));
    equation.weights.push_back(folded_sign * coefficients.weights[t]);
  }
  return equation;
}

// The chosen equation's weights come from every row, and the others' from the drawn ones.
void add_equations(const Observations& data, const Problem& problem, const Discovery& found, const Indices& left_out,
                   Fit& result, Monitor& monitor) {
  Form terms;
  for (const Product& term : found.best().terms) terms.push_back(over_table(problem, term));
  result.equation =
      equation_of(problem, found.best(), table_blocks(data, terms, problem.sign, left_out, monitor), kFinalTolerance);
  const Indices rows = rows_without(iota(problem.size()), found.outliers);
  const Mat values = problem.values(rows, Eigen::placeholders::all);
  const Columns columns(values);
  BlockCache blocks(columns,
                    {problem.targets.values(rows), problem.targets.weights(rows), problem.targets.exposure(rows)});
  for (const Draft& draft : found.drafts) {
    const Block& block = blocks(draft.terms);
    const bool is_chosen = &draft == &found.best();
    if (!is_chosen && !predict_draft(draft, draft.start, block).allFinite()) continue;
    result.equations.push_back(is_chosen ? result.equation : equation_of(problem, draft, only(block), kOtherTolerance));
  }
}

void add_sample(const Problem& problem, Fit& result) {
  result.drawn = united(sorted(problem.sources), {});
  for (int row = 0; row < problem.size(); ++row) {
    if (row == 0 || problem.originals[row] != problem.originals[row - 1]) {
      result.sample.push_back(problem.sources[row]);
      result.sample_weights.push_back(0);
    }
    result.sample_weights.back() += problem.targets.weights[row];
  }
}

}  // namespace

Fit fit(const Observations& data, const FitOptions& options, const Folds& folds, Monitor& monitor) {
  require_valid(data);
  require_valid(options, data);
  require_valid(folds, data);
  const Survey survey(data);
  Problem problem(options);
  problem.sign = survey.ranges.back().high < 0 ? -1 : 1;
  problem.table_rows = static_cast<double>(survey.rows);
  require_suitable(survey, data.exposure.data ? options.loss.value_or(Loss::poisson) : options.loss, options.transform,
                   problem.sign);
  add_leaves(data, survey, problem);

  const bool is_sampled = survey.rows > std::min(kPolicy.rows.growth, options.sample_rows);
  Indices certain = is_sampled ? telling_rows(data, survey, problem, monitor) : Indices{};
  std::optional<Validation> validation;
  Discovery found;
  Fit result;
  Indices left_out;
  for (int draw = 1, steps = 0; draw <= kPolicy.rows.most_draws; ++draw) {
    draw_rows(data, survey, certain, problem);
    validation.emplace(problem,
                       folds.folds.empty() ? deal_folds(problem) : restrict_folds(problem, folds, data.table.rows));
    monitor.expect(steps += validation->searches() + 1);
    found = search_and_validate(problem, *validation, monitor);
    left_out = united(sorted(pick(problem.sources, found.outliers)), {});
    if (!is_sampled) break;
    // Rows that the search never saw may break its equation. They join the sample, and the score follows.
    const double least_share = draw == 1 ? kPolicy.rows.least_joined_loss : kPolicy.rows.least_rejoined_loss;
    const Inspection inspection(data, problem, found.best(), found.ordinary, least_share, monitor);
    const bool discounts = !found.outliers.empty();
    left_out = discounts ? united(left_out, inspection.gross) : inspection.undefined;
    const Indices joined = united(certain, inspection.worst);
    if (count(joined) == count(certain) || monitor.out_of_time()) break;
    certain = joined;
  }

  add_equations(data, problem, found, left_out, result, monitor);
  const Objective& objective = found.best().objective;
  result.outliers = left_out;
  result.loss = objective.loss == Loss::squared && !left_out.empty() ? Loss::robust : objective.loss;
  result.penalty = options.penalty.value_or(found.best().shrinkage * survey.total_weight);
  result.is_law = found.is_law;
  result.is_exact = found.is_exact;
  add_sample(problem, result);
  validation->score(found.best(), result);
  result.stopped_early = monitor.stopped_early();
  monitor.finish();
  return result;
}

}  // namespace termwise
