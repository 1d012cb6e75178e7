#include "fit/discovery.hpp"

#include "fit/choice.hpp"
#include "fit/finishing.hpp"
#include "fit/objectives.hpp"
#include "fit/outliers.hpp"
#include "fit/starts.hpp"
#include "fit/track.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

constexpr int kFurtherLengths = 2;     // shown beyond the chosen one
constexpr int kMostOutlierRounds = 4;  // each sets aside the gross errors that the one before showed

using Tracks = std::vector<std::unique_ptr<Track>>;

Law law_of(const SearchSample& sample, double most_work, Monitor& monitor) {
  const std::vector<Objective> objectives = law_objectives(sample);
  if (objectives.empty() || !sample.problem.takes("laws")) return {};
  return search_law(sample, objectives, sample.problem.options.effort, most_work, monitor);
}

// Ties go to the earlier track.
Track& best_of(const SearchSample& sample, const Tracks& tracks) {
  Track* best = tracks[0].get();
  for (int t = 1; t < count(tracks); ++t) {
    const Verdict rival(tracks[t]->regression(), tracks[t]->chosen()), holder(best->regression(), best->chosen());
    const int wanted = sample.problem.options.terms.value_or(0);
    const int reach = std::min(tracks[t]->chosen().size(), wanted) - std::min(best->chosen().size(), wanted);
    if (reach > 0 || (reach == 0 && is_preferred(sample, rival, holder))) best = tracks[t].get();
  }
  return *best;
}

void grow_richer(Track& track) {
  const Regression& regression = track.regression();
  // Where neither a curve nor a product has shown, nothing richer will.
  const double gain = criterion(regression, track.linear()) - criterion(regression, track.chosen());
  const double error = track.chosen().rss;
  if (gain > KNOB(gate, 10) || track.grower().least_terms() > 0 || error < KNOB(gaterss, 0.1))
    track.grow(Stage::nestings);
  if (track.regression().suggests_law(KNOB(rewave, 0.5) * track.chosen().rss)) track.grow(Stage::waves);
}

// The first track is under the plainest objective.
Tracks grow_tracks(const SearchSample& sample, const Law& law, Monitor& monitor) {
  const FitOptions& options = sample.problem.options;
  const bool has_law = !law.forms.empty() && law.error < kPolicy.lawlike_error;
  const bool is_settled = has_law && law.is_complete && !options.terms;
  Tracks tracks;
  for (const Objective& objective : growth_objectives(sample)) {
    if (is_settled && !tracks.empty()) break;
    Track& track = *tracks.emplace_back(std::make_unique<Track>(sample, objective, Aim::approximation, monitor));
    if (!options.grow || is_settled) continue;
    if (objective == law.objective) track.offer(law.forms);
    track.grow(Stage::curves);
  }
  if (options.grow && !is_settled) {
    // An objective is given up once it has clearly lost.
    Track& leader = best_of(sample, tracks);
    const auto verdict = [](const Track& track) { return Verdict(track.regression(), track.chosen()); };
    const Verdict lead = verdict(leader);
    for (const std::unique_ptr<Track>& track : tracks) {
      const Verdict own = verdict(*track);
      if (track.get() != &leader && own.likelihood > lead.likelihood + KNOB(race, 0.0) &&
          own.squared_error > KNOB(racesq, 1.0) * lead.squared_error)
        continue;
      if (track.get() != &leader && KNOB(raceall, 0)) continue;
      track->grow(Stage::waves);
      track->grow(Stage::products);
    }
    grow_richer(best_of(sample, tracks));
  }
  if (!has_law) return tracks;

  Track& lawful = *tracks.emplace_back(std::make_unique<Track>(sample, law.objective, Aim::law, monitor));
  lawful.offer(law.forms);
  if (is_settled) return tracks;
  lawful.grow(Stage::products, KNOB(lawshare, 0.5));
  return tracks;
}

