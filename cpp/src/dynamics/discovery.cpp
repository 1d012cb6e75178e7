#include "dynamics/discovery.hpp"

#include "dynamics/candidates.hpp"
#include "dynamics/prices.hpp"
#include "dynamics/residuals.hpp"
#include "dynamics/weak_form.hpp"

namespace termwise::dynamics {
namespace {

// Budgets at an effort of 1. Those that have a range shrink as the record grows.
constexpr double kFewestRounds = 4, kMostRounds = 16;
constexpr double kFewestFits = 2, kMostFits = 24;  // in a round
constexpr double kMostExplored = 3;                // of the best models
constexpr double kMostRefitted = 8;                // likewise, when the windows change
constexpr double kRegressionBudget = 5e7;          // observed values times the square of a round's candidate terms
constexpr int kAddedPerRound = 3, kRunnersUp = 3, kMostWaves = 3;

constexpr double kTinyRecord = 250;  // observed values; too few to show a misfit by its pattern
constexpr double kHopeless = 4;      // nats by which a model loses, beyond which it is no rival
constexpr double kLargeGain = 30;    // nats; a round that gains so much does not count against the budget
constexpr int kPlainRateTerms = 3;   // a polynomial so short that fits leaves no room for a shorter description

Model with_rate(const Model& model, int state, Model rate) {
  std::copy_if(model.begin(), model.end(), std::back_inserter(rate),
               [&](const Entry& entry) { return entry.state != state; });
  return rate;
}

class Discovery {
 public:
  Discovery(const Record& record, const DynamicsOptions& options, Monitor& monitor)
      : record_(record),
        options_(options),
        monitor_(monitor),
        library_(record, options),
        observations_(record.observations()),
        is_small_(observations_ < kSmallRecord),
        candidates_(record, library_, record.time_scale, monitor) {}

  Solution run() {
    if (candidates_.empty()) return {};
    try_weak_form();
    improve(candidates_);
    if (options_.driven || !looks_like_noise()) {
      if (!options_.polynomial) add_waves();
      if (is_misfit()) consult_shorter_windows();
      // Longer windows tell models apart better. A large record needs that only if it has left close rivals.
      if (is_small_ || has_close_rivals()) compare_in_longer_windows();
      if (is_small_) try_short_rates();
      if (!options_.polynomial && !best().model.empty()) extend_library();
    }
    Solution solution = best().solution;
    while (solution.span < record_.longest_run() && lengthen_if_better(record_, solution, monitor_)) continue;
    RefineOptions precise;
    precise.negligible = 1e-2;
    if (is_small_) refine(record_, solution, monitor_, precise);
    return solution;
  }

 private:
  const Candidate& best() const { return candidates_.best(); }
  const Candidate& closest() const { return candidates_[candidates_.closest()]; }
  bool is_misfit() const { return leaves_pattern(record_, best().solution); }

  // `usual` is what a record at the limit of the small ones affords.
  int budget(double usual, double fewest, double most) const {
    return static_cast<int>(
        std::ceil(options_.effort * std::clamp(std::floor(usual * kSmallRecord / observations_), fewest, most)));
  }

  // Whether the states are best described as constants or as random walks.
  bool looks_like_noise() const {
    return best().model.empty() && serial_correlation(record_, best().solution).of_innovations == 0;
  }

  bool has_close_rivals() const {
    const Indices first = candidates_.ranking(3);
    return count(first) == 3 && candidates_.description_length(candidates_[first.back()]) <
                                    candidates_.description_length(best()) + kHopeless;
  }

  // Whether the state's rate may be standing in for a shorter one, or for a function that the library lacks.
  bool is_doubtful(int state) const {
    int size = 0;
    bool is_quadratic = true;
    for (const Entry& entry : best().model) {
      if (entry.state != state) continue;
      const std::optional<int> degree = library_.degree(entry.index);
      size += degree ? 1 : kPlainRateTerms;
      is_quadratic = is_quadratic && degree && *degree <= 2;
    }
    // A series for another function would need higher powers to fit a large record.
    return (size > kPlainRateTerms && (is_small_ || !is_quadratic)) || is_misfit();
  }

