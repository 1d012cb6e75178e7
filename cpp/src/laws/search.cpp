#include "laws/search.hpp"

#include "laws/budget.hpp"
#include "laws/episode.hpp"
#include "laws/subject.hpp"

namespace termwise {
namespace laws {
namespace {

constexpr int kQuickJuryRows = 400, kJuryRows = 2048, kNoiseRows = 1000;
constexpr int kQuickSteps = 7, kNoisySteps = 12, kLongSteps = 40, kPairedSteps = 26;  // of a pursuit
constexpr double kThrifts[] = {kLaw.least_thrift, 0.15, 0.4, 0.06};  // of the pursuits of successive episodes
constexpr int kSittings = 8;  // the jury first sits after one part in so many of an episode, and then ever more rarely
constexpr int kRigidTerms = 3;
constexpr double kRoundedError = 1e-20;  // what rounding an exact law's constants may leave
constexpr double kShortCost = 30;        // of a form too short to be exact by approximation

// The best at several evidences, so that the jury has short ones and close ones to choose from.
Candidates finalists_of(const Population& population, double evidence, int each) {
  Candidates finalists = population.best(evidence, each);
  if (finalists.empty() || finalists[0].error < kLaw.rounding_error) return finalists;
  for (double other : {evidence / 4, evidence / 2, 2 * evidence, 4 * evidence}) {
    for (Candidate& candidate : population.best(other, each)) finalists.push_back(std::move(candidate));
  }
  for (Candidate& candidate : population.plainest(2)) finalists.push_back(std::move(candidate));
  return finalists;
}

// Each episode pursues in another way, since a pursuit that misses a sum would miss it again.
void seed(Episode& episode, int number, bool is_noisy, bool has_time) {
  const int steps = is_noisy ? kNoisySteps : kLongSteps;
  const double thrift = kThrifts[number % std::size(kThrifts)];
  episode.seed_products();
  episode.seed_sums({steps, false, false, thrift, number % 2 == 1});
  episode.seed_sums({steps, false, true, kThrifts[(number + 1) % std::size(kThrifts)]});
  if (!is_noisy && number > 0 && has_time) episode.seed_sums({kPairedSteps, true, number % 2 == 0, thrift});
}

bool is_close(const Law& law) { return law.is_complete || law.error < kPolicy.law_error; }

class Search {
 public:
  Search(const Subject& subject, const std::vector<Objective>& objectives, double most_work, Monitor& monitor)
      : subject_(subject),
        sample_(subject.sample()),
        objectives_(objectives),
        effort_(subject.problem().options.effort),
        most_work_(most_work),
        monitor_(monitor),
        budget_(subject),
        may_level_(objectives.back().loss == Loss::relative) {}

  Law run(const std::function<bool()>& is_needless) {
    Jury first(subject_, objectives_, kQuickJuryRows);
    look(first);
    const std::optional<Verdict>& glance = first.verdict();
    Law law = law_of(glance);
    const bool may_be_shorter =
        glance && glance->error < kLaw.rounding_error && glance->candidate.cost > kLaw.plain_cost;
    if (most_work_ <= 0 || (!may_be_shorter && budget_.allowance(glance) <= 0)) return law;
    const bool may_be_needless = !is_close(law) || (law.error > kPolicy.exact_error && has_unread_columns(sample_));
    if (effort_ <= 1 && may_be_needless && is_needless && is_needless()) return {};

    Jury jury(subject_, objectives_, kJuryRows);
    Candidates known;
    for (Formula& formula : first.favourites()) known.push_back({std::move(formula)});
    jury.hear(known);
    for (int number = 0; (left(jury) > 0 || (number == 0 && may_be_shorter)) && !monitor_.out_of_time(); ++number) {
      if (!run_episode(number, jury)) break;
    }
    Law later = law_of(jury.verdict());
    later.work = std::min(subject_.is_short_curve ? spent(jury) : 2 * work_at_verdict_, kLaw.noisy_work * effort_);
    return later;
  }

 private:
  double spent(const Jury& jury) const { return work_ + jury.work(); }
  double left(const Jury& jury) const { return std::min(budget_.allowance(jury.verdict()), most_work_) - spent(jury); }

  // The quick look, which is all that most tables get.
  void look(Jury& jury) {
    const Indices rows = draw_view_rows(sample_, kLaw.quick_rows, 0);
    const bool levels = may_level_ && spans_decades(subject_);
    const View view(subject_, rows, levels ? levelling_weights(subject_, rows) : subject_.regression.weights);
    if (!view.target.allFinite()) return;
    const double evidence = std::min<double>(view.size(), kLaw.search_evidence);
    Episode episode(view, evidence, false, monitor_);
    episode.seed_products();
    episode.seed_sums({kQuickSteps});
    episode.search(kLaw.quick_work);
    if (episode.population.least_error() < kLaw.promising_error) episode.search(2 * kLaw.quick_work);
    if (subject_.units == Units::standard && episode.population.least_error() < 2 * kPolicy.lawlike_error)
      episode.search(4 * kLaw.quick_work);
    if (view.size() == kLaw.quick_rows) budget_.note(episode.population.least_error());
    jury.hear(episode.population.best(2 * evidence, episode.is_done() ? 1 : 2));
  }

