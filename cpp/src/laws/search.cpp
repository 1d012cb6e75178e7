#include "laws/search.hpp"

#include "growth/relevance.hpp"
#include "laws/budget.hpp"
#include "laws/curves.hpp"
#include "laws/restart.hpp"
#include "laws/shortlist.hpp"
#include "laws/subject.hpp"

namespace termwise {
namespace laws {
namespace {

constexpr int kQuickRows = 96;      // the fewest on which a term that explains a quarter stands out from chance
constexpr double kQuickWork = 3e6;  // what a table with no law can spare
constexpr int kQuickSteps = 7, kLongSteps = 40;  // of a pursuit
constexpr double kParsimonies[] = {kLeastParsimony, 0.15, kStrictParsimony,
                                   kLooseParsimony};  // of the pursuits of successive restarts
constexpr int kProposals = 12;

// The best at several prices of length, so that the shortlist has short ones and close ones to choose from.
std::vector<Formula> finalists_of(const Population& population, double effective_rows, int each, bool widely) {
  std::vector<Formula> finalists;
  std::vector<double> row_counts{effective_rows};
  for (double other = 2 * effective_rows; widely && other > 1; other /= 2) row_counts.push_back(2 * other);
  for (double rows : row_counts) {
    for (Fitted& fitted : population.best(rows, rows < effective_rows / 2 ? 1 : each))
      finalists.push_back(std::move(fitted.formula));
  }
  return finalists;
}

// Each restart pursues in another way, since a pursuit that misses a sum would miss it again.
void seed(Restart& restart, int number, bool is_noisy, bool has_time) {
  const int steps = is_noisy ? kMostAddends : kLongSteps;
  const double parsimony = kParsimonies[number % std::size(kParsimonies)];
  restart.seed_products();
  restart.seed_sums({steps, false, false, parsimony, number % 2 == 1});
  restart.seed_sums({steps, false, true, kParsimonies[(number + 1) % std::size(kParsimonies)]});
  if (!is_noisy && number > 0 && has_time) restart.seed_sums({2 * kMostAddends + 2, true, number % 2 == 0, parsimony});
}

// The quick search, which is all that most tables get. Returns the least error that it reached.
double look(const Subject& subject, bool may_level, Shortlist& shortlist, Monitor& monitor) {
  const Indices rows = draw_view_rows(subject.sample(), kQuickRows, 0);
  const bool levels = may_level && spans_decades(subject);
  const View view(subject, rows, levels ? levelling_weights(subject, rows) : subject.regression->weights);
  if (!view.target.allFinite()) return 1;
  const double effective_rows = std::min<double>(view.size(), kSearchRowCredit);
  Restart restart(view, effective_rows, false, monitor);
  restart.seed_products();
  restart.seed_sums({kQuickSteps});
  restart.search(kQuickWork);
  if (subject.units == Units::own && restart.population.least_error() < kCloseError) restart.search(2 * kQuickWork);
  shortlist.add(finalists_of(restart.population, 2 * effective_rows, restart.is_done() ? 1 : 2, false));
  return view.size() == kQuickRows ? restart.population.least_error() : 1;
}

// Restarts in ever longer restarts, with other rows and weights, until the budget is spent.
class LongSearch {
 public:
  LongSearch(const Subject& subject, Shortlist& shortlist, Budget& budget, const Candidate& incumbent, double most_work,
             Monitor& monitor)
      : subject_(subject),
        shortlist_(shortlist),
        budget_(budget),
        incumbent_(incumbent),
        most_work_(most_work),
        monitor_(monitor) {}

  // Returns the work after which the best formula stayed the same.
  double run(bool may_level) {
    for (int number = 0;
         (left() > 0 || (number == 0 && most_work_ > 0 && budget_.allowance(best()) > 0)) && !monitor_.out_of_time();
         ++number) {
      if (!run_restart(number, may_level)) break;
    }
    return work_at_best_;
  }

  // By how much its best formula is shorter than the best model from elsewhere, if it is.
  double lead() const { return (per_row(incumbent_) - per_row(best())) * incumbent_.regression->sample_size; }

 private:
  static double per_row(const Candidate& candidate) { return candidate.length() / candidate.regression->sample_size; }
  const Candidate& best() const {
    const auto entries = shortlist_.best(1);
    return !entries.empty() && per_row(entries[0]->candidate) <= per_row(incumbent_) ? entries[0]->candidate
                                                                                     : incumbent_;
  }
  std::uint64_t best_structure() const {
    const auto entries = shortlist_.best(1);
    return entries.empty() ? 0 : structure_of(entries[0]->fitted.formula);
  }
  double spent() const { return work_ + shortlist_.work(); }
  double left() const { return std::min(budget_.allowance(best(), lead() > 0), most_work_) - spent(); }