  void try_weak_form() {
    weak_ = WeakForm(record_, library_).propose();
    for (const Model& model : weak_.favoured) candidates_.add(model);
    if (!is_small_ || (observations_ > kTinyRecord && !is_misfit())) return;
    for (const Model& model : weak_.short_models) candidates_.add(model);
  }

  // A linearised fit cannot adapt the constants inside a new term, so the weak form's short rates get fits of their
  // own.
  void try_short_rates() {
    for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
      for (const Model& model : weak_.short_models) {
        if (!is_doubtful(state)) break;
        const Candidate before = closest();
        Model rate;
        std::copy_if(model.begin(), model.end(), std::back_inserter(rate),
                     [&](const Entry& entry) { return entry.state == state; });
        candidates_.add(with_rate(before.model, state, std::move(rate)), &before.solution);
      }
    }
    improve(candidates_);
  }

  // Offers each rate a periodic force, and then another, while the model leaves a pattern and the last one helped.
  void add_waves() {
    for (int waves = 0; waves < kMostWaves && (options_.driven || is_misfit()); ++waves) {
      const int known = library_.size();
      const WeakForm weak(record_, library_);
      for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
        Indices terms = library_.linear_terms();
        for (const Entry& entry : best().model) {
          if (entry.state == state) terms.push_back(entry.index);
        }
        if (std::optional<Product> wave = weak.strongest_wave(state, terms)) library_.add(std::move(*wave));
      }
      try_weak_form();
      candidates_.forget_explored();
      improve(candidates_);
      const Model& after = best().model;
      if (std::none_of(after.begin(), after.end(), [&](const Entry& entry) { return entry.index >= known; })) break;
    }
  }