  // Noise calls for the weights that suit it. Without noise any weights will do, and each shows other things.
  Arr weights_for(int number, const Indices& rows, bool is_noisy, const Jury& jury) const {
    if (is_noisy) return jury.weights();
    return may_level_ && number % 3 != 1 ? levelling_weights(subject_, rows) : subject_.regression.weights;
  }

  // Returns whether another episode might find more.
  bool run_episode(int number, Jury& jury) {
    const std::optional<Verdict>& verdict = jury.verdict();
    const bool is_noisy = verdict && !verdict->is_exact() && budget_.leaves_noise(*verdict);
    const Indices rows = draw_view_rows(sample_, is_noisy ? kLaw.noisy_rows : kLaw.rows, number + 1);
    const View view(subject_, rows, weights_for(number, rows, is_noisy, jury));
    if (!view.target.allFinite()) return false;
    const double evidence = std::min<double>(view.size(), is_noisy ? kLaw.noisy_evidence : kLaw.search_evidence);
    const double length =
        std::min(kLaw.first_episode_work * std::pow(kLaw.episode_growth, number), kLaw.longest_episode_work);

    Episode episode(view, evidence, true, monitor_);
    // Some episodes start afresh, since the best so far may lead nowhere.
    if (is_noisy || number % 2 == 0) episode.adopt(jury.favourites());
    seed(episode, number, is_noisy, left(jury) > length);
    const double start = work_;
    // The jury sits now and then, since what it finds changes how long the search should be.
    for (double until = length / kSittings;; until *= 2) {
      work_ = start + episode.work();
      const bool has_moves = episode.search(std::min(until, episode.work() + left(jury)));
      const bool is_exact = episode.population.exact_cost() < kInfinity;
      if (is_exact) episode.search(kInfinity);
      work_ = start + episode.work();
      if (view.size() >= kLaw.quick_rows) budget_.note(episode.population.least_error());
      const std::uint64_t before = verdict ? structure_of(verdict->candidate.formula) : 0;
      jury.hear(finalists_of(episode.population, evidence, is_noisy || view.size() < kLaw.few_rows ? 3 : 1));
      if (verdict && structure_of(verdict->candidate.formula) != before) work_at_verdict_ = spent(jury);
      if (!has_moves || is_exact || until >= length || left(jury) <= 0)
        return has_moves || view.size() < sample_.size();
    }
  }

  Law law_of(const std::optional<Verdict>& verdict) const {
    Law law;
    if (!verdict) return law;
    const Formula& formula = verdict->candidate.formula;
    law.objective = verdict->objective;
    law.terms = verdict->terms;
    law.error = verdict->error;
    law.has_intercept = formula.free_offset;
    const bool is_plain = !verdict->remainder.has_pattern || sample_.size() < kLaw.few_rows;
    const double most_error = subject_.is_short_curve ? kLaw.curve_error : kPolicy.law_error;
    law.is_complete = verdict->is_slight || (is_plain && law.error < most_error);
    const bool is_sure = verdict->score < -kLaw.settling_margin * count_constants(formula);
    law.is_settled = verdict->is_exact() || (law.error < kPolicy.law_error && is_sure);
    return law;
  }

