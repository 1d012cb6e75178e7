#include "dynamics/discovery.hpp"

#include <set>

#include "dynamics/lengthening.hpp"
#include "dynamics/prices.hpp"
#include "dynamics/residuals.hpp"
#include "dynamics/weak_form.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kFewestRounds = 4, kMostRounds = 12;
constexpr int kAddedPerRound = 3, kRunnersUp = 3;
constexpr double kHopeless = 4;  // nats by which a proposal is expected to lose, beyond which it is not fitted
// Budgets, in observed values: of all the fits of one round, and times the square of its number of candidate terms.
constexpr double kFittingBudget = 6000, kRegressionBudget = 5e7;
constexpr double kRoundsPerWidth = 8, kMostWidth = 3;  // of the search: how many of the best models are explored
constexpr double kRoughMargin = 0.05;  // in deviance for each observation: what a rough fit may still gain
constexpr double kLargeGain = 30;      // nats; a round that gains so much does not count against the budget
constexpr int kMostWaves = 3, kCloseRivals = 2;
constexpr int kRefitted = 8;  // of the best models, when the windows change
constexpr int kFewestFits = 2, kMostFits = 24;
constexpr int kPlainRateTerms = 3;  // a polynomial so short that fits leaves no room for a shorter description

struct Candidate {
  Model model;
  Solution solution;
  double deviance, price;  // the first allows for serial correlation
};

class Discovery {
 public:
  Discovery(const Record& record, const DynamicsOptions& options, Monitor& monitor)
      : record_(record),
        options_(options),
        monitor_(monitor),
        library_(record, options),
        observations_((record.weights.array() > 0).cast<double>().sum()),
        relevant_(record.states()) {}

  Solution run() {
    restart(record_.time_scale);
    try_model({}, nullptr);
    if (fitted_.empty()) return {};
    try_weak_form();
    improve();
    if (options_.driven || !looks_like_noise()) {
      if (!options_.polynomial) add_waves();
      if (leaves_pattern(record_, best().solution)) consult_shorter_windows();
      // Longer windows tell models apart better. A large record needs that only if it has left close rivals.
      if (observations_ < kFittingBudget || has_close_rivals()) compare_in_longer_windows();
      if (!options_.polynomial && !best().model.empty()) extend();
    }
    Solution solution = best().solution;
    while (solution.span < record_.longest_run() && lengthen_if_better(solution)) continue;
    RefineOptions precise;
    precise.negligible = 1e-2;
    if (observations_ < kFittingBudget) refine(record_, solution, monitor_, precise);
    return solution;
  }

 private:
  using Key = std::vector<std::pair<int, int>>;

  static Key key_of(const Model& model) {
    Key key;
    for (const Entry& entry : model) key.emplace_back(entry.state, entry.index);
    return key;
  }

  // In nats, with residuals that are worth `independence_` of as many independent ones.
  double description_length(const Candidate& candidate) const {
    return 0.5 * independence_ * candidate.deviance + candidate.price;
  }

  // The positions of so many of the fitted models, best first.
  Indices ranking(int size) const {
    std::vector<double> merits;
    for (const Candidate& candidate : fitted_) merits.push_back(-description_length(candidate));
    return top(merits, size);
  }

  const Candidate& best() const { return fitted_[ranking(1)[0]]; }

  // The best model that has any terms. The search goes on from it even while constant states are better.
  const Candidate& leader() const {
    const Indices first = ranking(2);
    return fitted_[fitted_[first[0]].model.empty() ? first.back() : first[0]];
  }

  // Whether the states are best described as constants or as random walks.
  bool looks_like_noise() const {
    return best().model.empty() && serial_correlation(record_, best().solution).of_innovations == 0;
  }

  // Of one window's starting state.
  double start_price(const Solution& solution) const {
    double price = 0;
    for (int state = 0; state < record_.states(); ++state) {
      const double variance = solution.variances[state % (record_.states() / record_.order)];
      price += constant_price(observations_ / count(solution.windows) / variance, 1);
    }
    return price;
  }

