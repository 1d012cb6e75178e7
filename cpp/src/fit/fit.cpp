#include "fit/fit.hpp"

#include "fit/arguments.hpp"
#include "fit/drawing.hpp"
#include "fit/finishing.hpp"
#include "fit/outliers.hpp"
#include "fit/validation.hpp"
#include "fit/whole_table.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

// A large table's sample is drawn so many times at most, each time with the rows that the last one missed, if those
// hold enough of the loss to move a printed score. Later draws need more, since each new equation has its own worst
// rows.
constexpr int kMostDraws = 3;
constexpr double kLeastJoinedLoss = 0.02, kLeastRejoinedLoss = 0.1;

// The rows that a sample of a large table must hold: the ends of every range, and targets far from the others.
Indices influential_rows(const Observations& data, const Survey& survey, Problem& problem, Monitor& monitor) {
  draw_rows(data, survey, {}, problem);
  Draft constant;
  constant.start.intercept = weighted_median(problem.targets.values, problem.targets.weights);
  const Arr errors =
      scaled_errors({}, problem.targets, problem.precisions, constant.start.intercept * problem.targets.exposure);
  const Interval ordinary = ordinary_errors(constant.objective, problem.targets, errors, problem.table_rows);
  Indices extremes = survey.extremes;
  extremes.erase(extremes.begin(), extremes.end() - std::min(count(extremes), kPilotRows / 2));
  return united(sorted(extremes), Inspection(data, problem, constant, ordinary, kLeastJoinedLoss, monitor).worst);
}

// The search on all rows, and then in every fold. Only folds that are dealt at random take anything from the former.
Discovery search_and_validate(const Problem& problem, Validation& validation, bool is_shuffled, Fit& result,
                              Monitor& monitor) {
  // Of the time that is left. A phase that needs more would leave too little for the folds to finish anyway.
  constexpr double kLawShare = 0.8;
  const bool has_folds = validation.searches() > 0;
  Monitor whole(&monitor), first_phase(&monitor, 1.0 / (1 + has_folds));
  std::optional<Search> search;
  // Spare threads start on the folds, whose work stands unless a law turns up.
  const Hints guess = Search::hints_without_law(problem, is_shuffled);
  int started = std::min(monitor.threads() - 1, validation.searches());
  monitor.parallel_for(started + 1, [&](int at) {
    Monitor nested(&monitor);
    at == 0 ? void(search.emplace(problem, iota(problem.size()), Hints{}, first_phase))
            : validation.run(at - 1, guess, false, nested);
  });
  search->watch(whole);
  Monitor second_phase(&monitor, has_folds ? kLawShare : 1);
  search->search_laws(monitor.has_time_limit() ? second_phase : monitor);
  monitor.advance();

  const Hints hints = search->hints_for_folds(is_shuffled);
  if (hints.form || hints.law_work != guess.law_work) started = 0;
  for (int done = 0; done < started; ++done) monitor.advance();
  monitor.parallel_for(validation.searches() - started, [&](int at) {
    // Past the limit, the score comes from the folds that are whole, or else from the first two.
    const int fold = started + at;
    Monitor nested(&monitor);
    if (fold < 2 || !monitor.out_of_time()) validation.run(fold, hints, fold >= 2, nested);
    monitor.advance();
  });
  result.folds_reuse_form = hints.form && has_folds;
  if (!hints.form && problem.takes("folds") && !monitor.out_of_time()) search->consider(validation.forms());
  return search->finish(true);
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
      equation_of(problem, found.best(), table_blocks(data, terms, problem.sign, left_out, monitor), kExactError);
  const Indices rows = rows_without(iota(problem.size()), found.outliers);
  const Mat values = problem.values(rows, Eigen::placeholders::all);
  const Columns columns(values);
  BlockCache blocks(columns,
                    {problem.targets.values(rows), problem.targets.weights(rows), problem.targets.exposure(rows)});
  for (const Draft& draft : found.drafts) {
    const Block& block = blocks(draft.terms);
    const bool is_chosen = &draft == &found.best();
    if (!is_chosen && !predict_draft(draft, draft.start, block).allFinite()) continue;
    result.equations.push_back(is_chosen ? result.equation : equation_of(problem, draft, only(block), kNegligible));
  }
  for (const Belief::Member& member : found.belief.ensemble) {
    const Block& block = blocks(member.draft.terms);
    const bool is_chosen = result.ensemble.empty();
    result.ensemble.push_back(
        {is_chosen ? result.equation : equation_of(problem, member.draft, only(block), kPreciseError),
         member.draft.objective.loss, member.probability, member.rival});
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

  const bool is_sampled = survey.rows > std::min(kSearchRows, options.sample_rows);
  Indices certain = is_sampled ? influential_rows(data, survey, problem, monitor) : Indices{};
  std::optional<Validation> validation;
  Discovery found;
  Fit result;
  Indices left_out;
  for (int draw = 1, steps = 0; draw <= kMostDraws; ++draw) {
    draw_rows(data, survey, certain, problem);
    validation.emplace(problem,
                       folds.folds.empty() ? deal_folds(problem) : restrict_folds(problem, folds, data.table.rows));
    monitor.expect(steps += validation->searches() + 1);
    found =
        search_and_validate(problem, *validation, folds.folds.empty() && options.row_groups.empty(), result, monitor);
    left_out = united(sorted(pick(problem.sources, found.outliers)), {});
    if (!is_sampled) break;
    // Rows that the search never saw may break its equation. They join the sample, and the score follows.
    const double least_share = draw == 1 ? kLeastJoinedLoss : kLeastRejoinedLoss;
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
  result.is_law = found.belief.is_law;
  result.description_length = found.description_length;
  result.is_exact = found.is_exact;
  add_sample(problem, result);
  validation->score(found.best(), result);
  result.stopped_early = monitor.stopped_early();
  monitor.finish();
  return result;
}

}  // namespace termwise
