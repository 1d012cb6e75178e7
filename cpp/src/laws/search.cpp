#include "laws/search.hpp"

#include "laws/debug.hpp"
#include "laws/episode.hpp"
#include "laws/jury.hpp"
#include "laws/subject.hpp"

namespace termwise {
namespace laws {
namespace {

constexpr int kQuickJuryRows = 400, kJuryRows = 2048, kNoiseRows = 1000;
constexpr int kQuickSteps = 7, kNoisySteps = 12;  // of a pursuit
constexpr double kThrifts[] = {kLaw.least_thrift, 0.15, 0.4, 0.06};  // of the pursuits of successive episodes
constexpr double kRowsPerConstant = 12;  // with so many, a score is not flattered by having seen its rows
constexpr double kFullRows = 200;        // on fewer rows less can be found, and every fold must search
constexpr int kRigidTerms = 3;
constexpr double kOutdone = 0.05;
constexpr double kLeastShare = 0.08;

bool is_complete(const Verdict& verdict) {
  return verdict.is_slight || (verdict.error < kPolicy.law_error && !verdict.remainder.has_pattern);
}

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

class Search {
 public:
  Search(const Subject& subject, const std::vector<Objective>& objectives, double effort, Monitor& monitor)
      : subject_(subject),
        sample_(subject.sample()),
        objectives_(objectives),
        effort_(effort),
        monitor_(monitor),
        is_computed_(subject.is_computed),
        may_level_(objectives.back().loss == Loss::relative) {}

  Law run(double most_work) {
    Jury first(subject_, objectives_, kQuickJuryRows);
    look(first);
    Law law = law_of(first.verdict());
    law.work = 0;
    if (std::min(allowance(first.verdict()), most_work) <= 0) return law;

    Jury jury(subject_, objectives_, kJuryRows);
    Candidates known;
    for (Formula& formula : first.favourites()) known.push_back({std::move(formula)});
    jury.hear(known);
    for (int number = 0; spent(jury) < std::min(allowance(jury.verdict()), most_work); ++number) {
      if (monitor_.out_of_time() || !run_episode(number, jury, most_work)) break;
    }
    // A long search that found no law is forgotten, so that the folds need not repeat it.
    if (!jury.verdict() || jury.verdict()->error > kPolicy.lawlike_error) return law;
    law = law_of(jury.verdict());
    law.work = std::min(2 * work_at_verdict_, kLaw.noisy_work * effort_);
    return law;
  }

 private:
  double spent(const Jury& jury) const { return work_ + jury.work(); }

  // A formula that the jury could not take may show that the data are cleaner than its choice suggests.
  bool leaves_noise(const Verdict& verdict) const {
    const bool is_outdone = sample_.size() >= kFullRows && least_error_ < kOutdone * verdict.error;
    return !verdict.remainder.has_pattern && (!is_computed_ || (verdict.remainder.is_bell_shaped && !is_outdone));
  }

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
    if (episode.population.least_error() < KNOB(promise, 0.15)) episode.search(KNOB(more, 2) * kLaw.quick_work);
    jury.hear(episode.population.best(2 * evidence, episode.is_done() ? 1 : 2));
  }

  // How much work the data deserve in all, given the best that is known.
  double allowance(const std::optional<Verdict>& verdict) const {
    const double scale = effort_ * std::clamp(sample_.size() / kFullRows, kLeastShare, 1.0);
    if (!verdict && least_error_ < kPolicy.law_error && is_computed_) return scale * kLaw.long_work;
    if (!verdict) return is_computed_ || effort_ > 1 ? scale * KNOB(blind, 0.15) * kLaw.long_work : 0;
    if (verdict->error < kLaw.rounding_error)
      return verdict->candidate.cost > kLaw.plain_cost && work_ == 0 ? kInfinity : 0;
    const Remainder& remainder = verdict->remainder;
    const double noise = verdict->error * (1 - std::max(remainder.smoothness, 0.0));
    if (leaves_noise(*verdict) || (!is_computed_ && noise > 1e-3)) {
      if (noise > kPolicy.lawlike_error && effort_ <= 1) return is_computed_ * scale * KNOB(white, 0.06) * kLaw.long_work;
      // The longer a formula is, the likelier it is to stand in for a shorter one.
      return scale * kLaw.noisy_work * std::clamp(std::pow(verdict->candidate.cost / 35, 2), 0.3, 4.0);
    }
    return scale * kLaw.long_work * (verdict->is_slight ? std::clamp(std::pow(verdict->candidate.cost / 60, 2), 0.06, 0.7) : 1);
  }

