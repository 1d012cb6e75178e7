#include "fit/validation.hpp"

#include "fit/finishing.hpp"
#include "fit/leaves.hpp"
#include "scoring/folds.hpp"

namespace termwise {
namespace {

constexpr double kFoldTolerance = 1e-5;  // of a fold's weights, far below what a score shows

Indices shared_training(const Folds& folds, const Indices& batch, int rows) {
  std::vector<char> out(rows);
  for (int f : batch) {
    for (int block : {folds.folds[f].left_out, folds.folds[f].also_left_out}) {
      for (int row : block < 0 ? Indices{} : folds.blocks[block]) out[row] = true;
    }
  }
  Indices training;
  for (int row = 0; row < rows; ++row) {
    if (!out[row]) training.push_back(row);
  }
  return training;
}

Targets targets_at(const Problem& problem, const Indices& rows) {
  return {problem.targets.values(rows), problem.targets.weights(rows), problem.targets.exposure(rows)};
}

}  // namespace

Validation::Validation(const Problem& problem, Folds folds)
    : problem_(problem), folds_(std::move(folds)), outcomes_(folds_.folds.size()) {
  // Many folds share searches: the fewest that each see nine tenths of the rows, if they see as much of each fold's
  // own.
  constexpr int kMostSearches = 20, kSharedSearches = 12;
  constexpr double kSharedTraining = 0.9;
  const int searches = count(outcomes_) <= kMostSearches ? count(outcomes_) : kSharedSearches;
  for (int first = 0; first < searches; ++first) {
    Indices batch;
    for (int f = first; f < count(outcomes_); f += searches) batch.push_back(f);
    const int own = count(shared_training(folds_, {first}, problem.size()));
    if (count(shared_training(folds_, batch, problem.size())) >= kSharedTraining * own) {
      batches_.push_back(batch);
    } else {
      for (int f : batch) batches_.push_back({f});
    }
  }
  forms_.resize(batches_.size());
}

void Validation::run(int search, const Hints& hints, bool if_whole, Monitor& monitor) {
  const Indices& batch = batches_[search];
  Search own(problem_, shared_training(folds_, batch, problem_.size()), hints, monitor);
  own.search_laws(monitor);
  if (if_whole && monitor.out_of_time()) return;
  const Discovery found = own.finish(false);
  forms_[search] = found.form;
  for (int fold : batch) {
    predict(fold, found);
    if (monitor.out_of_time()) break;
  }
}

std::vector<Proposal> Validation::forms() const {
  std::vector<Proposal> result;
  for (const std::optional<Proposal>& form : forms_) {
    if (form && !form->terms.empty()) result.push_back(*form);
  }
  return result;
}

void Validation::predict(int fold, const Discovery& found) {
  const Indices all = shared_training(folds_, {fold}, problem_.size()), training = rows_without(all, found.outliers);
  const Indices& test = folds_.blocks[folds_.folds[fold].test];
  const Mat training_values = problem_.values(training, Eigen::placeholders::all);
  const Mat test_values = problem_.values(test, Eigen::placeholders::all);
  const Columns training_columns(training_values), test_columns(test_values);
  const Targets known = targets_at(problem_, training), unknown = targets_at(problem_, test);
  BlockCache training_blocks(training_columns, known), test_blocks(test_columns, unknown);
  const auto predicted = [&](Draft draft) {
    const Block& block = training_blocks(draft.terms);
    const Coefficients coefficients = fit_draft(draft, only(block), kFoldTolerance);
    draft.bounds = bounds_of(problem_, draft, coefficients, only(block));
    return Prediction{draft.terms, predict_draft(draft, coefficients, test_blocks(draft.terms))};
  };
  FoldOutcome& outcome = outcomes_[fold] = {};
  for (const Draft& draft : found.drafts) outcome.lengths.push_back(predicted(draft));
  outcome.chosen = found.chosen;
  outcome.linear = predicted(found.linear);
  outcome.usual = unknown.exposure * (known.usual()[0] / known.exposure[0]);
  outcome.range = {known.values.minCoeff(), known.values.maxCoeff()};
}

Score Validation::pooled(const Objective& objective, const Indices& outliers, const Arr& fitted,
                         const std::function<const Prediction&(const FoldOutcome&)>& select) const {
  Score score;
  Indices rows;
  std::vector<double> scored, usual, furthest;
  for (int f = 0; f < count(outcomes_); ++f) {
    const FoldOutcome& outcome = outcomes_[f];
    if (outcome.lengths.empty()) continue;
    const Prediction& prediction = select(outcome);
    Form& terms = score.fold_terms.emplace_back();
    for (const Product& term : prediction.terms) terms.push_back(over_table(problem_, term));
    const Indices& test = folds_.blocks[folds_.folds[f].test];
    for (int i = 0; i < count(test); ++i) {
      const double y = problem_.targets.values[test[i]], value = prediction.values[i];
      const double worst = y - outcome.range.low > outcome.range.high - y ? outcome.range.low : outcome.range.high;
      rows.push_back(test[i]);
      const bool is_defined = std::abs(value) < 1 / kTiny;
      score.predictions.push_back(is_defined ? problem_.sign * value : std::nan(""));
      scored.push_back(is_defined ? value : worst);
      furthest.push_back(worst);
      usual.push_back(outcome.usual[i]);
    }
  }
  if (rows.empty()) return score;
  const Targets targets = targets_at(problem_, rows);
  const Arr predictions = as_vector(scored),
            level = Arr::Constant(count(rows), (targets.values * targets.weights).sum() / targets.weights.sum());
  Arr shares = targets.weights / targets.weights.sum();
  const auto explained = [&](const Arr& losses, const Arr& baseline) {
    const double left = (losses * shares).sum(), whole = (baseline * shares).sum();
    return whole > 0 ? 1 - left / whole : double(left == 0);
  };
  const Arr own = fitted.size() > 0 ? Arr(fitted(rows)) : predictions, spread = (targets.values - level).square();
  // What the search's own variance adds to a score's standard error. With it, two standard errors cover the score on
  // fresh rows about 95 times in 100.
  const auto search_error = [](double optimism) {
    constexpr double kShareOfOptimism = 0.75;
    return optimism > 0 ? kShareOfOptimism * std::min(optimism, 1.0) : 0;
  };
  score.r2 = explained((targets.values - predictions).square(), spread);
  score.r2_search_error = search_error(explained((targets.values - own).square(), spread) - score.r2);

  for (int i = 0; i < count(rows); ++i) {
    if (std::binary_search(outliers.begin(), outliers.end(), problem_.sources[rows[i]])) shares[i] = 0;
  }
  shares /= shares.sum();
  const Arr constant = objective.loss == Loss::squared ? Targets{targets.values, shares, targets.exposure}.usual()
                                                       : Arr(as_vector(usual));
  // No relative error measures a prediction of zero or less for a positive target, so it counts as an undefined one.
  const bool is_positive = objective.loss == Loss::relative && targets.values.minCoeff() > 0;
  const Arr measurable =
      is_positive ? Arr((predictions > 0).select(predictions, as_vector(furthest).array())) : predictions;
  const Arr losses = objective.deviance(targets, measurable), baseline = objective.deviance(targets, constant);
  score.explained = explained(losses, baseline);
  // By the delta method, with errors independent between groups, or else between rows.
  const Arr influence = shares * (losses - (1 - score.explained) * baseline) / (baseline * shares).sum();
  const Indices& units = problem_.groups.empty() ? problem_.originals : problem_.groups;
  Vec totals = Vec::Zero(*std::max_element(units.begin(), units.end()) + 1);
  for (int i = 0; i < count(rows); ++i) totals[units[rows[i]]] += influence[i];
  score.explained_error =
      std::hypot(std::isfinite(totals.norm()) ? totals.norm() : 0,
                 search_error(explained(objective.deviance(targets, own), baseline) - score.explained));
  return score;
}

void Validation::score(const Draft& chosen, Fit& fit) const {
  for (int f = 0, tested = 0; f < count(outcomes_); ++f) {
    if (outcomes_[f].lengths.empty()) continue;
    for (int row : folds_.blocks[folds_.folds[f].test]) {
      fit.held_out.rows.push_back(problem_.sources[row]);
      fit.held_out.folds.push_back(tested);
      fit.held_out.weights.push_back(problem_.targets.weights[row]);
    }
    const Interval range = double(problem_.sign) * outcomes_[f].range;
    fit.held_out.lowest.push_back(range.low);
    fit.held_out.highest.push_back(range.high);
    ++tested;
  }
  const auto pool = [&](const auto& select, const Arr& fitted = {}) {
    return pooled(chosen.objective, fit.outliers, fitted, select);
  };
  const Columns columns(problem_.values);
  const Arr fitted = predict_draft(chosen, chosen.start, BlockCache(columns, problem_.targets)(chosen.terms));
  fit.score = pool([](const FoldOutcome& outcome) -> auto& { return outcome.lengths[outcome.chosen]; }, fitted);
  fit.linear = pool([](const FoldOutcome& outcome) -> auto& { return outcome.linear; });
  fit.linear.fold_terms.clear();
  for (const Equation& equation : fit.equations) {
    fit.curve.push_back(pool([&](const FoldOutcome& outcome) -> auto& {
      int at = 0;
      while (at + 1 < count(outcome.lengths) && outcome.lengths[at + 1].terms.size() <= equation.terms.size()) ++at;
      return outcome.lengths[at];
    }));
  }
}

}  // namespace termwise
