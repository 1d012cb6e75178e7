#include "laws/episode.hpp"

#include "laws/fitting.hpp"
#include "laws/moves.hpp"
#include "laws/snapping.hpp"

namespace termwise::laws {
namespace {

// The ways in which a formula is searched from, in order.
enum Stage { kAsItIs, kLoosened, kRegrown, kWithFunctions, kAsOneTerm, kStages };

constexpr int kHeatSteps = 4, kFinalSteps = 25;
constexpr int kFinalists = 8, kQuickFinalists = 2;
constexpr double kFitLeaning = 1.5, kCostLeaning = 0.4;  // times the evidence, in the choice of finalists
constexpr double kUsualCost = 45;                        // of a formula that gets the usual number of trials
constexpr double kQuickBreadth = 0.25, kLeastBreadth = 0.6, kMostBreadth = 2.5;
constexpr double kWorkPerTask = 6e7;  // a search that has done so much more takes one more turn at a time
constexpr double kStrictThrift = 0.5;
constexpr int kMostTasks = 16;

bool has_free_power(const Formula& formula) {
  return any_factor(formula.addends, [](const Factor& factor) { return factor.free_power; });
}

bool is_admissible(const View& view, const Candidate& candidate) {
  const Formula& formula = candidate.formula;
  if (!has_rows_to_spare(view, formula) || count(formula.addends) > kLaw.most_addends) return false;
  return std::all_of(formula.addends.begin(), formula.addends.end(), [&](const Addend& addend) {
    // An exact formula that is too long may still lead to one that is not.
    const bool fits =
        candidate.error < kLaw.rounding_error || size_of(addend.product) <= view.problem().options.max_term_size;
    return fits && is_admitted(view, addend.product);
  });
}

// The columns that change sign, or their products in pairs.
Form signed_products(const View& view, bool pairs) {
  Form columns, products;
  for (int column : view.subject.columns) {
    if (view.is_nonnegative(column)) continue;
    for (const Product& earlier : columns) products.push_back(times(earlier, {column_factor(column)}));
    columns.push_back({column_factor(column)});
  }
  return pairs ? products : columns;
}

// Adds the candidate, and its versions with simpler constants.
void add_versions(Workspace& space, Candidate candidate, Candidates& results) {
  if (!(candidate.error < kInfinity)) return;
  if (Formula formula = candidate.formula; balance_brackets(space.view, formula)) {
    tidy(space.view, formula);
    if (Candidate other = fitted(space, std::move(formula), 0); other.error < kInfinity) candidate = std::move(other);
  }
  if (space.view.problem().takes("snap")) {
    if (Formula formula = candidate.formula; candidate.error < kLaw.rounding_error && complete_squares(formula)) {
      results.push_back(snapped(space, fitted(space, std::move(formula), kHeatSteps)));
    }
    candidate = snapped(space, std::move(candidate));
    if (has_free_power(candidate.formula)) results.push_back(snapped(space, candidate, true));
  }
  results.push_back(std::move(candidate));
}

}  // namespace

Episode::Episode(const View& view, double evidence, bool rich, Monitor& monitor)
    : space_{view, evidence}, rich_(rich), monitor_(monitor), vocabulary_(space_, rich), power_law_(space_) {}

void Episode::run(const std::vector<Task>& tasks) {
  std::vector<Candidates> results(tasks.size());
  std::vector<double> work(tasks.size());
  monitor_.parallel_for(count(tasks), [&](int t) {
    Workspace space{space_.view, space_.evidence};
    if (!monitor_.out_of_time()) results[t] = tasks[t](space);
    work[t] = space.work.spent();
  });
  for (int t = 0; t < count(tasks); ++t) {
    space_.work.add(work[t]);
    for (Candidate& candidate : results[t]) {
      if (is_admissible(space_.view, candidate)) {
        // Each constant can take up one row's error, which matters where rows are few.
        const double spare = 1 - double(count_constants(candidate.formula)) / space_.view.size();
        if (space_.view.size() < kLaw.few_rows && candidate.error > kLaw.rounding_error)
          candidate.error = std::pow(candidate.error, spare);
        population.admit(std::move(candidate));
      }
    }
  }
  if (population.exact_cost() < kInfinity) work_when_exact_ = std::min(work_when_exact_, this->work());
}

Candidates Episode::race(Workspace& space, std::vector<Formula> trials, int finalists) const {
  Candidates heats;
  for (Formula& trial : trials) {
    if (count_constants(trial) > kLaw.most_constants) continue;
    Candidate heat = fitted(space, std::move(trial), kHeatSteps);
    if (heat.error < kInfinity) heats.push_back(std::move(heat));
  }
  Candidates results;
  std::vector<std::uint64_t> structures;
  // The finalists are by turns those that fit best, and those that are short for their fit.
  for (int place = 0; place < finalists && !heats.empty();) {
    const double evidence = space.evidence * (place % 2 == 0 ? kFitLeaning : kCostLeaning);
    const auto best = std::min_element(heats.begin(), heats.end(), [&](const Candidate& a, const Candidate& b) {
      return a.score(evidence) < b.score(evidence);
    });
    Candidate heat = std::move(*best);
    heats.erase(best);
    const std::uint64_t structure = structure_of(heat.formula);
    if (contains(structures, structure) || population.knows(structure, heat.error)) continue;
    structures.push_back(structure);
    add_versions(space, fitted(space, std::move(heat.formula), kFinalSteps), results);
    ++place;
  }
  return results;
}

Candidates Episode::expand(Workspace& space, const Population::Turn& turn) const {
  const View& view = space.view;
  const Problem& problem = view.problem();
  Formula formula = turn.candidate.formula;
  Candidates results;
  std::vector<Formula> trials;
  Reach reach{{&vocabulary_.simple}, {&vocabulary_.monomials}};
  // A short formula is quick to tune, and tells least about where to go.
  reach.breadth = rich_ ? std::clamp(kUsualCost / turn.candidate.cost, kLeastBreadth, kMostBreadth) : kQuickBreadth;
  if (turn.stage == kAsItIs) {
    reach.reuses = rich_;
    reach.everywhere.push_back(&vocabulary_.curves);
    if (problem.takes("remove")) trials = removals(formula);
    if (problem.takes("loosen"))
      add_versions(space, fitted(space, loosened(view, formula, false), kFinalSteps), results);
  } else if (turn.stage == kLoosened) {
    if (!problem.takes("loosen")) return {};
    formula = loosened(view, std::move(formula), true);
    if (count_constants(formula) > kLaw.most_constants) return {};
    Fitter(space, formula).tune(kFinalSteps);
    add_versions(space, fitted(space, formula, 0), results);
    reach.reuses = rich_;
    reach.breadth /= 2;
    reach.keeps_columns = true;
    reach.at_addends = {&vocabulary_.monomials, &vocabulary_.curves, &vocabulary_.plain};
  } else if (turn.stage == kRegrown) {
    return rich_ && problem.takes("regrow") ? race(space, regrown(space, vocabulary_, formula), kFinalists)
                                            : Candidates{};
  } else if (turn.stage == kWithFunctions) {
    reach.everywhere.clear();
    reach.at_addends = {&vocabulary_.plain, &vocabulary_.shaped};
  } else {
    if ((count(formula.addends) < 2 && !formula.free_offset) || !problem.takes("bracket")) return {};
    formula = bracketed(view, std::move(formula));
    reach.reuses = reach.outermost = true;
    reach.at_addends = {&vocabulary_.monomials, &vocabulary_.curves, &vocabulary_.plain, &vocabulary_.shaped};
    trials.push_back(loosened(view, formula, true));
  }
  for (Formula& trial : insertions(space, formula, reach)) trials.push_back(std::move(trial));
  for (Candidate& result : race(space, std::move(trials), rich_ ? kFinalists : kQuickFinalists)) {
    results.push_back(std::move(result));
  }
  return results;
}

void Episode::adopt(std::vector<Formula> formulas) {
  run({[&](Workspace& space) { return race(space, formulas, count(formulas)); }});
}

void Episode::seed_products() {
  adopt({sum_of({power_law_.rounded}), sum_of({power_law_.free})});
  if (!rich_ || is_done() || !space_.view.problem().takes("logarithms")) return;
  run({[&](Workspace& space) { return race(space, product_seeds(space, vocabulary_), 2 * kFinalists); },
       [&](Workspace& space) { return race(space, shape_seeds(space, vocabulary_), kFinalists); }});
  if (!is_done()) power_law_.purify(space_, vocabulary_);
}

void Episode::seed_sums(const Depth& depth) {
  const Problem& problem = space_.view.problem();
  if (!problem.takes("pursuit") || (depth.ratios && !problem.takes("ratios"))) return;
  const auto pursue = [&](const Peel& peel, const Product& prefactor, const Depth& how) -> Task {
    return [this, &peel, prefactor, how](Workspace& space) {
      const int finalists = rich_ ? kFinalists / 2 : kQuickFinalists;
      return race(space, sum_seeds(space, vocabulary_, peel, prefactor, how), finalists);
    };
  };
  for (int p = 0; p < (rich_ && problem.takes("peels") ? count(peels()) : 1); ++p) {
    // The plainest sums are always tried, lest one be stated in a roundabout way.
    const bool is_plainest = p == 0 && !depth.ratios && population.exact_cost() > kLaw.plain_cost;
    if (is_done() && !is_plainest) return;
    const Peel& peel = peels()[p];
    if (depth.ratios && peel.power < 0) continue;
    std::vector<Task> tasks{pursue(peel, {}, depth)};
    // Close imitations of a polynomial can leave no room for its own terms, so those also get a run of their own.
    if (is_plainest) tasks.push_back(pursue(peel, {}, {depth.steps, false, false, kStrictThrift}));
    if (rich_ && !power_law_.rounded.empty() && peel.function == Function::identity) {
      tasks.push_back(pursue(peel, power_law_.rounded, depth));
      if (!power_law_.pure.empty() && count(power_law_.pure) < count(power_law_.rounded)) {
        tasks.push_back(pursue(peel, power_law_.pure, depth));
      }
    }
    for (Product& anchor : p == 0 && depth.ratios ? signed_products(space_.view, depth.pairs) : Form{}) {
      tasks.push_back(pursue(peel, {}, {depth.steps, false, true, depth.thrift, false, std::move(anchor)}));
    }
    run(tasks);
  }
}

bool Episode::search(double limit) {
  while (work() < limit && !is_done()) {
    std::vector<Task> tasks;
    while (count(tasks) < std::min<double>(1 + std::floor(work() / kWorkPerTask), kMostTasks)) {
      std::optional<Population::Turn> turn = population.next(kStages, space_.evidence);
      if (!turn) break;
      tasks.push_back([this, mine = std::move(*turn)](Workspace& space) { return expand(space, mine); });
    }
    if (tasks.empty() || monitor_.out_of_time()) return false;
    run(tasks);
  }
  return true;
}

bool Episode::is_done() const {
  const double patience = rich_ * kLaw.shortening_work * (population.exact_cost() - kLaw.plain_cost);
  return work_when_exact_ < kInfinity && work() >= work_when_exact_ + patience;
}

}  // namespace termwise::laws
