// A beam that passes forward, backward and forward again over the sizes, with every entry refined by its best swaps.
#include <unordered_set>

#include "subsets/pricing.hpp"
#include "subsets/search.hpp"

namespace termwise {
namespace {

class ThoroughSearch {
 public:
  ThoroughSearch(const Gram& gram, const SearchOptions& options, Monitor& monitor)
      : gram_(gram),
        options_(options),
        monitor_(monitor),
        pricing_(gram, options.costs),
        longest_(std::min(gram.size(), options.max_terms + kOvershoot)),
        states_(gram, longest_),
        sizes_(longest_ + 1) {}

  Rankings run() {
    const StatePool::Handle root = states_.holding(options_.required, monitor_);
    fixed_ = root->size();
    note(*root), challenge_leader(root);
    monitor_.expect(3 * (longest_ - fixed_));
    width_ = beam();
    pass(fixed_, +1);
    int reached = longest_;
    while (!sizes_[reached].leader) --reached;
    pass(reached, -1);
    pass(fixed_, +1);

    Rankings result;
    for (int size = std::max(fixed_, 1); size <= options_.max_terms && sizes_[size].leader; ++size) {
      result.push_back(rank(sizes_[size]));
    }
    return result;
  }

 private:
  static constexpr int kOvershoot = 1;       // going past max_terms lets the backward pass improve the longest sizes
  static constexpr double kHopeless = 1.03;  // on a large problem, an entry this far behind is not refined
  static constexpr int kNeighbours = 4;
  using Beam = std::vector<StatePool::Handle>;

  struct Size {
    std::vector<std::pair<double, Indices>> ranking;  // the best by plain rss, with their scores
    StatePool::Handle leader;
    double leader_score = kInfinity;
  };

  struct Step {
    int from;
    PricedMove priced;
  };

  // The three passes together do the work of a wider beam, so each takes half the width; a small problem, where
  // width costs little, takes up to four times it.
  int beam() const {
    const double share = std::clamp(3000 / (double(gram_.size()) * longest_ * longest_), 0.5, 4.0);
    return options_.beam_width <= 2 ? options_.beam_width
                                    : static_cast<int>(std::min(1e9, std::ceil(options_.beam_width * share)));
  }

  double score(const State& state) const { return pricing_.score(state.members(), state.objective()); }

  // Enters the subset that the move leads to in its size's ranking.
  void note(const State& state, Move move, double score) {
    auto& ranking = sizes_[state.size()].ranking;
    if (count(ranking) > options_.runners_up && !(score < ranking.back().first)) return;
    const auto worse = [&](const auto& entry) { return entry.first > score; };
    ranking.emplace(std::find_if(ranking.begin(), ranking.end(), worse), score, state.members_after(move));
    if (count(ranking) > options_.runners_up + 1) ranking.pop_back();
  }
  void note(const State& state) { note(state, {}, pricing_.score(state.members(), state.rss())); }

  void challenge_leader(const StatePool::Handle& state) {
    Size& size = sizes_[state->size()];
    if (score(*state) < size.leader_score) size.leader = state, size.leader_score = score(*state);
  }

  // Whether the move leads to a subset that no pass has met; if so, it now counts as met.
  bool claim(const State& state, Move move) { return seen_.insert(state.key_after(move)).second; }

  void for_each(int size, const std::function<void(int)>& body) {
    if (Index{gram_.size()} * longest_ > 400000) return monitor_.parallel_for(size, body);
    for (int i = 0; i < size; ++i) body(i);
  }

  void pass(int size, int direction) {
    Beam beam;
    for (; direction > 0 ? size < longest_ : size > fixed_ + 1; size += direction) {
      const StatePool::Handle leader = sizes_[size].leader;
      if (!leader || (size > fixed_ && monitor_.out_of_time())) return;
      if (!contains(beam, leader)) beam.push_back(leader);
      beam = advance(beam, direction);
      monitor_.advance();
    }
  }

