#include "growth/stages.hpp"

#include "growth/relevance.hpp"
#include "growth/rounds.hpp"

namespace termwise {
namespace {

constexpr const Policy::Waves& kWaves = kPolicy.waves;

void seek_waves(Grower& grower, const Model& model, bool afresh, int paired) {
  const Regression& regression = grower.regression;
  if (grower.best().is_exact() || grower.is_spent()) return;
  const auto varies = [&](int j) {
    return regression.sample.features[j].number && !regression.sample.features[j].two_valued;
  };
  const Indices columns = leading_columns(regression, model, kWaves.columns, varies);
  grower.run_trials(propose_waves(regression, model, columns, paired, afresh, kWaves.trials));
}

void grow_waves(Grower& grower, double work) {
  for (int round = 0; round < kPolicy.growth.wave_rounds; ++round) {
    const Model start = grower.best();
    const double before = grower.archive.best_score();
    grower.allow(work);
    seek_waves(grower, start, true, kWaves.paired);
    seek_waves(grower, start, false, start.rss < kWaves.paired_error ? kWaves.paired : 0);
    const double gain = (before - grower.archive.best_score()) / grower.regression.evidence;
    if (!(gain > 0)) return;
    run_rounds(grower, {kPlain, false, 1});
    if (gain < kWaves.large_gain) return;
  }
}

}  // namespace

void grow_stage(Grower& grower, Stage stage, double share) {
  const Regression& regression = grower.regression;
  const Problem& problem = regression.problem;
  const Policy::Growth& growth = kPolicy.growth;
  const double work = share * growth.work_per_row * (regression.length() + growth.overhead_rows);
  grower.allow(stage == Stage::shapes ? growth.lesser_work * work : work);
  if (grower.best().is_exact() && grower.best().size() >= grower.least_terms()) return grower.shorten_exact();
  if (stage == Stage::curves && problem.takes("curves")) {
    run_rounds(grower, {kPlain, false, growth.curve_rounds});
  } else if (stage == Stage::waves && problem.allows("sin") && problem.takes("waves")) {
    grow_waves(grower, work);
  } else if (stage == Stage::products) {
    run_rounds(grower, {kPlain, true, growth.product_rounds});
  } else if (stage == Stage::shapes && problem.takes("shapes")) {
    run_rounds(grower, {kDeep, true, growth.shape_rounds});
  }
  grower.shorten_exact();
}

}  // namespace termwise