Model without_weakest_term(const Regression& regression, const Model& model) {
  Vec strengths = term_strengths(regression, model);
  for (int t = 0; t < model.size(); ++t) strengths[t] = model.terms[t]->origin.required >= 0 ? kInfinity : strengths[t];
  Terms terms = model.terms;
  terms.erase(terms.begin() + top(Vec(-strengths), 1)[0]);
  return *fit_model(regression, std::move(terms));
}

// A model of each length up to a little beyond the chosen one. A shorter one never takes more to state than a longer.
std::vector<Model> ladder_around(const Grower& grower, const Model& chosen, bool rounds) {
  const Regression& regression = grower.regression;
  const auto tidied = [&](const Model& model) {
    const Model simple = rounds && !grower.monitor.out_of_time() ? rounded(regression, model) : model;
    return grower.archive.obeys_masks(simple) ? simple : model;
  };
  std::vector<Model> ladder{chosen};
  for (int length = chosen.size() - 1; length >= count(grower.archive.required()); --length) {
    const Model* kept = grower.archive.at(length);
    const Model shorter = without_weakest_term(regression, ladder.back());
    const bool is_better = kept && kept->cost < ladder.back().cost && kept->rss < shorter.rss;
    ladder.push_back(is_better ? tidied(*kept) : shorter);
  }
  std::reverse(ladder.begin(), ladder.end());
  const int longest = std::min(chosen.size() + kFurtherLengths * !chosen.is_exact(), grower.archive.limit);
  for (int length = chosen.size() + 1; length <= longest; ++length) {
    if (grower.archive.at(length)) ladder.push_back(tidied(*grower.archive.at(length)));
  }
  return ladder;
}

// A search, and the errors that its choice leaves when each row is left out.
struct Outcome {
  Discovery discovery;
  Arr predictions;
};

Outcome search_on(const SearchSample& sample, const Law& law, bool polish_all, Monitor& monitor) {
  const Tracks tracks = grow_tracks(sample, law, monitor);
  const bool is_settled =
      law.is_complete && tracks.back()->chosen().rss < kPolicy.lawlike_error && !sample.problem.options.terms;
  const Track& winner = is_settled ? *tracks.back() : best_of(sample, tracks);
  const Regression& regression = winner.regression();
  const Grower& grower = winner.grower();
  const bool polishes = sample.problem.options.grow;
  const Model chosen = winner.steadiest(polishes ? grower.polished(winner.chosen()) : winner.chosen());

  Outcome outcome{{}, Verdict(regression, chosen).predictions};
  Discovery& found = outcome.discovery;
  for (const Model& model : ladder_around(grower, chosen, polish_all && polishes)) {
    found.drafts.push_back(finished(regression, model));
    found.chosen += model.size() < chosen.size();
  }
  found.linear = finished(tracks[0]->regression(), tracks[0]->steadiest(tracks[0]->linear()));
  found.is_exact = chosen.is_exact();
  found.is_law = chosen.size() > 0 && (found.is_exact || leaves_only_noise(regression, chosen));
  return outcome;
}

bool seeks_outliers(const Problem& problem) {
  return problem.options.loss.value_or(Loss::robust) == Loss::robust && problem.takes("outliers");
}

Indices strays_of(const SearchSample& sample) {
  const bool is_of_chance = growth_objectives(sample)[0].function().is_of_chance();
  return seeks_outliers(sample.problem) && !is_of_chance ? stray_rows(sample) : Indices{};
}

// 1 for each of the sample's rows that is among these of the problem.
Arr marks_of(const SearchSample& sample, const Indices& rows) {
  Arr marks = Arr::Zero(sample.length());
  for (int i = 0; i < sample.size(); ++i) marks[i] = std::binary_search(rows.begin(), rows.end(), sample.rows[i]);
  return marks;
}

double share_of_loss(const SearchSample& sample, const Arr& errors, const Indices& rows) {
  const Arr losses = errors.isFinite().select(sample.targets.weights * errors.square(), 0);
  return (losses * marks_of(sample, rows)).sum() / losses.sum();
}

