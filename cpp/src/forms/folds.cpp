#include "forms/folds.hpp"

#include "expression/blocks.hpp"
#include "forms/curve.hpp"
#include "forms/forms.hpp"
#include "forms/likelihood.hpp"

namespace termwise {
namespace {

// A predicted probability or count is scored as if it lay at least this share of the way to the training mean, so that
// one row cannot cost without limit.
constexpr double kLeastShrinkage = 1e-3;

struct FoldOutcome {
  Arr predicted, scored, usual;
};

FoldOutcome run_fold(const Product& form, Observations data, FormOptions options, const Folds& folds,
                     const Folds::Fold& fold, Monitor& monitor) {
  const Index rows = data.table.rows;
  Targets training{read_block(data.target, 0, rows), read_block(data.weights, 0, rows),
                   read_block(data.exposure, 0, rows)};
  for (int block : {fold.left_out, fold.also_left_out}) {
    if (block >= 0) training.weights(folds.blocks[block]).setZero();
  }
  data.weights = training.weights.data();
  options.groups = {};
  const Targets with_trials{training.values, training.weights * read_block(options.trials, 0, rows), training.exposure};
  const Indices& test = folds.blocks[fold.test];
  FoldOutcome outcome{Arr::Constant(count(test), std::nan("")), {}, with_trials.usual()(test)};
  const bool has_signal = (options.loss == Loss::poisson ? outcome.usual.sum() : training.weights.sum()) > 0;
  const FormFit fit = has_signal ? fit_given_form(form, data, options, monitor) : FormFit{};
  const Arr exposure = training.exposure(test);
  if (!fit.constants.empty()) {
    Curve curve(form);
    curve.set(as_vector(fit.constants));
    const Arr values = curve.evaluate(gather_rows(curve.form(), data, test).columns);
    outcome.predicted = values.isFinite().select(values * exposure, std::nan(""));
  }
  // An undefined prediction counts as the end of the training range that is further from the truth.
  const double low = (training.weights > 0).select(training.values, kInfinity).minCoeff();
  const double high = (training.weights > 0).select(training.values, -kInfinity).maxCoeff();
  const Arr actual = training.values(test);
  const Arr worst = (actual > (low + high) / 2).select(Arr::Constant(count(test), low), high);
  outcome.scored = allowed_values(options.loss, outcome.predicted.isNaN().select(worst, outcome.predicted));
  if (loss_function(options.loss).is_of_chance()) outcome.scored += kLeastShrinkage * (outcome.usual - outcome.scored);
  return outcome;
}

}  // namespace

FormScore validate_given_form(const Product& form, const Observations& data, const FormOptions& options,
                              const Folds& folds, Monitor& monitor) {
  std::vector<FoldOutcome> outcomes(folds.folds.size());
  monitor.parallel_for(count(outcomes), [&](int fold) {
    Monitor own(&monitor);
    outcomes[fold] = run_fold(form, data, options, folds, folds.folds[fold], own);
  });
  FormScore score;
  Indices rows;
  std::vector<double> scored, usual;
  for (int fold = 0; fold < count(outcomes); ++fold) {
    const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
    append(rows, folds.blocks[folds.folds[fold].test]);
    append(score.predictions, outcomes[fold].predicted);
    append(scored, outcomes[fold].scored);
    append(usual, outcomes[fold].usual);
  }
  if (rows.empty()) return score;
  Targets tested = gather_rows({}, data, rows).targets;
  tested.weights *= cells_at(options.trials, rows);
  const Arr sigma = cells_at(options.sigma, rows);
  tested.values /= sigma;
  const Arr mean = as_vector(scored).array() / sigma;
  const Objective objective = make_objective(options.loss, Transform::identity, tested, mean);
  const auto loss_at = [&](const Arr& at) { return (tested.weights * objective.deviance(tested, at)).sum(); };
  const double loss = loss_at(mean), baseline = loss_at(as_vector(usual).array() / sigma);
  score.explained = baseline > 0 ? 1 - loss / baseline : loss == 0;
  return score;
}

}  // namespace termwise