  // The best new subsets one size away, each refined until no swap improves it or it meets a known subset.
  Beam advance(const Beam& parents, int direction) {
    std::vector<std::vector<PricedMove>> moves(parents.size());
    for_each(count(parents), [&](int p) {
      moves[p] = direction > 0 ? pricing_.additions(*parents[p], width_) : pricing_.removals(*parents[p], fixed_);
    });
    std::vector<Step> offers, steps;
    for (int p = 0; p < count(parents); ++p) {
      for (const PricedMove& priced : moves[p]) offers.push_back({p, priced});
    }
    std::stable_sort(offers.begin(), offers.end(),
                     [](const Step& a, const Step& b) { return a.priced.score < b.priced.score; });
    Beam beam;
    for (const Step& offer : offers) {
      if (count(steps) < width_ && claim(*parents[offer.from], offer.priced.move)) {
        steps.push_back(offer), beam.push_back(states_.take());
      }
    }

    const bool beam_is_narrow = width_ < options_.beam_width;
    Indices active = iota(count(beam));
    for (const Beam* sources = &parents; !active.empty(); sources = &beam) {
      Indices added;
      for (const Step& step : steps) {
        if (step.priced.move.term >= 0) added.push_back(step.priced.move.term);
      }
      const std::vector<ColumnPtr> columns = gram_.fetch(added, monitor_);
      moves.resize(active.size());
      for_each(count(active), [&](int a) {
        State& state = *beam[active[a]];
        state.assign(*(*sources)[steps[a].from], steps[a].priced.move, added.empty() ? nullptr : columns[a]);
        moves[a] = pricing_.swaps(state, fixed_, 1, bar(state));
      });
      Indices still;
      steps.clear();
      for (int a = 0; a < count(active); ++a) {
        const StatePool::Handle& state = beam[active[a]];
        note(*state);
        const bool hopeless = beam_is_narrow && score(*state) > kHopeless * sizes_[state->size()].leader_score;
        if (!moves[a].empty() && !hopeless && !monitor_.out_of_time() && claim(*state, moves[a][0].move)) {
          steps.push_back({active[a], moves[a][0]}), still.push_back(active[a]);
        } else {
          challenge_leader(state);
        }
      }
      active = std::move(still);
    }
    return beam;
  }

  double bar(const State& state) const {
    const double margin = kLeastImprovement * gram_.design.target_squares;
    return score(state) * (1 - 1e-3 * margin / (std::max(state.objective(), 0.0) + margin) - 1e-10);
  }

  // The passes lower the penalised objective; the answer is the subset of least plain rss among those that they met
  // and the leader's nearest neighbours.
  std::vector<Indices> rank(Size& size) {
    const State& leader = *size.leader;
    const int neighbours = options_.runners_up + (gram_.penalty > 0 && !monitor_.stopped_early() ? kNeighbours : 0);
    if (neighbours > 0) {
      for (const PricedMove& priced : pricing_.swaps(leader, fixed_, neighbours, kInfinity)) {
        if (!claim(leader, priced.move)) continue;
        note(leader, priced.move, pricing_.score(leader.members_after(priced.move), leader.rss_after(priced.move)));
      }
    }
    std::vector<Indices> ranking;
    for (auto& entry : size.ranking) ranking.push_back(std::move(entry.second));
    return ranking;
  }

  const Gram& gram_;
  const SearchOptions& options_;
  Monitor& monitor_;
  const Pricing pricing_;
  const int longest_;
  StatePool states_;
  std::vector<Size> sizes_;
  std::unordered_set<std::uint64_t> seen_;
  int width_ = 0;
  int fixed_ = 0;  // the required terms fill the first slots
};

}  // namespace

Rankings thorough_search(const Gram& gram, const SearchOptions& options, Monitor& monitor) {
  return ThoroughSearch(gram, options, monitor).run();
}

}  // namespace termwise