// The errors on all the rows of a search that saw only the `kept` ones.
Arr errors_on(const SearchSample& all, const SearchSample& kept, const Outcome& outcome) {
  const Draft& draft = outcome.discovery.best();
  if (&all == &kept) return scaled_errors(draft.objective, all.targets, outcome.predictions);
  BlockCache cache(all.columns, all.targets);
  Arr predictions = predict_draft(draft, draft.start, cache(draft.terms));
  Indices place(all.problem.size(), -1);
  for (int i = 0; i < kept.size(); ++i) place[kept.rows[i]] = i;
  for (int i = 0; i < all.size(); ++i) {
    if (place[all.rows[i]] >= 0) predictions[i] = outcome.predictions[place[all.rows[i]]];
  }
  return scaled_errors(draft.objective, all.targets, predictions);
}

}  // namespace

Indices rows_without(const Indices& rows, const Indices& others) {
  Indices result;
  std::set_difference(rows.begin(), rows.end(), others.begin(), others.end(), std::back_inserter(result));
  return result;
}

Law first_law(const Problem& given, const Indices& rows, Monitor& monitor) {
  const std::optional<Problem> started = with_starts(given, rows, monitor);
  const Problem& problem = started ? *started : given;
  const SearchSample all(problem, rows, kGrowthRows);
  const Indices strays = strays_of(all);
  if (strays.empty()) return law_of(all, kInfinity, monitor);
  return law_of({problem, rows_without(rows, strays), kGrowthRows}, kInfinity, monitor);
}

Discovery discover(const Problem& given, const Indices& rows, const Law& law, bool is_final, Monitor& monitor) {
  const std::optional<Problem> started = with_starts(given, rows, monitor);
  const Problem& problem = started ? *started : given;
  const SearchSample all(problem, rows, kGrowthRows);
  std::vector<Discovery> found;
  Indices set_aside = strays_of(all);
  while (true) {
    std::optional<SearchSample> rest;
    if (!set_aside.empty()) rest.emplace(problem, rows_without(rows, set_aside), kGrowthRows);
    const SearchSample& kept = rest ? *rest : all;
    const bool knows_law = law.is_settled || (is_final && found.empty());
    const double law_work = is_final ? kInfinity : law.work;
    const Outcome outcome = search_on(kept, knows_law ? law : law_of(kept, law_work, monitor), is_final, monitor);
    Discovery& latest = found.emplace_back(outcome.discovery);
    latest.outliers = set_aside;
    const Draft& draft = latest.best();
    const Arr errors = errors_on(all, kept, outcome);
    latest.ordinary = ordinary_errors(draft.objective, all.targets, errors, problem.table_rows);
    if (!seeks_outliers(problem) || draft.objective.function().is_of_chance()) return latest;

    const Indices columns = columns_in(draft.terms);
    set_aside = gross_rows(all, errors, latest.ordinary, columns);
    if (found.size() == 1 && latest.outliers.empty()) {
      // A gross error bends the first search towards itself, and so looks smaller than it is.
      const Indices suspects = gross_rows(all, errors, 0.5 * latest.ordinary, columns);
      if (share_of_loss(all, errors, suspects) > KNOB(suspect, 0.4)) set_aside = suspects;
    }
    for (const Discovery& earlier : found) {
      if (earlier.outliers == set_aside) return earlier;
    }
    // Errors that hold little of the loss have not bent the form, and need only be left out of the weights.
    const Arr seen = errors * (1 - marks_of(all, latest.outliers));
    const bool readmits = !rows_without(latest.outliers, set_aside).empty();
    if (!readmits && share_of_loss(all, seen, set_aside) < KNOB(bent, 0.1)) {
      latest.outliers = set_aside;
      return latest;
    }
    if (count(found) == kMostOutlierRounds || monitor.out_of_time()) return latest;
  }
}

}  // namespace termwise