  const Subject& subject_;
  const SearchSample& sample_;
  const std::vector<Objective>& objectives_;
  double effort_, most_work_;
  Monitor& monitor_;
  Budget budget_;
  bool may_level_;
  double work_ = 0, work_at_verdict_ = 0;
};

// A noisy law that is a root or reciprocal of a sum is stated as that sum under a transform. Its constants are then
// weights, which are fitted on every row and can be fitted again.
Law under_transform(const SearchSample& sample, const std::vector<Objective>& objectives, Law law) {
  if (!law.is_complete || law.error < kLaw.slight_error || law.has_intercept ||
      law.objective.transform != Transform::identity)
    return law;
  const Form& form = law.terms;
  if (count(form) != 1 || count(form[0]) != 1) return law;
  const Factor& sum = form[0][0];
  if (sum.function != Function::identity || sum.free_power || count(sum.addends) < 2 ||
      count_free_constants({sum}) == 0)
    return law;
  for (const Objective& objective : objectives) {
    if (objective.loss != law.objective.loss || exponent_of(objective.transform) * sum.power != 1) continue;
    WorkMeter work;
    const Regression regression(sample, objective, Aim::law, work);
    const MaybeModel model = fit_products(regression, terms_of(sum));
    if (!model || !obeys_masks(*model, model->size()) || model->rss > kPolicy.law_error) continue;
    law.objective = objective;
    law.error = model->rss;
    law.has_intercept = sum.offset != 0;
    law.terms = products_of(model->terms);
    break;
  }
  return law;
}

Law search_in(Units units, const SearchSample& sample, const std::vector<Objective>& objectives, double most_work,
              const std::function<bool()>& is_needless, Monitor& monitor) {
  if (objectives.empty()) return {};
  // Any other transform is a function around the formula, which the search can put there itself.
  std::vector<Objective> alike;
  std::copy_if(objectives.begin(), objectives.end(), std::back_inserter(alike),
               [&](const Objective& objective) { return objective.transform == objectives[0].transform; });
  WorkMeter work;
  const Regression regression(sample, alike[0], Aim::law, work);
  if (regression.target_spread == 0) return {};
  const Subject subject = subject_of(regression, units);
  if (subject.columns.empty()) return {};
  return under_transform(sample, objectives, Search(subject, alike, most_work, monitor).run(is_needless));
}

Remainder remainder_of(const Regression& regression, const Model& model) {
  const int rows = std::min(regression.sample.size(), kNoiseRows);
  const Indices columns = columns_in(products_of(model.terms));
  const Arr fitted = predictor_of(regression, model).head(rows);
  return Remainder(regression.sample, columns, model.residual.head(rows), fitted);
}

}  // namespace
}  // namespace laws

bool has_unread_columns(const SearchSample& sample) {
  const Indices columns = iota(sample.columns.size());
  const auto is_read = [&](int j) { return laws::is_read(sample, j); };
  return count(columns) > laws::kLaw.most_columns || !std::all_of(columns.begin(), columns.end(), is_read);
}

bool rules_out_law(const Regression& regression, const Model& model) {
  const auto is_unread = [&](const Factor& factor) {
    return factor.column >= 0 && !laws::is_read(regression.sample, factor.column);
  };
  const Vec rises = term_strengths(regression, model) * (model.rss / regression.evidence);
  double unread = 0;  // the most that one such term explains
  for (int t = 0; t < model.size(); ++t) {
    const Term& term = *model.terms[t];
    if (!term.origin.is_given() && any_factor(term.product, is_unread)) unread = std::max(unread, rises[t]);
  }
  if (unread > std::min(kPolicy.law_error, model.rss)) return true;
  if (model.is_exact()) return has_unread_columns(regression.sample) && leaves_only_noise(regression, model);
  if (model.rss < kPolicy.law_error || model.rss > kPolicy.most_noise) return false;
  const laws::Remainder remainder = laws::remainder_of(regression, model);
  return remainder.is_bell_shaped && !remainder.has_pattern;
}

bool leaves_only_noise(const Regression& regression, const Model& model) {
  // Enough terms follow any smooth curve to fifteen digits, but then what they leave is smooth too.
  if (model.is_exact())
    return model.rss < laws::kRoundedError || model.cost < laws::kShortCost ||
           !laws::remainder_of(regression, model).has_pattern;
  if (!regression.shows_law(model.rss)) return false;
  // A law is one formula throughout, and short.
  int knots = 0, constants = 0, powers = 0;
  for (const TermPtr& term : model.terms) {
    for_each_factor(term->product, [&](const Factor& factor) {
      knots += factor.function == Function::hinge;
      powers += std::abs(factor.power) != 1 && !factor.free_power;
    });
    constants += term->constants;
  }
  if (knots > 1 || model.size() > laws::kLaw.most_addends) return false;
  // On a few rows, a long formula leaves little whatever the truth.
  const double spare = regression.evidence - model.size() - constants - powers - 1;
  const double choices =
      regression.columns.size() > 1 ? 2 : 1;  // several columns offer far more formulas than they cost
  if (spare * std::log(model.rss) + choices * model.cost > -laws::kLaw.curve_credit) return false;
  // A few terms with nothing to tune come so close only if they are right, and the pattern is then the data's own.
  const bool is_rigid = constants == 0 && model.size() <= laws::kRigidTerms;
  return (is_rigid && model.rss < laws::kLaw.slight_error) || !laws::remainder_of(regression, model).has_pattern;
}

Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, double most_work,
               const std::function<bool()>& is_needless, Monitor& monitor) {
  const Law law = laws::search_in(laws::Units::own, sample, objectives, most_work, is_needless, monitor);
  // No sketch would match what more effort has bought.
  const bool is_bought = sample.problem.options.effort > 1 && law.error < kPolicy.lawlike_error;
  return laws::is_close(law) || is_bought ? law : Law{};
}

Law sketch_law(const SearchSample& sample, const std::vector<Objective>& objectives, Monitor& monitor) {
  return laws::search_in(laws::Units::standard, sample, objectives, 0, {}, monitor);
}

}  // namespace termwise