  // Returns whether another episode might find more.
  bool run_episode(int number, Jury& jury, double most_work) {
    const std::optional<Verdict>& verdict = jury.verdict();
    const bool is_noisy = verdict && !verdict->is_exact() && leaves_noise(*verdict);
    const Indices rows = draw_view_rows(sample_, is_noisy ? KNOB(nrows, 256) : KNOB(rows, 128), number + 1);
    const bool levels = may_level_ && !is_noisy && number % 3 != 1;
    const View view(subject_, rows,
                    levels     ? levelling_weights(subject_, rows)
                    : is_noisy ? jury.weights()
                               : subject_.regression.weights);
    if (!view.target.allFinite()) return false;
    const double evidence = std::min<double>(view.size(), is_noisy ? KNOB(nev, 100) : KNOB(ev, 24));
    const double start = work_, length = KNOB(length, 3e8) * std::pow(KNOB(grow, 1.6), std::min(number, 7));
    const auto left = [&] { return std::min(allowance(verdict), most_work) - start - jury.work(); };
    if (KNOB(log, 0) > 0)
      std::fprintf(stderr, "episode %d at %.0f ms noisy %d levels %d\n", number, work_ / 1e6, is_noisy, levels);

    Episode episode(view, evidence, true, monitor_);
    // Some episodes start afresh, since the best so far may lead nowhere.
    if (is_noisy || number % 2 == 0) episode.adopt(jury.favourites());
    episode.seed_products();
    const int steps = is_noisy ? kNoisySteps : KNOB(steps, 40);
    const double thrift = kThrifts[number % std::size(kThrifts)];
    episode.seed_sums({steps, false, false, thrift});
    episode.seed_sums({steps, false, true, kThrifts[(number + 1) % std::size(kThrifts)]});
    if (!is_noisy && number > 0 && left() > length) episode.seed_sums({steps * 2 / 3, true, number % 2 == 0, thrift});
    bool has_moves = true;
    // The jury sits now and then, since what it finds changes how long the search should be.
    for (double until = length / 8;; until *= 2) {
      has_moves = episode.search(std::min({until, length, left()}));
      if (episode.population.exact_cost() < kInfinity) episode.search(kInfinity);
      work_ = start + episode.work();
      least_error_ = std::min(least_error_, episode.population.least_error());
      const std::uint64_t before = verdict ? structure_of(verdict->candidate.formula) : 0;
      jury.hear(finalists_of(episode.population, evidence, is_noisy ? 2 : 1));
      if (verdict && structure_of(verdict->candidate.formula) != before) work_at_verdict_ = spent(jury);
      if (KNOB(log, 0) > 0 && verdict)
        show(verdict->remainder.has_pattern ? "verdict (pattern)" : "verdict", verdict->candidate);
      if (!has_moves || episode.population.exact_cost() < kInfinity || episode.work() >= std::min(length, left()))
        break;
    }
    return has_moves || view.size() < sample_.size();
  }

  Law law_of(const std::optional<Verdict>& verdict) const {
    Law law;
    if (!verdict) return law;
    law.objective = verdict->objective;
    law.forms = {verdict->terms};
    law.error = verdict->error;
    law.is_complete = is_complete(*verdict);
    const bool is_ample = sample_.observations >= kRowsPerConstant * count_constants(verdict->candidate.formula) &&
                          sample_.observations >= 4 * kRowsPerConstant;
    law.is_settled = verdict->is_exact() || (is_ample && verdict->error < kPolicy.law_error);
    return law;
  }

  const Subject& subject_;
  const SearchSample& sample_;
  const std::vector<Objective>& objectives_;
  double effort_;
  Monitor& monitor_;
  bool is_computed_, may_level_;
  double work_ = 0, work_at_verdict_ = 0;
  double least_error_ = 1;  // on any episode's rows
};

}  // namespace
}  // namespace laws

static bool leaves_pattern(const Regression& regression, const Model& model) {
  const int rows = std::min(regression.sample.size(), laws::kNoiseRows);
  const Indices columns = columns_in(products_of(model.terms));
  const Arr fitted = predictor_of(regression, model).head(rows);
  return laws::Remainder(regression.sample, columns, model.residual.head(rows), fitted).has_pattern;
}

bool leaves_only_noise(const Regression& regression, const Model& model) {
  if (!regression.shows_law(model.rss)) return false;
  // A law is one formula throughout, and short.
  int knots = 0, constants = 0;
  for (const TermPtr& term : model.terms) {
    for_each_factor(term->product, [&](const Factor& factor) { knots += factor.function == Function::hinge; });
    constants += term->constants;
  }
  if (knots > 1 || model.size() > laws::kLaw.most_addends) return false;
  // A few terms with nothing to tune come so close only if they are right, and the pattern is then the data's own.
  const bool is_rigid = constants == 0 && model.size() <= laws::kRigidTerms;
  return (is_rigid && model.rss < laws::kLaw.slight_error) || !leaves_pattern(regression, model);
}

bool leaves_faint_pattern(const Regression& regression, const Model& model) {
  return !model.is_exact() && model.rss < laws::kLaw.slight_error && leaves_pattern(regression, model);
}

Law search_law(const SearchSample& sample, const std::vector<Objective>& objectives, double effort, double most_work,
               Monitor& monitor) {
  // Any other transform is a function around the formula, which the search can put there itself.
  std::vector<Objective> alike;
  std::copy_if(objectives.begin(), objectives.end(), std::back_inserter(alike),
               [&](const Objective& objective) { return objective.transform == objectives[0].transform; });
  WorkMeter work;
  const Regression regression(sample, alike[0], Aim::law, work);
  if (regression.target_spread == 0) return {};
  const laws::Subject subject = laws::subject_of(regression);
  if (subject.columns.empty()) return {};
  return laws::Search(subject, alike, effort, monitor).run(most_work);
}

}  // namespace termwise