  // Returns whether another restart might find more.
  bool run_restart(int number, bool may_level) {
    constexpr int kUpdates = 8;
    constexpr double kFirstWork = 3e8, kGrowth = 1.6, kLongestWork = 8e9;  // restarts help the most early on
    const SearchSample& sample = subject_.sample();
    const bool is_noisy = !best().leaves_only_rounding() && budget_.leaves_noise(best());
    const int dilution = subject_.regression->dispersion > 0 ? 2 : 1;  // an outcome of chance says less than a number
    const Indices rows = draw_view_rows(sample, is_noisy ? dilution * kNoisyRows : kCleanRows, number + 1);
    // Every other restart counts from origins near the data, and the first does if the best model so far does.
    const Form terms = products_of(best().model.terms);
    if (number == 0) starts_shifted_ = sample.read_by(terms) != columns_in(terms);
    const Subject subject = (number % 2 == 1) != starts_shifted_ ? with_origins(subject_) : subject_;
    // Noise calls for the weights that suit it. Without noise any weights will do, and each shows other things.
    const View view(subject, rows,
                    is_noisy                       ? shortlist_.weights()
                    : may_level && number % 3 != 1 ? levelling_weights(subject, rows)
                                                   : subject.regression->weights);
    if (!view.target.allFinite()) return false;
    // Once errors are noise they count for more, but for less than the rows, so that near misses stay in the search.
    const double effective_rows =
        std::min<double>(view.size(), is_noisy ? dilution * dilution * kQuickRows : kSearchRowCredit);
    const bool has_origins = subject.columns != with_origins(subject_).columns || subject.columns != subject_.columns;
    const double length = std::min(
        {kFirstWork * std::pow(kGrowth, number), kLongestWork, has_origins && number == 0 ? left() / 2 : kInfinity});

    Restart restart(view, effective_rows, true, monitor_);
    // Some restarts start afresh, since the best so far may lead nowhere.
    if (is_noisy || number % 2 == 0) restart.adopt(shortlist_.favourites());
    seed(restart, number, is_noisy, left() > length);
    const double start = work_;
    // The shortlist is brought up to date ever more rarely, since it decides how long the search should be.
    for (double until = length / kUpdates;; until *= 2) {
      work_ = start + restart.work();
      const bool has_moves = restart.search(std::min(until, restart.work() + left()));
      const bool is_exact = restart.population.exact_cost() < kInfinity;
      if (is_exact) restart.search(kInfinity);
      work_ = start + restart.work();
      if (view.size() >= kQuickRows) budget_.note(restart.population.least_error());
      const std::uint64_t before = best_structure();
      shortlist_.add(
          finalists_of(restart.population, effective_rows, is_noisy || view.size() < kFewRows ? 3 : 1, !is_exact));
      if (best_structure() != before) work_at_best_ = spent();
      if (is_exact && best().leaves_only_rounding()) return false;
      if (!has_moves || is_exact || until >= length || left() <= 0)
        return has_moves || view.size() < sample.size() || has_origins;
    }
  }

  const Subject& subject_;
  Shortlist& shortlist_;
  Budget& budget_;
  const Candidate& incumbent_;
  double most_work_;
  Monitor& monitor_;
  double work_ = 0, work_at_best_ = 0;
  bool starts_shifted_ = false;
};

// A noisy law that is a root or reciprocal of a sum is stated as that sum under a transform. Its constants are then
// weights, which are fitted on every row and can be fitted again.
Proposal under_transform(const std::vector<Objective>& objectives, const Candidate& candidate) {
  const Proposal law = candidate.proposal();
  if (candidate.leaves_only_rounding() || candidate.error > kLawError || candidate.error < kPreciseError / 2 ||
      law.has_intercept || law.objective.transform != Transform::identity || count(law.terms) != 1 ||
      count(law.terms[0]) != 1)
    return law;
  const Factor& sum = law.terms[0][0];
  if (sum.function != Function::identity || sum.free_power || count(sum.addends) < 2 ||
      count_free_constants({sum}) == 0)
    return law;
  for (const Objective& objective : objectives) {
    if (objective.loss != law.objective.loss || exponent_of(objective.transform) * sum.power != 1) continue;
    const Regression regression(candidate.regression->sample, objective, {}, sum.offset != 0);
    const MaybeModel model = fit_products(regression, terms_of(sum));
    if (model && obeys_masks(regression, *model) && model->rss < kLawError)
      return {objective, products_of(model->terms), {}, sum.offset != 0, law.is_named};
  }
  return law;
}

// What the searches below share.
struct Search {
  Search(const SearchSample& sample, const std::vector<Objective>& all, Units units, const Proposal& given,
         int most_rows, const Indices& preferred = {}, RegressionPtr regression = nullptr)
      : objectives(all) {
    // Outcomes of chance are searched as the working problem of a model that already comes close.
    if (objectives.empty() || (objectives[0].function().is_of_chance() && !regression)) return;
    // Any other transform is a function around the formula, which the search can put there itself.
    std::vector<Objective> alike;
    std::copy_if(objectives.begin(), objectives.end(), std::back_inserter(alike),
                 [&](const Objective& objective) { return objective.transform == objectives[0].transform; });
    may_level = alike.back().function().fits_median();
    if (!regression) regression = std::make_shared<Regression>(sample, alike[0]);
    if (regression->target_spread == 0) return;
    subject = subject_of(std::move(regression), units, given, preferred);
    if (!subject->columns.empty()) shortlist.emplace(*subject, alike, most_rows);
  }

