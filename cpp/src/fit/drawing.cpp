#include "fit/drawing.hpp"

#include "expression/evaluation.hpp"
#include "model/policy.hpp"
#include "runtime/checks.hpp"
#include "scoring/folds.hpp"

namespace termwise {
namespace {

constexpr int kFewOutcomes = 12;  // a target with no more values than this, each recurring, is discrete

// One row from each of equal stretches of the table, so that none of it is missed.
Indices sample_rows(const Observations& data, const Survey& survey, const Indices& certain, const FitOptions& options) {
  const Index rows = data.table.rows;
  const Index draws = survey.rows <= options.sample_rows ? rows : rows * options.sample_rows / survey.rows;
  Indices result;
  for (Index k = 0; k < draws; ++k) {
    const Index first = k * rows / draws, stretch = (k + 1) * rows / draws - first;
    const int row = static_cast<int>(first + scramble(scramble(options.seed) + k) % stretch);
    if (data.weights.value_or(row, 1) > 0 && !std::binary_search(certain.begin(), certain.end(), row))
      result.push_back(row);
  }
  return result;
}

Arr gathered(const ColumnView& column, const Indices& rows) {
  Arr values(rows.size());
  for (int i = 0; i < count(rows); ++i) values[i] = column.value_or(rows[i], 1);
  return values;
}

Mat leaf_values(const Observations& data, const Problem& problem, const Indices& rows) {
  Mat values(rows.size(), problem.leaves.size());
  const int width = count(data.table.columns);
  for (int j = 0; j < width; ++j) values.col(j) = gathered(data.table.columns[j], rows);
  // Backwards, so that the further leaves see the gaps before those are filled.
  const Columns raw(values);
  for (int j = count(problem.leaves) - 1; j >= 0; --j) {
    const Leaf& leaf = problem.leaves[j];
    if (leaf.source.column < 0) values.col(j) = raw.evaluate(leaf.source);
    require(leaf.source.column >= 0 || values.col(j).allFinite(), "a term that fills gaps is undefined on some rows");
    require(leaf.info.levels == 0 || (values.col(j).array() == values.col(j).array().round()).all(),
            "a label's code is not whole");
  }
  return values;
}

// Puts the rows in the order of their targets, and then of their other values. Equal rows are neighbours.
class RowOrder {
 public:
  RowOrder(const Mat& values, const Targets& targets, const Indices& groups)
      : values_(values), targets_(targets), groups_(groups) {}

  bool operator()(int a, int b) const {
    return targets_.values[a] != targets_.values[b] ? targets_.values[a] < targets_.values[b] : by_features(a, b);
  }

  bool by_features(int a, int b) const {
    for (Index j = 0; j < values_.cols(); ++j) {
      if (values_(a, j) != values_(b, j)) return values_(a, j) < values_(b, j);
    }
    if (targets_.exposure[a] != targets_.exposure[b]) return targets_.exposure[a] < targets_.exposure[b];
    return !groups_.empty() && groups_[a] < groups_[b];
  }

