#include "growth/grow.hpp"

#include <map>

#include "checks.hpp"
#include "folds.hpp"
#include "growth/grower.hpp"
#include "growth/tuning.hpp"
#include "ridge.hpp"

namespace termwise {
namespace {

GrowthOptions checked(const Data& data, GrowthOptions options) {
  require_valid(data);
  require_at_least(options.max_terms, 0, "max_terms");
  require_at_least(options.max_linear_terms, 0, "max_linear_terms");
  require(options.vocabularies >= 1 && options.vocabularies <= kVocabularies, "vocabularies must lie between 1 and 5");
  require_at_least(options.max_rows, 16, "max_rows");
  require(options.min_terms >= 0 && options.min_terms <= options.max_terms, "min_terms must lie between 0 and max_terms");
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
  if (options.columns.empty()) {
    for (int j = 0; j < data.values.columns; ++j) options.columns.push_back({ColumnInfo::Kind::number, {j}, 1, false, {}});
  }
  require_length(options.columns.size(), data.values.columns, "options.columns", "columns");
  for (const ColumnInfo& info : options.columns) {
    const auto& first = options.target_dimension.empty() ? options.columns[0].dimension : options.target_dimension;
    require_length(info.dimension.size(), count(first), "a dimension", "base units");
  }
  return options;
}

Path to_path(const Ladder& ladder, Transform transform) {
  Path path{transform, {}, {}, {}, ladder.exact, false};
  std::map<std::uint64_t, int> positions;
  for (const Terms& terms : ladder.forms) {
    Indices& form = path.forms.emplace_back();
    double& cost = path.costs.emplace_back();
    for (const TermPtr& term : terms) {
      const auto [entry, fresh] = positions.emplace(term->key, count(path.terms));
      if (fresh) path.terms.push_back(term->product);
      form.push_back(entry->second), cost += term->cost;
    }
  }
  return path;
}

// Predicts other rows from a frame's forms.
class Predictor {
 public:
  Predictor(const Frame& frame, const Columns& test) : frame_(frame), test_(test) {}

  std::vector<Arr> operator()(const Terms& terms, const std::vector<double>& shrinkages) {
    const Pointers units = units_of(terms);
    const Mat gram = gram_of(units, frame_.length());
    const Vec moments = dots(units, {frame_.target.data()}, frame_.length());
    std::vector<Arr> result;
    for (double shrinkage : shrinkages) {
      const Vec weights = solve_ridge(gram, moments, shrinkage) * frame_.target_spread;
      Arr sum = Arr::Constant(test_.length(), frame_.target_mean);
      for (int t = 0; t < count(terms); ++t) sum += weights[t] * standardised(*terms[t]);
      result.push_back(frame_.restore(sum));
      if (frame_.transform != Transform::log) continue;
      // A fit of log y gives the median; the factor that makes the training sum right gives the mean.
      Arr fitted = Arr::Zero(frame_.length());
      for (int t = 0; t < count(terms); ++t) fitted += weights[t] * terms[t]->unit;
      fitted = frame_.restore(fitted / frame_.roots.max(1e-150) + frame_.target_mean);
      result.back() *= (frame_.original * frame_.weights).sum() / (fitted * frame_.weights).sum();
    }
    return result;
  }

 private:
  const Arr& standardised(const Term& term) {
    Arr& values = cache_[term.key];
    if (values.size() == 0) values = (test_.evaluate(term.product) - term.mean) / term.spread;
    return values;
  }

  const Frame& frame_;
  const Columns& test_;
  std::map<std::uint64_t, Arr> cache_;
};

// The score of a grower's best model, by its error on the scale of the target itself.
double original_score(const Grower& grower) {
  const Frame& frame = grower.frame();
  const Arr error = Predictor(frame, frame.columns)(grower.best().terms, {0})[0] - frame.original;
  const Arr& weights = frame.original_weights;
  const double variance = ((frame.original - (frame.original * weights).sum()).square() * weights).sum();
  const double share = (error.square() * weights).sum() / variance;
  return std::isfinite(share) ? score_of(frame, share, grower.best().cost) : kInfinity;
}

// Under a transform, only a law is worth the richer vocabularies.
Ladder grow_as_needed(Grower& grower, const std::vector<Form>& seeds) {
  grower.grow(kPlain, seeds);
  if (grower.is_lawlike()) grower.grow(kDeep), grower.grow(kPeriodic);
  return grower.ladder();
}

// The grower of the transform that suits the rows best, if any is worth a look.
std::unique_ptr<Grower> grow_transformed(const Grower& plain, const Indices& rows, Monitor& monitor) {
  const Frame& frame = plain.frame();
  if (plain.best().is_exact() || frame.target_spread == 0) return nullptr;
  const bool skewed = (frame.target.cube() / frame.roots.max(1e-150)).sum() > 0.75;
  // A lone power law is the same law under any power of the target.
  const bool lone = plain.best().size() == 1 && !plain.best().terms[0]->tunable;
  std::unique_ptr<Grower> winner;
  double winning = kInfinity;
  for (int t = 1; t < count(frame.options.transforms) && !monitor.out_of_time(); ++t) {
    const Transform transform = frame.options.transforms[t];
    const bool lawful = plain.is_lawlike() && !lone;
    if (!lawful && !(transform == Transform::log && skewed)) continue;
    auto grower = std::make_unique<Grower>(frame.data, rows, frame.options, transform, monitor);
    grower->probe();
    if (const double score = original_score(*grower); score < winning) winning = score, winner = std::move(grower);
    if (winner && winner->best().is_exact()) break;
  }
  if (!winner) return nullptr;
  const bool logarithm = winner->frame().transform == Transform::log;
  if (winning > original_score(plain) + frame.evidence * (logarithm ? 1 : 0.5) && (logarithm || plain.best().size() < 4)) return nullptr;
  grow_as_needed(*winner, {});
  return winner;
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
  Grower grower(data, training, options, options.transforms[0], monitor);
  for (Vocabulary vocabulary : {kLinear, kPlain, kDeep, kPeriodic}) {
    record(grower.frame(), grower.grow(vocabulary));
    if (count(outcomes) == options.vocabularies) return outcomes;
  }
  if (const auto transformed = grow_transformed(grower, training, monitor)) {
    record(transformed->frame(), transformed->ladder());
  } else {
    outcomes.push_back(FoldOutcome(outcomes[grower.is_lawlike() ? kPeriodic : kPlain]));
  }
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
    outcomes[f] = run_fold(data, options, Split(folds, fold, data.values.rows).training, folds.blocks[fold.test], nested);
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
    for (const Product& product : forms.back()) require_indices(columns_of(product), data.values.columns, "a seed's columns");
  }
  Monitor nested(&monitor);
  Grower grower(data, iota(data.values.rows), options, options.transforms[0], nested);
  Ladder ladder;
  if (vocabulary == kTransformed) {
    grower.probe();
    ladder = grow_as_needed(grower, forms);
  } else {
    for (int stage = kLinear; stage <= vocabulary; ++stage) {
      ladder = grower.grow(static_cast<Vocabulary>(stage), stage == vocabulary && knob("SEED", 1) ? forms : std::vector<Form>{});
    }
  }
  for (Terms& terms : ladder.forms) {
    monitor.check();
    terms = grower.polished(terms);
  }
  Path path = to_path(ladder, options.transforms[0]);
  path.stopped_early = monitor.stopped_early();
  return path;
}

}  // namespace termwise