  // Those that leave less than `most_error`, and the named curves.
  Laws best(int most, double most_error) const {
    Laws laws;
    for (const Shortlist::Entry* entry : shortlist->best(most)) {
      const Candidate& candidate = entry->candidate;
      if (candidate.error > most_error && candidate.kind != Candidate::named) continue;
      if (laws.proposals.empty()) laws.error = candidate.error;
      laws.proposals.push_back(under_transform(objectives, candidate));
    }
    return laws;
  }

  const std::vector<Objective>& objectives;
  std::optional<Subject> subject;
  std::optional<Shortlist> shortlist;
  bool may_level = false;
};

Laws look_in(Units units, const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor) {
  Search search(sample, objectives, units, {}, 2 * kNoisyRows);
  if (!search.shortlist) return {};
  look(*search.subject, search.may_level, *search.shortlist, monitor);
  return units == Units::own ? search.best(2, kLawError) : search.best(1, 1);
}

// The model's terms that the search cannot write, which then stand beside every formula. Empty if one of them also
// reads a column that the search does, and matters.
std::optional<Proposal> unread_terms(const Candidate& incumbent) {
  const SearchSample& sample = incumbent.regression->sample;
  const Vec strengths = term_strengths(*incumbent.regression, incumbent.model);
  Proposal given;
  for (int t = 0; t < incumbent.model.size(); ++t) {
    const Term& term = *incumbent.model.terms[t];
    const Indices columns = columns_of(term.product);
    const int read = std::count_if(columns.begin(), columns.end(), [&](int j) { return is_read(sample, j); });
    if (read == 0 || term.origin.required >= 0) {
      given.terms.push_back(term.product);
      given.origins.push_back(term.origin);
    } else if (read < count(columns) && strengths[t] > incumbent.regression->effective_rows) {
      return {};
    }
  }
  return given;
}

}  // namespace
}  // namespace laws

bool has_unread_columns(const SearchSample& sample) {
  const Indices columns = iota(sample.width());
  const auto is_read = [&](int j) { return laws::is_read(sample, j); };
  return count(columns) > kMostLawColumns || !std::all_of(columns.begin(), columns.end(), is_read);
}

Laws quick_laws(const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor) {
  return laws::look_in(laws::Units::own, sample, objectives, monitor);
}

Laws rough_laws(const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor) {
  return laws::look_in(laws::Units::standard, sample, objectives, monitor);
}

Laws search_laws(const SearchSample& sample, const std::vector<Objective>& objectives, const Candidate& incumbent,
                 double most_work, Monitor& monitor) {
  using namespace laws;
  const std::optional<Proposal> given = objectives.empty() ? std::nullopt : unread_terms(incumbent);
  if (!given) return {};
  Budget budget(sample);
  const Indices read = sample.read_by(products_of(incumbent.model.terms));
  const bool is_of_chance = objectives[0].function().is_of_chance();
  const bool is_curve = !is_of_chance && !incumbent.leaves_only_rounding() && given->terms.empty() &&
                        sample.problem.takes("named") &&
                        (sample.width() == 1 || (count(read) == 1 && incumbent.error < kNearLawError));
  if (!is_curve && !(budget.allowance(incumbent) > 0)) return {};

  const auto is_used = [&](int j) { return is_read(sample, j) && contains(read, j); };
  const Indices preferred = leading_columns(*incumbent.regression, incumbent.model, kMostLawColumns / 2, is_used);
  Search search(sample, objectives, Units::own, *given, 2 * kPilotRows, preferred,
                is_of_chance ? incumbent.regression : nullptr);
  if (!search.shortlist) return {};
  const Subject& subject = *search.subject;
  budget.note(look(subject, search.may_level, *search.shortlist, monitor));
  const int column = read.empty() ? 0 : read[0];
  if (is_curve && contains(subject.columns, column)) {
    const View view(subject, draw_view_rows(sample, kCleanRows / 2, 0), search.shortlist->weights());
    search.shortlist->add(named_curves(view, column, monitor), Candidate::named);
    if (sample.shifted(column) != column)
      search.shortlist->add(named_curves(view, sample.shifted(column), monitor), Candidate::named);
  }
  LongSearch longer(subject, *search.shortlist, budget, incumbent, most_work, monitor);
  const double work = longer.run(search.may_level);
  // A formula that leaves much noise needs many rows, and must gain more than a constant that happens to be round in
  // these units would save.
  const bool is_telling = is_of_chance || (sample.size() >= kQuickRows && 2 * longer.lead() > kPlainCost);
  Laws laws = search.best(kProposals, is_telling ? 1 : kLawError);
  laws.work = std::min(2 * work, kNoisyWork * sample.problem.options.effort);
  return laws;
}

}  // namespace termwise
