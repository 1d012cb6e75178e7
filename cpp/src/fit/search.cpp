#include "fit/search.hpp"

#include "fit/finishing.hpp"
#include "fit/objectives.hpp"
#include "fit/outliers.hpp"
#include "fit/starts.hpp"
#include "laws/budget.hpp"

namespace termwise {
namespace {

bool seeks_outliers(const SearchSample& sample) {
  const Problem& problem = sample.problem;
  return problem.options.loss.value_or(Loss::robust) == Loss::robust && problem.takes("outliers") &&
         !growth_objectives(sample)[0].function().is_of_chance();
}

// The rows on which none of these columns of numbers has a stand-in, or all the rows if few would be left. No law holds
// on the others.
Indices complete_rows(const Problem& problem, const Indices& rows, const Indices& columns) {
  constexpr double kLeastComplete = 0.7;
  Indices marks, complete;
  for (int j = 0; j < count(problem.leaves); ++j) {
    const Leaf& leaf = problem.leaves[j];
    if (leaf.source.function == Function::is_missing && contains(columns, leaf.feature)) marks.push_back(j);
  }
  if (marks.empty()) return rows;
  for (int row : rows) {
    if ((problem.values(row, marks).array() == 0).all()) complete.push_back(row);
  }
  return count(complete) >= kLeastComplete * count(rows) ? complete : rows;
}

// Whether more terms in the same columns could only fit the data's own faults.
bool is_spent(const Candidate& candidate) {
  return candidate.leaves_only_rounding() || (candidate.is_misfit && candidate.error < kRareShare * kPreciseError);
}

// The predictions for all the rows of a candidate that saw only some of them.
Arr predictions_on(const SearchSample& all, const Candidate& candidate) {
  const SearchSample& kept = candidate.regression->sample;
  Arr predictions = candidate.predictions;
  if (&all != &kept) {
    const Draft draft(*candidate.regression, candidate.model, 0);
    BlockCache cache(all.columns, all.targets);
    predictions = predict_draft(draft, draft.start, cache(draft.terms));
    Indices place(all.problem.size(), -1);
    for (int i = 0; i < kept.size(); ++i) place[kept.rows[i]] = i;
    for (int i = 0; i < all.size(); ++i) {
      if (place[all.rows[i]] >= 0) predictions[i] = candidate.predictions[place[all.rows[i]]];
    }
  }
  return predictions;
}

}  // namespace

Indices rows_without(const Indices& rows, const Indices& others) {
  Indices result;
  std::set_difference(rows.begin(), rows.end(), others.begin(), others.end(), std::back_inserter(result));
  return result;
}

Indices united(const Indices& rows, const Indices& others) {
  Indices result;
  std::set_union(rows.begin(), rows.end(), others.begin(), others.end(), std::back_inserter(result));
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

Search::Search(const Problem& problem, Indices rows, Hints hints, Monitor& monitor)
    : started_(hints.form ? std::nullopt : with_starts(problem, rows, monitor)),
      problem_(started_ ? *started_ : problem),
      rows_(std::move(rows)),
      offered_(count(rows_)),
      hints_(std::move(hints)),
      monitor_(std::in_place, &monitor) {
  all_ = std::make_unique<SearchSample>(problem_, rows_);
  if (hints_.leaves_out_gaps) leave_out_gaps({{*hints_.form}, 0});
  if (seeks_outliers(*all_)) {
    strays_ = stray_rows(*all_);
    outliers_ = united(strays_, wild_targets(*all_));
  }
  select();
  review_outliers();
}

std::unique_ptr<SearchSample> Search::without_gaps() const {
  const Indices complete = complete_rows(problem_, kept().candidates, iota(problem_.width));
  return complete == kept().candidates ? nullptr : std::make_unique<SearchSample>(problem_, complete);
}

// A law that holds wherever its columns are known is judged on those rows alone. Returns whether that left any out.
bool Search::leave_out_gaps(const Laws& laws) {
  if (laws.proposals.empty() || laws.error > kLawError) return false;
  if (selection_ && selection_->best().error < 2 * laws.error + kExactError) return false;
  const Indices complete = complete_rows(problem_, rows_, all_->read_by(laws.proposals[0].terms));
  if (complete == rows_) return false;
  const Indices gaps = rows_without(rows_, complete);
  outliers_ = rows_without(outliers_, gaps);
  strays_ = rows_without(strays_, gaps);
  selection_.reset();
  all_ = std::make_unique<SearchSample>(problem_, rows_ = complete);
  return true;
}

void Search::select() {
  selection_.reset();
  rest_ = outliers_.empty() ? nullptr : std::make_unique<SearchSample>(problem_, rows_without(rows_, outliers_));
  const std::vector<Objective> objectives = law_objectives(kept());
  std::vector<Proposal> proposals = laws_;
  Laws quick;
  if (hints_.form) {
    proposals = {*hints_.form};
  } else if (hints_.law_work >= 0) {
    const auto complete = without_gaps();
    quick = quick_laws(complete ? *complete : kept(), objectives, *monitor_);
    proposals.insert(proposals.end(), quick.proposals.begin(), quick.proposals.end());
  }
  Selection& selection = selection_.emplace(kept(), *monitor_);
  const int linear = count(selection.candidates());
  for (const Proposal& proposal : proposals) selection.add(proposal);
  const Candidate& best = selection.best();
  if (&best - selection.candidates().data() >= linear) law_work_ = std::max(law_work_, 0.0);

  const FitOptions& options = problem_.options;
  const bool is_reused = hints_.form && best.error < kNearLawError;
  const bool is_complete = (best.is_exact() || (is_spent(best) && !has_unread_columns(kept()))) && !options.terms &&
                           problem_.required.empty();
  if (options.grow && !is_reused && !is_complete) {
    std::vector<Proposal> seeds = proposals.empty() ? rough_laws(kept(), objectives, *monitor_).proposals : proposals;
    seeds.resize(std::min(count(seeds), 1));
    selection.grow(seeds);
    for (const Proposal& seed : proposals.empty() ? seeds : std::vector<Proposal>{}) selection.add(seed);
  }
  selection.refine();
  if (leave_out_gaps(quick)) select();
}

void Search::review_outliers() {
  constexpr int kMostSearches = 4;      // each sets aside the gross errors that the one before showed
  constexpr double kBendingLoss = 0.1;  // errors that hold less of the loss have not bent the form
  std::vector<Indices> tried;
  while (true) {
    const Candidate& best = selection_->best();
    const Objective& objective = best.regression->objective;
    const GrossErrors gross(*all_, objective, predictions_on(*all_, best));
    ordinary_ = gross.ordinary;
    if (!seeks_outliers(*all_) || objective.function().is_of_chance()) {
      if (!strays_.empty() || outliers_.empty()) return;
    }
    const Indices searched_without = rows_without(rows_, kept().candidates);
    const Indices columns = all_->read_by(products_of(best.model.terms));
    Indices mistakes = objective.function().is_of_chance() ? Indices{} : gross.mistakes(columns, strays_);
    if (tried.empty() && searched_without.empty()) {
      // A gross error bends the first search towards itself, and so looks smaller than it is.
      const Indices suspects = gross.mistakes(columns, strays_, 0.5);
      if (gross.share_of_loss(suspects, {}) > kDominantLoss) mistakes = suspects;
    }
    tried.push_back(searched_without);
    const bool readmits = !rows_without(searched_without, mistakes).empty();
    const bool has_bent = gross.share_of_loss(mistakes, searched_without) > kBendingLoss;
    const bool may_search = count(tried) < kMostSearches && !contains(tried, mistakes) && !monitor_->out_of_time();
    outliers_ = mistakes;
    if (!(readmits || has_bent) || !may_search) return;
    if (best.error < kLawError) laws_.insert(laws_.begin(), best.proposal());
    select();
  }
}

void Search::search_laws(Monitor& monitor) {
  if (hints_.form || hints_.law_work < 0) return;
  const auto complete = selection_->best().regression->dispersion > 0 ? nullptr : without_gaps();
  const SearchSample& sample = complete ? *complete : kept();
  const Laws laws = termwise::search_laws(sample, law_objectives(sample), selection_->best(), hints_.law_work, monitor);
  if (laws.proposals.empty()) return;
  const double before = selection_->best().length();
  laws_ = laws.proposals;
  if (leave_out_gaps(laws)) {
    select();
  } else {
    for (const Proposal& proposal : laws_) selection_->add(proposal);
    const Candidate& best = selection_->best();
    if (best.length() == before) return;
    const bool may_lack =
        problem_.options.terms ||
        (!best.is_exact() && (has_unread_columns(kept()) || (!is_spent(best) && best.residual_tests().has_pattern)));
    if (may_lack) selection_->extend();
    selection_->refine();
  }
  law_work_ = laws.work;
  review_outliers();
}

void Search::consider(const std::vector<Proposal>& proposals) {
  const double before = selection_->best().length();
  for (const Proposal& proposal : proposals) selection_->add(proposal);
  if (selection_->best().length() == before) return;
  selection_->refine();
  review_outliers();
}

Hints Search::hints_without_law(const Problem& problem, bool are_shuffled) {
  return {{}, are_shuffled ? -1 : laws::kNoisyWork * problem.options.effort};
}

Hints Search::hints_for_folds(bool are_shuffled) const {
  if (!are_shuffled) return law_work_ < 0 ? hints_without_law(problem_, false) : Hints{};
  const Candidate& best = selection_->best();
  constexpr double kUnseenShift = 1e-3;  // of R^2: less than its standard error on almost any table
  // A search lowers the logarithm of the error by chance by about the cost of its form over the rows.
  const double optimism =
      best.error * std::expm1(best.cost / readability_of(*best.regression, best.error) / kept().observations);
  const bool is_settled =
      best.regression->shows_law(best.error) && best.squared_error < kNearLawError && optimism < kUnseenShift;
  if (is_settled && best.model.size() > count(problem_.required) && problem_.options.grow)
    return {best.proposal(), -1, count(rows_) < offered_};
  return {{}, law_work_};
}

Discovery Search::finish(bool is_final) const {
  const Candidate& best = selection_->best();
  Discovery found;
  for (const Model& model : selection_->lengths(is_final && problem_.options.grow)) {
    const bool is_chosen = model.size() == best.model.size();
    found.drafts.push_back(
        finished(*best.regression, model,
                 is_chosen ? best.error * std::exp(best.cost / best.regression->sample_size) : model.rss));
    found.chosen += model.size() < best.model.size();
  }
  found.form = best.proposal();
  found.linear = finished(*selection_->linear().regression, selection_->linear().model, 0);
  found.outliers = outliers_;
  found.ordinary = ordinary_;
  if (!is_final) return found;
  found.description_length = best.length();
  found.belief = weigh_rivals(best, selection_->candidates(), found.best());
  found.is_exact = best.is_exact() && found.belief.is_law && count(rows_) == offered_;
  return found;
}

}  // namespace termwise
