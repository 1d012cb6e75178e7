#include "dynamics/discovery.hpp"

#include <set>

#include "dynamics/proposals.hpp"
#include "dynamics/weak_form.hpp"

namespace termwise::dynamics {
namespace {

constexpr int kMostRateTerms = 14;  // that the weak form tries; later rounds may add more
// The weak form's errors are not independent, so it proposes models at several multiples of their prices.
constexpr double kPriceMultiples[] = {1, 3, 9};
constexpr double kSharedTermDiscount = 0.5;  // a flow that leaves one state often enters another
constexpr double kFewestRounds = 4, kMostRounds = 12;
constexpr int kAddedPerRound = 3, kRunnersUp = 3;
constexpr double kHopeless = 4;  // nats by which a proposal is expected to lose, beyond which it is not fitted
// Budgets, in observed values: of all the fits of one round, and times the square of its number of candidate terms.
constexpr double kFittingBudget = 6000, kRegressionBudget = 1e8;
constexpr int kRefitted = 8;  // of the best models, when the windows change
constexpr int kFewestFits = 2, kMostFits = 24;
constexpr int kPlainRateTerms = 3;  // a polynomial so short that fits leaves no room for a shorter description

struct Candidate {
  Model model;
  Solution solution;
  double price = 0;
};

class Discovery {
 public:
  Discovery(const Record& record, const DynamicsOptions& options, Monitor& monitor)
      : record_(record),
        options_(options),
        monitor_(monitor),
        library_(record, options),
        span_(record.time_scale),
        observations_((record.weights.array() > 0).cast<double>().sum()),
        relevant_(record.states()) {}

  Solution run() {
    try_model({}, nullptr);
    for (Model& model : weak_models()) try_model(std::move(model), nullptr);
    if (fitted_.empty()) return {};
    improve();
    // Longer windows tell models apart better, which a small record needs and can afford.
    if (observations_ < kFittingBudget) compare_in_longer_windows();
    if (!options_.polynomial) extend();
    Solution solution = best().solution;
    while (solution.span < record_.longest_run() && lengthen_if_better(solution)) continue;
    RefineOptions precise;
    precise.negligible = 1e-2;
    if (!solution.converged || observations_ < kFittingBudget) refine(record_, solution, monitor_, precise);
    return solution;
  }

 private:
  using Key = std::vector<std::pair<int, int>>;

  static Key key_of(const Model& model) {
    Key key;
    for (const Entry& entry : model) key.emplace_back(entry.state, entry.index);
    return key;
  }

  // A constant is stated as finely as the data fix it, and at no less than the Bayesian information criterion's price.
  static double constant_price(double signal, double observations) {
    return 0.5 * std::log(std::max({signal, observations, 1.0}));
  }

  double form_price(const Model& model) const {
    std::set<int> seen;
    double price = 0;
    for (const Entry& entry : model) {
      price += library_.price(entry.index) * (seen.insert(entry.index).second ? 1 : kSharedTermDiscount);
    }
    return price;
  }

  // In nats, with residuals that are worth `independence_` of as many independent ones.
  double description_length(const Candidate& candidate) const {
    return 0.5 * independence_ * candidate.solution.deviance + candidate.price;
  }

  const Candidate& best() const {
    return *std::min_element(fitted_.begin(), fitted_.end(), [&](const Candidate& a, const Candidate& b) {
      return description_length(a) < description_length(b);
    });
  }

  double term_price(const Entry& entry, double observations) const {
    return library_.price(entry.index) + (1 + count_free_constants(entry.term)) * constant_price(0, observations);
  }

  // What a proposal's constants and form are expected to cost, if residuals have this variance.
  double expected_price(const Regression::Proposal& proposal, double variance, double observations) const {
    double price = form_price(proposal.model);
    for (int i = 0; i < count(proposal.model); ++i) {
      const int constants = 1 + count_free_constants(proposal.model[i].term);
      price += constants * constant_price(proposal.signals[i] / variance, observations);
    }
    return price;
  }

  std::vector<Model> weak_models() {
    const WeakForm weak(record_, library_);
    const double observations = std::max(weak.observations(), 2.0);
    std::vector<Model> models(2 * std::size(kPriceMultiples));
    for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
      Model candidates;
      std::vector<double> costs;
      Indices polynomial;
      for (int j = 0; j < library_.size(); ++j) {
        candidates.push_back({state, j, 0, library_[j]});
        costs.push_back(2 * term_price(candidates.back(), observations) / observations);
        if (library_.is_polynomial(j)) polynomial.push_back(j);
      }
      const Regression regression(weak.gram(state), std::move(candidates));
      const int most = std::clamp(static_cast<int>(observations / 3), kPlainRateTerms, kMostRateTerms);
      auto model = models.begin();
      for (const Indices& pool : {polynomial, options_.polynomial ? Indices{} : iota(library_.size())}) {
        const auto proposals = regression.best_subsets(pool, {}, costs, most, 0);
        for (const auto& proposal : proposals) {
          for (const Entry& entry : proposal.model) note_relevant(state, entry.index);
        }
        for (double multiple : kPriceMultiples) {
          std::vector<double> merits;
          for (const auto& proposal : proposals) {
            const double variance = proposal.squares / observations + std::numeric_limits<double>::min();
            const double price = expected_price(proposal, variance, observations);
            merits.push_back(-0.5 * observations * std::log(variance) - multiple * price);
          }
          for (int i : top(merits, 1))
            model->insert(model->end(), proposals[i].model.begin(), proposals[i].model.end());
          ++model;
        }
      }
    }
    return models;
  }

