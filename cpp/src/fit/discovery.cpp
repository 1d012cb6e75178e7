#include "fit/discovery.hpp"

#include "fit/contest.hpp"
#include "fit/finishing.hpp"
#include "fit/ladder.hpp"
#include "fit/objectives.hpp"
#include "fit/outliers.hpp"
#include "fit/starts.hpp"
#include "fit/verdict.hpp"

namespace termwise {
namespace {

// The law that one search starts from, given that of all the rows. A search that is `repeated` without the outliers
// looks for a law even if there was none, since they may have been all that hid it.
Law law_of(const SearchSample& sample, const Law& whole, bool is_final, bool repeated, Monitor& monitor) {
  const bool has_law = !whole.terms.empty();
  if (whole.is_settled || (has_law && is_final && !repeated)) return whole;
  const std::vector<Objective> objectives = law_objectives(sample);
  const double work = is_final ? kLawRetryWork * sample.problem.options.effort : whole.work;
  const Law own = has_law || repeated ? search_law(sample, objectives, work, {}, monitor) : Law{};
  return own.terms.empty() ? sketch_law(sample, objectives, monitor) : own;
}

// A search, and the errors that its choice leaves when each row is left out.
struct Outcome {
  Discovery discovery;
  Arr predictions;
};

Outcome search_on(const SearchSample& sample, const Law& law, bool is_final, Monitor& monitor) {
  const Contest contest(sample, law, monitor);
  const Track &winner = contest.winner(), &plainest = contest.plainest();
  const Regression& regression = winner.regression();
  const Grower& grower = winner.grower();
  const bool polishes = sample.problem.options.grow;
  const Model chosen = winner.steadiest(polishes ? polished(grower, winner.chosen()) : winner.chosen());

  Outcome outcome{{}, Verdict(regression, chosen).predictions};
  Discovery& found = outcome.discovery;
  for (const Model& model : ladder_around(grower, chosen, is_final && polishes)) {
    found.drafts.push_back(
        finished(regression, model, contest.is_decided() && !law.has_intercept && model.size() == chosen.size()));
    found.chosen += model.size() < chosen.size();
  }
  found.linear = finished(plainest.regression(), plainest.steadiest(plainest.linear()));
  found.is_exact = chosen.is_exact();
  found.is_law = chosen.size() > 0 && leaves_only_noise(regression, chosen);
  found.rules_out_law = is_final && rules_out_law(regression, chosen);
  return outcome;
}

bool seeks_outliers(const Problem& problem) {
  return problem.options.loss.value_or(Loss::robust) == Loss::robust && problem.takes("outliers");
}

Indices strays_of(const SearchSample& sample) {
  const bool is_of_chance = growth_objectives(sample)[0].function().is_of_chance();
  return seeks_outliers(sample.problem) && !is_of_chance ? stray_rows(sample) : Indices{};
}

// The rows on which none of these columns of numbers has a stand-in, or all the rows if few would be left. No law holds
// on the others.
Indices complete_rows(const Problem& problem, const Indices& rows, const Indices& columns) {
  Indices marks, complete;
  for (int j = 0; j < count(problem.leaves); ++j) {
    const Leaf& leaf = problem.leaves[j];
    if (leaf.source.function == Function::is_missing && contains(columns, leaf.feature)) marks.push_back(j);
  }
  if (marks.empty()) return rows;
  for (int row : rows) {
    if ((problem.values(row, marks).array() == 0).all()) complete.push_back(row);
  }
  return count(complete) >= (1 - kPolicy.rows.spared_gaps) * count(rows) ? complete : rows;
}

// The errors on all the rows of a search that saw only the `kept` ones.
Arr errors_on(const SearchSample& all, const SearchSample& kept, const Outcome& outcome) {
  Draft draft = outcome.discovery.best();
  if (&all == &kept) return scaled_errors(draft.objective, all.targets, outcome.predictions);
  // A ceiling was set by the kept rows, and would keep out for good a large target that the terms explain.
  draft.bounds = kWholeLine;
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

Law first_law(const Problem& given, const Indices& rows, const std::function<bool()>& is_needless, Monitor& monitor) {
  const std::optional<Problem> started = with_starts(given, rows, monitor);
  const Problem& problem = started ? *started : given;
  const SearchSample all(problem, rows, kPolicy.rows.growth);
  const Indices kept = rows_without(complete_rows(problem, rows, iota(all.columns.size())), strays_of(all));
  std::optional<SearchSample> rest;
  if (kept != rows) rest.emplace(problem, kept, kPolicy.rows.growth);
  return search_law(rest ? *rest : all, law_objectives(all), kInfinity, is_needless, monitor);
}

Discovery discover(const Problem& given, const Indices& offered, const Law& law, bool is_final, Monitor& monitor) {
  const Indices rows = complete_rows(given, offered, law.is_complete ? columns_in(law.terms) : Indices{});
  const std::optional<Problem> started = with_starts(given, rows, monitor);
  const Problem& problem = started ? *started : given;
  const SearchSample all(problem, rows, kPolicy.rows.growth);
  std::vector<Discovery> found;
  Indices set_aside = strays_of(all);
  while (true) {
    std::optional<SearchSample> rest;
    if (!set_aside.empty()) rest.emplace(problem, rows_without(rows, set_aside), kPolicy.rows.growth);
    const SearchSample& kept = rest ? *rest : all;
    const Outcome outcome = search_on(kept, law_of(kept, law, is_final, !found.empty(), monitor), is_final, monitor);
    Discovery& latest = found.emplace_back(outcome.discovery);
    latest.outliers = set_aside;
    latest.is_exact = latest.is_exact && rows == offered;
    // It was the outliers that hid this law from the first look.
    latest.rules_out_law |= latest.is_law && found.size() > 1;
    const Draft& draft = latest.best();
    const Arr errors = errors_on(all, kept, outcome);
    latest.ordinary = ordinary_errors(draft.objective, all.targets, errors, problem.table_rows);
    if (!seeks_outliers(problem) || draft.objective.function().is_of_chance()) return latest;

    const Indices columns = columns_in(draft.terms);
    set_aside = gross_rows(all, errors, latest.ordinary, columns);
    if (found.size() == 1 && latest.outliers.empty()) {
      // A gross error bends the first search towards itself, and so looks smaller than it is.
      const Indices suspects = gross_rows(all, errors, kPolicy.outliers.suspect_reach * latest.ordinary, columns);
      if (share_of_loss(all, errors, suspects) > kPolicy.outliers.suspect_loss) set_aside = suspects;
    }
    for (const Discovery& earlier : found) {
      if (earlier.outliers == set_aside) return earlier;
    }
    // Errors that hold little of the loss have not bent the form, and need only be left out of the weights.
    const Arr seen = errors * (1 - marks_of(all, latest.outliers));
    const bool readmits = !rows_without(latest.outliers, set_aside).empty();
    if (!readmits && share_of_loss(all, seen, set_aside) < kPolicy.outliers.bending_loss) {
      latest.outliers = set_aside;
      return latest;
    }
    if (count(found) == kPolicy.outliers.most_searches || monitor.out_of_time()) return latest;
  }
}

}  // namespace termwise
