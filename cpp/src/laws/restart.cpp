#include "laws/restart.hpp"

#include "laws/fitting.hpp"
#include "laws/moves.hpp"
#include "laws/snapping.hpp"

namespace termwise::laws {
namespace {

// The ways in which a formula is searched from, in order.
enum Neighbourhood { kAsItIs, kLoosened, kRegrown, kWithFunctions, kAsOneTerm, kNeighbourhoods };

constexpr int kScreeningSteps = kRoughSteps / 2;
constexpr int kFinalists = 8, kQuickFinalists = 2;
constexpr double kUsualCost = 45;  // of a formula that gets the usual number of trials
constexpr double kQuickBreadth = 0.25, kLeastBreadth = 2 * kQuickBreadth, kMostBreadth = 2;
constexpr double kWorkPerTask = 6e7;  // a search that has done so much more takes one more turn at a time
constexpr int kMostTasks = 16;

bool has_free_power(const Formula& formula) {
  return any_factor(formula.addends, [](const Factor& factor) { return factor.free_power; });
}

bool is_admissible(const View& view, const Fitted& candidate) {
  const Formula& formula = candidate.formula;
  if (!has_rows_to_spare(view, formula) || count(formula.addends) > kMostAddends) return false;
  return std::all_of(formula.addends.begin(), formula.addends.end(), [&](const Addend& addend) {
    // An exact formula that is too long may still lead to one that is not.
    const bool fits =
        candidate.error < view.exact_error || size_of(addend.product) <= view.problem().options.max_term_size;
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
void add_versions(Workspace& space, Fitted candidate, FittedFormulas& results) {
  if (!(candidate.error < kInfinity)) return;
  if (Formula formula = candidate.formula; balance_brackets(space.view, formula)) {
    tidy(space.view, formula);
    if (Fitted other = fitted(space, std::move(formula), 0); other.error < kInfinity) candidate = std::move(other);
  }
  if (space.view.problem().takes("snap")) {
    if (Formula formula = candidate.formula; candidate.error < space.view.exact_error && complete_squares(formula)) {
      results.push_back(snapped(space, fitted(space, std::move(formula), kScreeningSteps)));
    }
    candidate = snapped(space, std::move(candidate));
    if (has_free_power(candidate.formula)) results.push_back(snapped(space, candidate, true));
  }
  results.push_back(std::move(candidate));
}

}  // namespace

Restart::Restart(const View& view, double effective_rows, bool rich, Monitor& monitor)
    : population(view.exact_error),
      space_{view, effective_rows},
      rich_(rich),
      monitor_(monitor),
      vocabulary_(space_, rich),
      power_law_(space_) {}

void Restart::run(const std::vector<Task>& tasks) {
  std::vector<FittedFormulas> results(tasks.size());
  std::vector<double> work(tasks.size());
  monitor_.parallel_for(count(tasks), [&](int t) {
    Workspace space{space_.view, space_.effective_rows};
    if (!monitor_.out_of_time()) results[t] = tasks[t](space);
    work[t] = space.work.spent();
  });
  for (int t = 0; t < count(tasks); ++t) {
    space_.work.add(work[t]);
    for (Fitted& candidate : results[t]) {
      if (is_admissible(space_.view, candidate)) {
        // Each constant can take up one row's error, which matters where rows are few.
        const double spare = 1 - double(count_constants(candidate.formula)) / space_.view.size();
        if (space_.view.size() < kFewRows && candidate.error > space_.view.exact_error)
          candidate.error = std::pow(candidate.error, spare);
        population.admit(std::move(candidate));
      }
    }
  }
  if (population.exact_cost() < kInfinity) work_when_exact_ = std::min(work_when_exact_, this->work());
}

FittedFormulas Restart::successive_halving(Workspace& space, std::vector<Formula> trials, int finalists) const {
  FittedFormulas screened;
  for (Formula& trial : trials) {
    if (count_constants(trial) > kMostConstants) continue;
    Fitted screened_one = fitted(space, std::move(trial), kScreeningSteps);
    if (screened_one.error < kInfinity) screened.push_back(std::move(screened_one));
  }
  FittedFormulas results;
  std::vector<std::uint64_t> structures;
  // The finalists are by turns those that fit best, and those that are short for their fit.
  for (int place = 0; place < finalists && !screened.empty();) {
    const double effective_rows = place % 2 == 0 ? 2 * space.effective_rows : space.effective_rows / 2;
    const auto best = std::min_element(screened.begin(), screened.end(), [&](const Fitted& a, const Fitted& b) {
      return a.score(effective_rows) < b.score(effective_rows);
    });
    Fitted screened_one = std::move(*best);
    screened.erase(best);
    const std::uint64_t structure = structure_of(screened_one.formula);
    if (contains(structures, structure) || population.knows(structure, screened_one.error)) continue;
    structures.push_back(structure);
    add_versions(space, fitted(space, std::move(screened_one.formula), kFinalSteps), results);
    ++place;
  }
  return results;
}

FittedFormulas Restart::expand(Workspace& space, const Population::Turn& turn) const {
  const View& view = space.view;
  const Problem& problem = view.problem();
  Formula formula = turn.candidate.formula;
  FittedFormulas results;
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
    if (count_constants(formula) > kMostConstants) return {};
    Fitter(space, formula).tune(kFinalSteps);
    add_versions(space, fitted(space, formula, 0), results);
    reach.reuses = rich_;
    reach.breadth /= 2;
    reach.keeps_columns = true;
    reach.at_addends = {&vocabulary_.monomials, &vocabulary_.curves, &vocabulary_.plain};
  } else if (turn.stage == kRegrown) {
    return rich_ && problem.takes("regrow")
               ? successive_halving(space, regrown(space, vocabulary_, formula), kFinalists)
               : FittedFormulas{};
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
  for (Fitted& result : successive_halving(space, std::move(trials), rich_ ? kFinalists : kQuickFinalists)) {
    results.push_back(std::move(result));
  }
  return results;
}

void Restart::adopt(std::vector<Formula> formulas) {
  run({[&](Workspace& space) { return successive_halving(space, formulas, count(formulas)); }});
}

void Restart::seed_products() {
  adopt({sum_of({power_law_.rounded}), sum_of({power_law_.free})});
  if (!rich_ || is_done() || !space_.view.problem().takes("logarithms")) return;
  run({[&](Workspace& space) { return successive_halving(space, product_seeds(space, vocabulary_), 2 * kFinalists); },
       [&](Workspace& space) { return successive_halving(space, shape_seeds(space, vocabulary_), kFinalists); }});
  if (!is_done() && space_.view.problem().takes("mixtures"))
    run({[&](Workspace& space) { return successive_halving(space, mixture_seeds(space, vocabulary_), kFinalists); }});
  if (!is_done()) power_law_.purify(space_, vocabulary_);
}

void Restart::seed_sums(const Depth& depth) {
  const Problem& problem = space_.view.problem();
  if (!problem.takes("pursuit") || (depth.ratios && !problem.takes("ratios"))) return;
  const auto pursue = [&](const InverseLink& link, const Product& prefactor, const Depth& how) -> Task {
    return [this, &link, prefactor, how](Workspace& space) {
      const int finalists = rich_ ? kFinalists / 2 : kQuickFinalists;
      return successive_halving(space, sum_seeds(space, vocabulary_, link, prefactor, how), finalists);
    };
  };
  for (int p = 0; p < (rich_ && problem.takes("links") ? count(links()) : 1); ++p) {
    // The plainest sums are always tried, lest one be stated in a roundabout way.
    const bool is_plainest = p == 0 && !depth.ratios && population.exact_cost() > kPlainCost;
    if (is_done() && !is_plainest) return;
    const InverseLink& link = links()[p];
    if (depth.ratios && link.power < 0) continue;
    std::vector<Task> tasks{pursue(link, {}, depth)};
    // Close imitations of a polynomial can leave no room for its own terms, so those also get a run of their own.
    if (is_plainest) tasks.push_back(pursue(link, {}, {depth.steps, false, false, kStrictParsimony}));
    if (rich_ && !power_law_.rounded.empty() && link.function == Function::identity) {
      tasks.push_back(pursue(link, power_law_.rounded, depth));
      if (!power_law_.pure.empty() && count(power_law_.pure) < count(power_law_.rounded)) {
        tasks.push_back(pursue(link, power_law_.pure, depth));
      }
    }
    for (Product& anchor : p == 0 && depth.ratios ? signed_products(space_.view, depth.pairs) : Form{}) {
      tasks.push_back(pursue(link, {}, {depth.steps, false, true, depth.parsimony, false, std::move(anchor)}));
    }
    run(tasks);
  }
}

bool Restart::search(double limit) {
  while (work() < limit && !is_done()) {
    std::vector<Task> tasks;
    while (count(tasks) < std::min<double>(1 + std::floor(work() / kWorkPerTask), kMostTasks)) {
      std::optional<Population::Turn> turn = population.next(kNeighbourhoods, space_.effective_rows);
      if (!turn) break;
      tasks.push_back([this, mine = std::move(*turn)](Workspace& space) { return expand(space, mine); });
    }
    if (tasks.empty() || monitor_.out_of_time()) return false;
    run(tasks);
  }
  return true;
}

bool Restart::is_done() const {
  const double patience = rich_ * kShorteningWork * (population.exact_cost() - kPlainCost);
  return work_when_exact_ < kInfinity && work() >= work_when_exact_ + patience;
}

}  // namespace termwise::laws
