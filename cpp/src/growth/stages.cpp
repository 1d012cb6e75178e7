#include "growth/stages.hpp"

#include "growth/relevance.hpp"

namespace termwise {
namespace {

constexpr double kStageWorkPerRow = 2500;

// A step or a peak, once tuned, may stand for all the terms that piece it together.
void try_shapes(Grower& grower) {
  const Regression& regression = grower.regression;
  const Model start = grower.best();
  for (int column : leading_numbers(regression, start, 3)) {
    Terms rest;
    double cost = 0;
    for (const TermPtr& term : start.terms) {
      if (columns_of(term->product) == Indices{column} && term->origin.required < 0) {
        cost += term->cost;
      } else {
        rest.push_back(term);
      }
    }
    Atoms atoms;
    grower.dictionary.append(column, kDeep, atoms);
    std::vector<Trial> trials;
    std::vector<double> merits;
    for (const Atom* atom : atoms) {
      const Function function = atom->factor.function;
      if (atom->cost > cost || (function != Function::tanh && function != Function::exp)) continue;
      trials.push_back({rest, count(rest)});
      trials.back().terms.push_back(make_term(regression, {atom->factor}));
      const MaybeModel model = fit_model(regression, trials.back().terms);
      merits.push_back(model ? -model->rss : -kInfinity);
    }
    grower.run_trials(pick(trials, top(merits, 2)));
  }
}

void grow_waves(Grower& grower, double work) {
  const Regression& regression = grower.regression;
  for (int found = 0; found < 3; ++found) {
    const Model start = grower.best();
    const double before = grower.archive.best_score();
    grower.allow(work);
    seek_waves(grower, start, true);
    seek_waves(grower, start, false, start.rss < KNOB(pairagain, 0.2) ? 6 : 0);
    const double gain = (before - grower.archive.best_score()) / regression.evidence;
    if (!(gain > 0)) return;
    grower.multiplies = false;
    grower.run_rounds(kPlain, 1);
    grower.multiplies = true;
    if (gain < KNOB(waveagain, 0.3) || grower.best().rss < 0.3 * start.rss) return;
  }
}

}  // namespace

void seek_waves(Grower& grower, const Model& model, bool afresh, int paired) {
  const Regression& regression = grower.regression;
  if (grower.best().is_exact() || !regression.problem.takes("waves") || grower.is_spent()) return;
  const auto varies = [&](int j) {
    return regression.sample.features[j].number && !regression.sample.features[j].two_valued;
  };
  grower.run_trials(
      propose_waves(regression, model, leading_columns(regression, model, 12, varies), paired, afresh, 4));
}

void grow_stage(Grower& grower, Stage stage, const Model& linear, double share) {
  const Regression& regression = grower.regression;
  const Problem& problem = regression.problem;
  const double rows = regression.length();
  const double work = share * KNOB(work, kStageWorkPerRow) * (rows + 400);
  grower.allow(stage == Stage::nestings ? work * KNOB(deepwork, 0.5) : work);
  if (grower.best().is_exact() && grower.best().size() >= grower.least_terms()) return grower.shorten_exact();
  if (stage == Stage::curves && problem.takes("curves")) {
    grower.multiplies = false;
    grower.run_rounds(kPlain, KNOB(additive, 2));
    grower.multiplies = true;
  } else if (stage == Stage::waves && problem.allows("sin")) {
    grow_waves(grower, work);
  } else if (stage == Stage::products) {
    grower.run_rounds(kPlain, 8);
  } else if (stage == Stage::nestings) {
    if (problem.takes("nestings")) grower.run_trials(propose_nestings(regression, linear, {}, 0));
    if (problem.takes("shapes")) try_shapes(grower);
    grower.run_rounds(kDeep, 5);
  }
  grower.shorten_exact();
}

}  // namespace termwise