  bool has_close_rivals() const {
    const Indices first = ranking(kCloseRivals + 1);
    return count(first) > kCloseRivals &&
           description_length(fitted_[first.back()]) < description_length(best()) + kHopeless;
  }

  void try_weak_form() {
    // Few rows make poor integrals, and cheap fits.
    const int fixed_lengths = observations_ * kMostFits < options_.effort * kFittingBudget ? kPlainRateTerms : 0;
    WeakForm::Proposals proposals = WeakForm(record_, library_).propose(fixed_lengths);
    relevant_ = std::move(proposals.relevant);
    for (Model& model : proposals.models) try_model(std::move(model), nullptr);
  }

  // Offers each rate a periodic force, and then another, while the model leaves a pattern and the last one helped.
  void add_waves() {
    for (int waves = 0; waves < kMostWaves && (options_.driven || leaves_pattern(record_, best().solution)); ++waves) {
      const Model before = leader().model;
      const int known = library_.size();
      const WeakForm weak(record_, library_);
      for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
        Indices terms = library_.linear_terms();
        for (const Entry& entry : before) {
          if (entry.state == state) terms.push_back(entry.index);
        }
        if (std::optional<Product> wave = weak.strongest_wave(state, terms)) library_.add(std::move(*wave));
      }
      try_weak_form();
      explored_.clear();
      improve();
      const Model& after = best().model;
      if (std::none_of(after.begin(), after.end(), [&](const Entry& entry) { return entry.index >= known; })) break;
    }
  }

  // Fits a model that has not been tried: from a like one's solution if that is a fair start, or else from the smoothed
  // curves in short windows.
  void try_model(Model model, const Solution* like) {
    std::stable_sort(model.begin(), model.end(), [](const Entry& a, const Entry& b) {
      return std::pair{a.state, a.index} < std::pair{b.state, b.index};
    });
    if (!tried_.insert(key_of(model)).second) return;
    const Form rates = rates_of(record_, model);
    Solution solution;
    if (like) {
      solution = *like;
      solution.rates = rates;
      refine(record_, solution, monitor_);
    }
    // Twice the variance of the like model is far more than any proposal expects.
    if (!like || !(solution.deviance < like->deviance + observations_ * std::log(2))) {
      Solution fresh =
          solution_from(record_, rates, record_.smoothed, model.empty() ? span_ : kShortestSpan * record_.time_scale);
      RefineOptions rough;
      rough.steps = 4;
      rough.negligible = 0.01 * observations_;
      refine(record_, fresh, monitor_, rough);
      if (!fresh.exists() && !solution.exists()) return;
      // Longer windows can only fit worse, and a large record makes them dear to try.
      if (observations_ > kFittingBudget && !model.empty() && !fitted_.empty() &&
          fresh.deviance > best().solution.deviance + kRoughMargin * observations_)
        return;
      lengthen(record_, fresh, span_ / kSpanFactor, monitor_, rough);
      if (!model.empty() && fresh.windows == windows_of(record_, span_)) refine(record_, fresh, monitor_);
      lengthen(record_, fresh, span_, monitor_);
      if (fresh.deviance < solution.deviance) solution = std::move(fresh);
    }
    if (!solution.exists()) return;
    read_constants(model, solution.rates);
    const Vec constants = constants_of(solution.rates).values();
    if (solution.information.size() != constants.size()) return;  // its derivatives are undefined
    double price = form_price(library_, model) + (count(solution.windows) - usual_windows_) * start_price(solution);
    for (int i = 0; i < constants.size(); ++i) {
      price += constant_price(constants[i] * constants[i] * solution.information[i], observations_);
    }
    // Correlated innovations are weaker evidence, until some model shows that they can be explained.
    const SerialCorrelation serial = serial_correlation(record_, solution);
    independence_ = std::max(independence_, effective_share(serial.of_innovations));
    fitted_.push_back({std::move(model), std::move(solution), serial.deviance, price});
  }

  // The model's own entries, and as many others as the budget allows: first those that a search has found relevant.
  Model candidates_around(const Model& model) const {
    const int rates = record_.states() - first_unknown_rate(record_);
    const int most = static_cast<int>(std::sqrt(kRegressionBudget * options_.effort / observations_)) / rates;
    Model candidates;
    for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
      std::set<int> taken;
      for (const Entry& entry : model) {
        if (entry.state == state && taken.insert(entry.index).second) candidates.push_back(entry);
      }
      const int limit = std::max(most, count(taken) + 2 * kAddedPerRound);
      for (const Indices& indices : {relevant_[state], iota(library_.size())}) {
        for (int j : indices) {
          if (count(taken) < limit && taken.insert(j).second) candidates.push_back({state, j, 0, library_[j]});
        }
      }
    }
    return candidates;
  }

  // Fits the most promising of the models that the linearised fit of this one proposes.
  void explore(const Candidate around) {
    const Model candidates = candidates_around(around.model);
    std::vector<PlacedTerm> terms;
    for (const Entry& entry : candidates) terms.push_back({entry.state, &entry.term});
    const std::vector<double> costs = selection_costs(library_, candidates, observations_);
    const Mat gram = linearised_gram(record_, around.solution, terms, monitor_);
    const Regression regression(gram, candidates);
    const int most = std::min(count(around.model) + kAddedPerRound, static_cast<int>(observations_ / 3));
    auto proposals = regression.best_subsets(iota(count(candidates)), {}, costs, most, kRunnersUp);
    for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
      Indices own, others;
      for (int j = 0; j < count(candidates); ++j) {
        if (candidates[j].state == state) own.push_back(j);
        if (candidates[j].state != state && candidates[j].weight != 0) others.push_back(j);
      }
      if (count(own) == count(candidates)) break;
      for (auto& proposal : regression.best_subsets(own, others, costs, most, kRunnersUp))
        proposals.push_back(std::move(proposal));
    }

    // The regression counts residuals in units of the present noise, with a floor under that.
    const double floor = std::max(0.0, observations_ - gram(count(terms), count(terms)));
    const int fits =
        static_cast<int>(options_.effort * std::clamp<double>(kFittingBudget / observations_, kFewestFits, kMostFits));
    // A pattern in the residuals may vanish with the right terms, or may be there to stay.
    const double share = effective_share(serial_correlation(record_, around.solution).of_residuals);
    for (double independence : share < 1 ? std::vector{1.0, share} : std::vector{1.0}) {
      std::vector<double> gains;
      for (const auto& proposal : proposals) {
        const double variance = (proposal.squares + floor) / observations_ + std::numeric_limits<double>::min();
        gains.push_back(around.price - expected_price(library_, proposal, variance, observations_) -
                        0.5 * independence * observations_ * std::log(variance));
      }
      const std::size_t enough = tried_.size() + std::max(fits, 1);
      for (int i : top(gains, count(gains))) {
        const double lead = description_length(around) - description_length(best());
        if (tried_.size() >= enough || gains[i] < lead - kHopeless) break;
        try_model(proposals[i].model, &around.solution);
      }
    }
  }

  // Explores around the best models until each has been. A small record affords more of them.
  void improve() {
    const double affordable = options_.effort * kFittingBudget / observations_;
    const int width = static_cast<int>(std::clamp(affordable / kRoundsPerWidth, 1.0, kMostWidth));
    const double rounds =
        std::clamp(kMostRounds * affordable, kFewestRounds, kMostRounds * options_.effort + kFewestRounds);
    for (int round = 0, spent = 0; spent < rounds && round < rounds + kMostRounds; ++round) {
      const double before = description_length(best());
      const Indices leaders = ranking(width + best().model.empty());
      const auto next = std::find_if(leaders.begin(), leaders.end(),
                                     [&](int i) { return explored_.insert(key_of(fitted_[i].model)).second; });
      if (next == leaders.end()) return;
      explore(fitted_[*next]);
      spent += description_length(best()) > before - kLargeGain;
    }
  }

  // Asks `fit` for further terms, for each rate whose description could still shorten.
  void extend() {
    for (bool with_time : {false, true}) {
      const bool is_misfit = leaves_pattern(record_, best().solution);
      if (with_time && !is_misfit && !options_.driven) break;
      const int known = library_.size();
      for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
        const Candidate before = best();
        Model others;
        int size = 0;
        bool is_quadratic = true;
        for (const Entry& entry : before.model) {
          if (entry.state != state) {
            others.push_back(entry);
            continue;
          }
          const std::optional<int> degree = library_.degree(entry.index);
          size += degree ? 1 : kPlainRateTerms;
          is_quadratic = is_quadratic && degree && *degree <= 2;
        }
        // A series that stands in for another function would need higher powers to fit a large record.
        if (!is_misfit && (size <= kPlainRateTerms || (is_quadratic && observations_ > kFittingBudget))) continue;
        std::vector<Model> found = library_.extend(state, with_time, monitor_);
        for (const Model& model : found) {
          for (const Entry& entry : model) {
            if (entry.index >= known) relevant_[state].insert(relevant_[state].begin(), entry.index);
          }
        }
        if (found.empty()) continue;
        others.insert(others.end(), found.back().begin(), found.back().end());
        try_model(std::move(others), &before.solution);
      }
      if (library_.size() > known) explored_.clear();
      improve();
    }
  }

  // Lengthens the windows if the starts that this saves outweigh what the fit loses.
  bool lengthen_if_better(Solution& solution) const {
    const double share = effective_share(serial_correlation(record_, solution).of_residuals);
    const auto length_of = [&](const Solution& fit) {
      return 0.5 * share * fit.deviance + count(fit.windows) * start_price(fit);
    };
    Solution longer = solution;
    RefineOptions brief;
    brief.steps = observations_ < kFittingBudget ? 12 : 4;
    lengthen(record_, longer, kSpanFactor * solution.span, monitor_, brief);
    if (!(length_of(longer) <= length_of(solution))) return false;
    solution = std::move(longer);
    return true;
  }

  // Far from the truth, a fit in long windows is a poor guide. This searches in short ones, and tries their best
  // models.
  void consult_shorter_windows() {
    Discovery shorter(*this);
    shorter.restart(kShortestSpan * record_.time_scale);
    shorter.try_model(leader().model, nullptr);
    if (shorter.fitted_.empty()) return;
    shorter.improve();
    for (int i : shorter.ranking(kFewestFits)) try_model(shorter.fitted_[i].model, nullptr);
    improve();
  }

  void restart(double span) {
    span_ = span;
    usual_windows_ = count(windows_of(record_, span));
    fitted_.clear(), tried_.clear(), explored_.clear();
  }

  void compare_in_longer_windows() {
    Solution longer = leader().solution;
    if (!lengthen_if_better(longer) || longer.windows == leader().solution.windows) return;
    const std::vector<Candidate> leaders =
        pick(fitted_, ranking(observations_ < kFittingBudget ? kRefitted : kFewestFits));
    restart(longer.span);
    try_model({}, nullptr);
    for (const Candidate& earlier : leaders) try_model(earlier.model, &longer);
    improve();
  }

  const Record& record_;
  const DynamicsOptions& options_;
  Monitor& monitor_;
  Library library_;
  double span_ = 0;        // of the windows in which models are compared
  int usual_windows_ = 0;  // at that span; a model pays for any more
  const double observations_;
  std::vector<Indices> relevant_;  // for each state, terms that some search has chosen
  std::set<Key> tried_, explored_;
  std::vector<Candidate> fitted_;
  double independence_ = 0;
};

}  // namespace

Solution discover(const Record& record, const DynamicsOptions& options, Monitor& monitor) {
  return Discovery(record, options, monitor).run();
}

}  // namespace termwise::dynamics
