#include "growth/grow.hpp"

#include <map>

#include "growth/course.hpp"
#include "growth/predictor.hpp"
#include "runtime/checks.hpp"
#include "scoring/folds.hpp"

namespace termwise {
namespace {

GrowthOptions checked(const Data& data, GrowthOptions options) {
  require_valid(data);
  require(data.values.columns > 0, "there are no columns");
  require_at_least(options.max_terms, 0, "max_terms");
  require_at_least(options.max_linear_terms, 0, "max_linear_terms");
  require(options.vocabularies >= 1 && options.vocabularies <= kVocabularies, "vocabularies must lie between 1 and 5");
  require_at_least(options.max_rows, 16, "max_rows");
  require(options.min_terms >= 0 && options.min_terms <= options.max_terms,
          "min_terms must lie between 0 and max_terms");
  require(!options.transforms.empty() && !options.shrinkages.empty(), "a transform and a shrinkage are needed");
  for (double shrinkage : options.shrinkages) require_penalty(shrinkage);
  if (options.transforms != std::vector{Transform::identity}) {
    require(as_vector(data.target).minCoeff() > 0, "a transformed target must be positive");
  }
  for (int j = 0; j < data.values.columns; ++j) {
    for (Index i = 0; i < data.values.rows; ++i) {
      if (!std::isfinite(data.values(i, j))) reject_column(j);
    }
  }
  if (!options.row_groups.empty()) {
    require_length(options.row_groups.size(), data.values.rows, "options.row_groups", "rows");
    for (int id : options.row_groups) require(id >= 0 && id < data.values.rows, "a row's group id is out of range");
  }
  for (const std::vector<double>& point : options.guard_points) {
    require_length(point.size(), data.values.columns, "a guard point", "columns");
    require(as_vector(point).allFinite(), "a guard point is not finite");
  }
  if (options.columns.empty()) {
    for (int j = 0; j < data.values.columns; ++j)
      options.columns.push_back({ColumnInfo::Kind::number, {j}, 1, false, {}});
  }
  require_length(options.columns.size(), data.values.columns, "options.columns", "columns");
  for (const ColumnInfo& info : options.columns) {
    const auto& first = options.target_dimension.empty() ? options.columns[0].dimension : options.target_dimension;
    require_length(info.dimension.size(), count(first), "a dimension", "base units");
  }
  const auto is_required = [](const ColumnInfo& info) { return info.required; };
  const int required = static_cast<int>(std::count_if(options.columns.begin(), options.columns.end(), is_required));
  options.max_terms = std::max(options.max_terms, required);
  options.max_linear_terms = std::max(options.max_linear_terms, required);
  return options;
}

Path to_path(const Ladder& ladder, Transform transform) {
  Path path{transform, {}, {}, {}, ladder.exact, false};
  std::map<std::uint64_t, int> positions;
  for (const Terms& terms : ladder.forms) {
    Indices& form = path.forms.emplace_back();
    double& cost = path.costs.emplace_back(terms.empty() ? 0 : transform_cost(transform));
    for (const TermPtr& term : terms) {
      const auto [entry, fresh] = positions.emplace(term->key, count(path.terms));
      if (fresh) path.terms.push_back(term->product);
      form.push_back(entry->second), cost += term->cost;
    }
  }
  return path;
}

struct FoldOutcome {
  Path path;
  std::vector<std::vector<Arr>> predictions;  // [length][shrinkage]
};

std::vector<FoldOutcome> run_fold(const Data& data, const GrowthOptions& options, const Indices& training,
                                  const Indices& test, Monitor& monitor) {
  const Columns held_out(data.values, test);
  std::vector<FoldOutcome> outcomes;
  const auto record = [&](const Frame& frame, const Ladder& ladder) {
    FoldOutcome& outcome = outcomes.emplace_back(FoldOutcome{to_path(ladder, frame.transform), {}});
    outcome.path.stopped_early = monitor.stopped_early();
    Predictor predict(frame, held_out);
    for (const Terms& terms : ladder.forms) outcome.predictions.push_back(predict(terms, options.shrinkages));
  };
  Course(data, training, options, monitor).run_all(record);
  return outcomes;
}

}  // namespace

GrownFolds validate_growth(const Data& data, const GrowthOptions& settings, const Folds& folds, Monitor& monitor) {
  const GrowthOptions options = checked(data, settings);
  require_valid(folds, data);
  std::vector<std::vector<FoldOutcome>> outcomes(folds.folds.size());
  monitor.expect(count(folds.folds));
  monitor.parallel_for(count(folds.folds), [&](int f) {
    Monitor nested(&monitor, std::min(1.0, double(monitor.threads()) / (count(folds.folds) - f)));
    const Folds::Fold& fold = folds.folds[f];
    outcomes[f] =
        run_fold(data, options, Split(folds, fold, data.values.rows).training, folds.blocks[fold.test], nested);
    monitor.advance();
  });
  monitor.finish();

  GrownFolds result;
  for (int vocabulary = 0; vocabulary < options.vocabularies; ++vocabulary) {
    std::vector<Path>& paths = result.paths.emplace_back();
    std::vector<double>& flat = result.predictions.emplace_back();
    int lengths = 0;
    for (auto& outcome : outcomes) {
      paths.push_back(std::move(outcome[vocabulary].path));
      lengths = std::max(lengths, count(paths.back().forms));
    }
    for (int length = 0; length < lengths; ++length) {
      for (int s = 0; s < count(options.shrinkages); ++s) {
        for (int f = 0; f < count(outcomes); ++f) {
          const auto& predictions = outcomes[f][vocabulary].predictions;
          const double* values = predictions[std::min(length, count(predictions) - 1)][s].data();
          flat.insert(flat.end(), values, values + folds.blocks[folds.folds[f].test].size());
        }
      }
    }
  }
  return result;
}

Path grow(const Data& data, const GrowthOptions& settings, Vocabulary vocabulary, const std::vector<Path>& seeds,
          Monitor& monitor) {
  const GrowthOptions options = checked(data, settings);
  require(vocabulary >= kLinear && vocabulary < kVocabularies, "the vocabulary is out of range");
  std::vector<Form> forms;
  for (const Path& seed : seeds) {
    if (seed.forms.empty() || seed.transform != options.transforms[0]) continue;
    require_indices(seed.forms.back(), count(seed.terms), "a seed's form");
    forms.push_back(pick(seed.terms, seed.forms.back()));
    for (const Product& product : forms.back())
      require_indices(columns_of(product), data.values.columns, "a seed's columns");
  }
  Monitor nested(&monitor);
  Path path;
  const auto record = [&](const Frame& frame, const Ladder& ladder) { path = to_path(ladder, frame.transform); };
  Course(data, iota(data.values.rows), options, nested).run_one(vocabulary, forms, record);
  path.stopped_early = monitor.stopped_early();
  return path;
}

}  // namespace termwise
