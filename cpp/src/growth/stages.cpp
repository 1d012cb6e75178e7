#include "growth/stages.hpp"

#include "growth/relevance.hpp"

namespace termwise {
namespace {

constexpr double kStageWorkPerRow = 5000;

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

void grow_periodic(Grower& grower, const Model& linear, double work) {
  const Regression& regression = grower.regression;
  const Model start = grower.best();
  const double before = grower.archive.best_score();
  const auto gain = [&] { return (before - grower.archive.best_score()) / regression.evidence; };
  seek_waves(grower, start, true);
  seek_waves(grower, start, false);
  seek_waves(grower, linear, true);
  seek_waves(grower, linear, false, 0);
  // Where neither a peak nor a law shows, one round settles whether waves matter.
  grower.allow(work);
  if (gain() > 0 || start.rss < KNOB(waveround, 0.15)) grower.run_rounds(kPeriodic, 1);
  if (gain() > 0.05 || regression.suggests_law(grower.best().rss)) grower.run_rounds(kPeriodic, 5);
  if (gain() > 0.3 && !grower.is_spent()) {
    seek_waves(grower, Model(grower.best()), false);
    grower.run_rounds(kPeriodic, 2);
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

void grow_stage(Grower& grower, Vocabulary vocabulary, const Model& linear, double share) {
  const Regression& regression = grower.regression;
  const double rows = regression.length();
  const double work = share * KNOB(work, kStageWorkPerRow) * (rows + 400) * std::clamp(rows / 1000, 1.0, 1.5);
  grower.allow(vocabulary == kDeep ? work / 2 : work);
  if (grower.best().is_exact() && grower.best().size() >= grower.least_terms()) return grower.shorten_exact();
  if (vocabulary == kPlain) {
    if (regression.aim == Aim::approximation && KNOB(additive, 2) > 0) {
      grower.multiplies = false;
      grower.run_rounds(kPlain, KNOB(additive, 2));
      grower.multiplies = true;
      grower.allow(work);
    }
    grower.run_rounds(kPlain, 8);
  } else if (vocabulary == kDeep) {
    if (regression.problem.takes("nestings")) grower.run_trials(propose_nestings(regression, linear, {}, 0));
    if (regression.problem.takes("shapes")) try_shapes(grower);
    grower.run_rounds(kDeep, 5);
  } else if (regression.problem.allows("sin")) {
    grow_periodic(grower, linear, work);
  }
  grower.shorten_exact();
}

}  // namespace termwise