  void note_relevant(int state, int index) {
    if (!contains(relevant_[state], index)) relevant_[state].push_back(index);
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
      Solution fresh = solution_from(record_, rates, record_.smoothed, kShortestSpan * record_.time_scale);
      RefineOptions rough;
      rough.steps = 4;
      rough.negligible = 0.01 * observations_;
      refine(record_, fresh, monitor_, rough);
      lengthen(record_, fresh, span_ / kSpanFactor, monitor_, rough);
      fresh.span = span_;
      fresh.windows = windows_of(record_, span_);
      refine(record_, fresh, monitor_);
      if (fresh.deviance < solution.deviance) solution = std::move(fresh);
    }
    if (!solution.exists()) return;
    read_constants(model, solution.rates);
    const Vec constants = constants_of(solution.rates).values();
    if (solution.information.size() != constants.size()) return;  // its derivatives are undefined
    double price = form_price(model);
    for (int i = 0; i < constants.size(); ++i) {
      price += constant_price(constants[i] * constants[i] * solution.information[i], observations_);
    }
    // Correlated residuals are weaker evidence, until some model shows that they can be explained.
    const double correlation = leaves_pattern(record_, solution) ? residual_correlation(record_, solution) : 0;
    independence_ = std::max(independence_, (1 - correlation) / (1 + correlation));
    fitted_.push_back({std::move(model), std::move(solution), price});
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
    std::vector<double> costs;
    for (const Entry& entry : candidates) {
      terms.push_back({entry.state, &entry.term});
      costs.push_back(2 * term_price(entry, observations_) / observations_);
    }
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
    for (double independence : independence_ < 1 ? std::vector{1.0, independence_} : std::vector{1.0}) {
      std::vector<double> gains;
      for (const auto& proposal : proposals) {
        const double variance = (proposal.squares + floor) / observations_ + std::numeric_limits<double>::min();
        gains.push_back(around.price - expected_price(proposal, variance, observations_) -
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

  void improve() {
    const double rounds =
        options_.effort * std::clamp(kMostRounds * kFittingBudget / observations_, kFewestRounds, kMostRounds);
    for (int round = 0; round < rounds && explored_.insert(key_of(best().model)).second; ++round) explore(best());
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
        for (const Entry& entry : before.model) {
          if (entry.state != state) others.push_back(entry);
          if (entry.state == state) size += library_.is_polynomial(entry.index) ? 1 : kPlainRateTerms;
        }
        if (!is_misfit && size <= kPlainRateTerms) continue;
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
    const auto length_of = [&](const Solution& fit) {
      double start_price = 0;
      for (int state = 0; state < record_.states(); ++state) {
        const double variance = fit.variances[state % (record_.states() / record_.order)];
        start_price += constant_price(observations_ / count(fit.windows) / variance, 1);
      }
      return 0.5 * independence_ * fit.deviance + count(fit.windows) * start_price;
    };
    Solution longer = solution;
    RefineOptions brief;
    brief.steps = observations_ < kFittingBudget ? 12 : 4;
    lengthen(record_, longer, kSpanFactor * solution.span, monitor_, brief);
    if (!(length_of(longer) <= length_of(solution))) return false;
    solution = std::move(longer);
    return true;
  }

  void compare_in_longer_windows() {
    Solution longer = best().solution;
    if (!lengthen_if_better(longer) || longer.windows == best().solution.windows) return;
    std::vector<double> merits;
    for (const Candidate& candidate : fitted_) merits.push_back(-description_length(candidate));
    const std::vector<Candidate> leaders = pick(fitted_, top(merits, kRefitted));
    span_ = longer.span;
    fitted_.clear(), tried_.clear(), explored_.clear();
    for (const Candidate& leader : leaders) try_model(leader.model, &longer);
    if (fitted_.empty()) fitted_ = leaders, span_ = leaders[0].solution.span;
    improve();
  }

  const Record& record_;
  const DynamicsOptions& options_;
  Monitor& monitor_;
  Library library_;
  double span_;  // of the windows in which models are compared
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