  // Asks `fit` for further terms: of the states and inputs, and if that is not enough, of the time too.
  void extend_library() {
    for (bool with_time : {false, true}) {
      if (with_time && !is_misfit()) break;
      const int known = library_.size();
      for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
        if (!is_doubtful(state)) continue;
        const Candidate before = best();
        const int first = library_.size();
        const std::vector<Model> found = library_.extend(state, with_time || options_.driven, monitor_);
        for (int j = first; j < library_.size(); ++j) weak_.relevant[state].insert(weak_.relevant[state].begin(), j);
        for (int i = is_small_ ? 0 : count(found) - 1; i >= 0 && i < count(found); ++i) {
          candidates_.add(with_rate(before.model, state, found[i]), &before.solution);
        }
      }
      if (library_.size() > known) candidates_.forget_explored();
      improve(candidates_);
      if (options_.driven) break;
    }
  }

  // Far from the truth, a fit in long windows is a poor guide. This tries the best of a search in short ones.
  void consult_shorter_windows() {
    Candidates shorter(record_, library_, kShortestSpan * record_.time_scale, monitor_);
    if (shorter.empty()) return;
    shorter.add(closest().model);
    shorter.add(best().model);
    improve(shorter);
    for (int i : shorter.ranking(kFewestFits)) candidates_.add(shorter[i].model);
    improve(candidates_);
  }

  void compare_in_longer_windows() {
    Solution guide = closest().solution;
    if (!lengthen_if_better(record_, guide, monitor_) || guide.windows == closest().solution.windows) return;
    Candidates longer(record_, library_, guide.span, monitor_);
    if (longer.empty()) return;
    longer.add(closest().model, &guide);
    for (int i : candidates_.ranking(budget(kFewestFits, kFewestFits, kMostRefitted)))
      longer.add(candidates_[i].model, &guide);
    improve(longer);
    candidates_ = std::move(longer);
  }

  // Explores around the best models until each has been.
  void improve(Candidates& candidates) const {
    const int rounds = budget(kMostRounds, kFewestRounds, kMostRounds), width = budget(0.125, 1, kMostExplored);
    for (int round = 0, spent = 0; spent < rounds && round < rounds + kMostRounds; ++round) {
      Indices leaders = candidates.ranking(width);
      leaders.insert(leaders.begin() + !candidates.best().model.empty(), candidates.closest());
      const auto next = std::find_if(leaders.begin(), leaders.end(), [&](int i) { return !candidates[i].is_explored; });
      if (next == leaders.end()) return;
      const double before = candidates.description_length(candidates.best());
      candidates[*next].is_explored = true;
      explore(candidates, candidates[*next]);
      spent += candidates.description_length(candidates.best()) > before - kLargeGain;
    }
  }

  // The model's own entries, and as many others as the budget allows: first those that a search has found relevant.
  Model entries_around(const Model& model) const {
    const int rates = record_.states() - first_unknown_rate(record_);
    const int most = static_cast<int>(std::sqrt(kRegressionBudget * options_.effort / observations_)) / rates;
    Model entries;
    for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
      std::set<int> taken;
      for (const Entry& entry : model) {
        if (entry.state == state && taken.insert(entry.index).second) entries.push_back(entry);
      }
      const int limit = std::max(most, count(taken) + 2 * kAddedPerRound);
      for (const Indices& indices : {weak_.relevant[state], iota(library_.size())}) {
        for (int j : indices) {
          if (count(taken) < limit && taken.insert(j).second) entries.push_back({state, j, 0, library_[j]});
        }
      }
    }
    return entries;
  }

  // The best subsets for all rates at once and for each in turn, from all the entries and from the polynomial ones.
  std::vector<Regression::Proposal> proposals_from(const Mat& gram, const Model& entries, int size) const {
    const Regression regression(gram, entries);
    const std::vector<double> costs = selection_costs(library_, entries, observations_);
    const int most = std::min(size + kAddedPerRound, static_cast<int>(observations_ / 3));
    const int first = first_unknown_rate(record_), every_rate = record_.states();
    std::vector<Regression::Proposal> proposals;
    for (int state = first + 1 == every_rate ? every_rate : first; state <= every_rate; ++state) {
      Indices all, polynomial, required;
      for (int j = 0; j < count(entries); ++j) {
        if (state == every_rate || entries[j].state == state) {
          all.push_back(j);
          if (library_.degree(entries[j].index)) polynomial.push_back(j);
        } else if (entries[j].weight != 0) {
          required.push_back(j);
        }
      }
      for (const Indices& pool : {all, is_small_ && polynomial != all ? polynomial : Indices{}}) {
        for (auto& proposal : regression.best_subsets(pool, required, costs, most, kRunnersUp))
          proposals.push_back(std::move(proposal));
      }
    }
    return proposals;
  }

  // Fits the most promising of the models that the linearised fit of this one proposes.
  void explore(Candidates& candidates, const Candidate around) const {
    const Model entries = entries_around(around.model);
    std::vector<PlacedTerm> terms;
    for (const Entry& entry : entries) terms.push_back({entry.state, &entry.term});
    const Mat gram = linearised_gram(record_, around.solution, terms, monitor_);
    const auto proposals = proposals_from(gram, entries, count(around.model));

    // The regression counts residuals in units of the present noise, with a floor under that.
    const double floor = std::max(0.0, observations_ - gram(count(terms), count(terms)));
    // A pattern in the residuals may vanish with the right terms, or may be there to stay.
    const double share = effective_share(serial_correlation(record_, around.solution).of_residuals);
    for (double independence : share < 1 ? std::vector{1.0, share} : std::vector{1.0}) {
      std::vector<double> gains;
      for (const auto& proposal : proposals) {
        const double variance = (proposal.squares + floor) / observations_ + std::numeric_limits<double>::min();
        const double price = expected_price(library_, proposal, variance, observations_);
        gains.push_back(around.price - price - 0.5 * independence * observations_ * std::log(variance));
      }
      const int enough = candidates.tried() + budget(1, kFewestFits, kMostFits);
      for (int i : top(gains, count(gains))) {
        const double lag = candidates.description_length(around) - candidates.description_length(candidates.best());
        if (candidates.tried() >= enough || gains[i] < lag - kHopeless) break;
        candidates.add(proposals[i].model, &around.solution);
      }
    }
  }

  const Record& record_;
  const DynamicsOptions& options_;
  Monitor& monitor_;
  Library library_;
  const double observations_;
  const bool is_small_;
  Candidates candidates_;
  WeakForm::Proposals weak_;
};

}  // namespace

Solution discover(const Record& record, const DynamicsOptions& options, Monitor& monitor) {
  return Discovery(record, options, monitor).run();
}

}  // namespace termwise::dynamics