 private:
  const Mat& values_;
  const Targets& targets_;
  const Indices& groups_;
};

bool is_discrete(const FitOptions& options, const Targets& targets, const Indices& order, const RowOrder& before) {
  int outcomes = 1, distinct = 1;
  for (int i = 1; i < count(order); ++i) {
    outcomes += targets.values[order[i]] != targets.values[order[i - 1]];
    distinct += before(order[i - 1], order[i]);
  }
  // A proportion or a rate is a mean of outcomes. Copies of it would agree as no outcomes do, and so prove any form.
  if (options.loss && loss_function(*options.loss).is_of_chance()) {
    return (targets.values == targets.values.round()).all();
  }
  return outcomes <= 2 || (outcomes <= kFewOutcomes && 2 * outcomes <= distinct) || looks_like_counts(targets);
}

// How many pairs of rows are equal under an order.
template <class Before>
double equal_pairs(Indices rows, const Before& before) {
  if (!std::is_sorted(rows.begin(), rows.end(), before)) std::sort(rows.begin(), rows.end(), before);
  double pairs = 0;
  for (int i = 1, run = 0; i < count(rows); ++i) {
    run = before(rows[i - 1], rows[i]) ? 0 : run + 1;
    pairs += run;
  }
  return pairs;
}

// Whether rows with the same features share a target not much more often than others do, as when that is rounded.
bool repeats_by_chance(const Targets& targets, const Indices& order, const RowOrder& before) {
  const double whole = equal_pairs(order, before);
  if (whole == 0) return false;
  const double features = equal_pairs(order, [&](int a, int b) { return before.by_features(a, b); });
  const double outcomes = equal_pairs(order, [&](int a, int b) { return targets.values[a] < targets.values[b]; });
  const double all = count(order) * (count(order) - 1.0) / 2;
  constexpr double kAllowance = 3;  // times what chance gives, since like rows do have like targets
  return whole * (all - features) < kAllowance * (outcomes - whole) * features;
}

}  // namespace

bool looks_like_counts(const Targets& targets) {
  const Arr& y = targets.values;
  if (y.minCoeff() < 0 || y.minCoeff() > 5 || (y != y.round()).any()) return false;
  const Arr shares = targets.weights / targets.weights.sum();
  const double mean = (y * shares).sum();
  // Ratings vary less than this.
  return 2 * ((y - mean).square() * shares).sum() >= mean && ((y - mean).cube() * shares).sum() > 0;
}

void draw_rows(const Observations& data, const Survey& survey, const Indices& certain, Problem& problem) {
  const FitOptions& options = problem.options;
  Indices rows = certain;
  for (int row : sample_rows(data, survey, certain, options)) rows.push_back(row);
  const Mat values = leaf_values(data, problem, rows);
  Targets targets{problem.sign * gathered(data.target, rows), gathered(data.weights, rows),
                  gathered(data.exposure, rows)};
  const Indices groups = options.row_groups.empty() ? Indices{} : pick(options.row_groups, rows);
  const bool whole_weights = (targets.weights == targets.weights.round()).all();
  const Arr given_weights = targets.weights;
  if (count(rows) < survey.rows) {
    auto drawn = targets.weights.tail(count(rows) - count(certain));
    drawn *= (survey.total_weight - targets.weights.head(count(certain)).sum()) / drawn.sum();
  }

  const RowOrder before(values, targets, groups);
  Indices order = iota(count(rows));
  std::stable_sort(order.begin(), order.end(), before);
  const bool discrete = is_discrete(options, targets, order, before);
  const bool are_separate = discrete || repeats_by_chance(targets, order, before);
  const double copies_per_weight =
      discrete && whole_weights ? std::min(1.0, options.sample_rows / survey.total_weight) : 0;

  struct Entry {
    std::uint64_t place;
    int row, original;
    double weight;
  };
  std::vector<Entry> entries;
  int original = -1;
  problem.certain = 0;
  for (int i = 0; i < count(order); ++i) {
    const int row = order[i];
    const bool is_certain = row < count(certain);
    const int copies = std::max(1, static_cast<int>(std::round(targets.weights[row] * copies_per_weight)));
    for (int copy = 0; copy < copies; ++copy) {
      original += are_separate || i == 0 || before(order[i - 1], row);
      const std::uint64_t place = scramble(original) >> 1 | (is_certain ? 0 : ~(~std::uint64_t{0} >> 1));
      entries.push_back({place, row, original, targets.weights[row] / copies});
      problem.certain += is_certain;
    }
  }
  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.place < b.place; });

  Indices at;
  problem.originals.clear();
  problem.targets.weights.resize(count(entries));
  for (const Entry& entry : entries) {
    problem.targets.weights[count(at)] = entry.weight;
    at.push_back(entry.row);
    problem.originals.push_back(entry.original);
  }
  problem.values = values(at, Eigen::placeholders::all);
  problem.targets.values = targets.values(at);
  problem.targets.exposure = targets.exposure(at);
  problem.recording = Recording(problem.targets.values);
  problem.usual_weight = weighted_median(given_weights, given_weights);
  problem.precisions = (given_weights(at) / problem.usual_weight).min(1);
  problem.sources = pick(rows, at);
  problem.groups = groups.empty() ? groups : pick(groups, at);
}

Folds deal_folds(const Problem& problem) {
  // Groups are dealt whole, as copies are.
  Indices units = problem.groups.empty() ? problem.originals : problem.groups, ids = sorted(units);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  for (int& unit : units) unit = static_cast<int>(std::lower_bound(ids.begin(), ids.end(), unit) - ids.begin());
  const int distinct = count(ids);
  // Few rows can spare few; many are scored well by three folds.
  const int usual = distinct <= 12 ? distinct : distinct < 60 ? 10 : distinct < 2000 ? 5 : 3;
  const int folds = std::min(problem.options.folds.value_or(usual), distinct);
  if (folds < 2) return {};
  // Each run of neighbouring targets is dealt to the folds in an order of its own.
  Indices fold_of(distinct), turn = iota(folds);
  for (int id = 0; id < distinct; ++id) {
    const int at = id % folds;
    std::swap(turn[at], turn[at + scramble(scramble(problem.options.seed) + id) % (folds - at)]);
    fold_of[id] = turn[at];
  }
  std::vector<Indices> blocks(folds);
  for (int row = 0; row < problem.size(); ++row) blocks[fold_of[units[row]]].push_back(row);
  return Folds::hold_out(std::move(blocks));
}

Folds restrict_folds(const Problem& problem, const Folds& folds, Index table_rows) {
  Indices first(table_rows, -1), next(problem.size());  // chains of the problem's rows that share a source
  for (int row = 0; row < problem.size(); ++row) next[row] = std::exchange(first[problem.sources[row]], row);
  Folds result;
  for (const Indices& block : folds.blocks) {
    Indices& rows = result.blocks.emplace_back();
    for (int source : block) {
      for (int row = first[source]; row >= 0; row = next[row]) rows.push_back(row);
    }
  }
  for (const Folds::Fold& fold : folds.folds) {
    if (result.blocks[fold.test].empty() || Split(result, fold, problem.size()).training.empty()) continue;
    result.folds.push_back(fold);
  }
  return result;
}

}  // namespace termwise
