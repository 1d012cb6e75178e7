// A beam that passes forward, backward and forward again over the sizes, with every entry refined by its best swaps.
#include <climits>
#include <optional>

#include "subsets/pricing.hpp"
#include "subsets/search.hpp"

namespace termwise {
namespace {

// The subsets of one size with the least scores, and those that may belong among them within their doubt.
class Ranking {
 public:
  explicit Ranking(int runners_up) : last_(runners_up) {}

  bool wants(double score, double doubt) const {
    return count(entries_) <= last_ || score - doubt < entries_[last_].score + entries_[last_].doubt;
  }
  void add(double score, double doubt, Indices members) {
    const auto worse = [&](const Entry& entry) { return entry.score > score; };
    entries_.insert(std::find_if(entries_.begin(), entries_.end(), worse), {score, doubt, std::move(members)});
    while (count(entries_) - 1 > last_ && !wants(entries_.back().score, entries_.back().doubt)) entries_.pop_back();
  }
  std::vector<Indices> subsets() const {
    std::vector<Indices> result;
    for (const Entry& entry : entries_) result.push_back(entry.members);
    return result;
  }

 private:
  struct Entry {
    double score, doubt;
    Indices members;
  };
  int last_;
  std::vector<Entry> entries_;
};

template <class Real>
class ThoroughSearch {
 public:
  ThoroughSearch(const GramColumns<Real>& gram, const SearchOptions& options, Monitor& monitor)
      : gram_(gram),
        options_(options),
        monitor_(monitor),
        pricing_(gram, options),
        longest_(std::min(gram.size(), options.max_terms + kOvershoot)),
        states_(gram, longest_),
        sizes_(longest_ + 1, Size{Ranking(options.runners_up), nullptr, kInfinity}) {}

  std::optional<Rankings> run() {
    const Handle root = states_.holding(options_.required, monitor_);
    fixed_ = root->size();
    note(*root, {});
    challenge_leader(root);
    monitor_.expect(3 * (longest_ - fixed_));
    width_ = beam();
    pass(fixed_, +1);
    int reached = longest_;
    while (reached > fixed_ && !sizes_[reached].leader) --reached;
    pass(reached, -1);
    pass(fixed_, +1);
    if (too_coarse_) return {};

    Rankings result;
    for (int size = std::max(fixed_, 1); size <= options_.max_terms && sizes_[size].leader; ++size) {
      note_neighbours(*sizes_[size].leader);
      result.push_back(sizes_[size].ranking.subsets());
      if (result.back().empty()) result.pop_back();
    }
    return result;
  }

 private:
  static constexpr int kOvershoot = 1;       // going past max_terms lets the backward pass improve the longest sizes
  static constexpr double kHopeless = 1.03;  // on a large problem, an entry this far behind is not refined
  static constexpr int kNeighbours = 4;
  static constexpr double kMostDoubt = 0.05;       // the share of an rss that the worst rounding of floats may reach
  static constexpr Index kThreadedCells = 400000;  // a table this large pays for starting a thread
  using Handle = typename StatePool<Real>::Handle;
  using Beam = std::vector<Handle>;
  using Moves = std::vector<PricedMove>;

  struct Size {
    Ranking ranking;  // by plain rss
    Handle leader;
    double leader_score;
  };

  struct Step {
    int from;
    Move move;
  };

  // The three passes together do the work of a wider beam, so each takes half the width; a small problem, where
  // width costs little, takes up to four times it.
  int beam() const {
    const double share = std::clamp(3000 / (double(gram_.size()) * longest_ * longest_), 0.5, 4.0);
    return options_.beam_width <= 2 ? options_.beam_width
                                    : static_cast<int>(std::min(1e9, std::ceil(options_.beam_width * share)));
  }

  // Enters the subset that the move leads to, which has the state's size, in the ranking.
  void note(const State<Real>& state, Move move) {
    if (state.wrong_signs_after(move, options_.signs) > 0) return;
    const double rss = move.term < 0 ? state.rss() : state.rss_after(move), score = pricing_.score(state, move, rss);
    double doubt = 0;
    if (gram_.error > 0) {
      const double weight_squares = (state.objective_after(move) - rss) / gram_.penalty;
      doubt = pricing_.score(state, move, std::max(rss, 0.0) + gram_.error * weight_squares) - score;
      too_coarse_ = too_coarse_ || (move.term < 0 && doubt > kMostDoubt * score);
    }
    Ranking& ranking = sizes_[state.size()].ranking;
    if (ranking.wants(score, doubt)) ranking.add(score, doubt, state.members_after(move));
  }

  void challenge_leader(const Handle& state) {
    Size& size = sizes_[state->size()];
    const double score = pricing_.score(*state);
    if (!(score < size.leader_score)) return;
    size.leader = state;
    size.leader_score = score;
  }

  // Dependence is rare and can cost a factorisation to rule out, so a move is tested only when it is about to be made.
  // A fresh subset then counts as met, and a dependent one is never offered again.
  enum class Claim { fresh, met, dependent };
  Claim claim(const State<Real>& state, Move move) {
    if (met_.contains(state.key_after(move))) return Claim::met;
    if (move.term >= 0 && !state.independent(move)) {
      pricing_.ban(state, move);
      return Claim::dependent;
    }
    met_.insert(state.key_after(move));
    return Claim::fresh;
  }

  template <class Body>
  void for_each(int size, const Body& body) {
    if (Index{gram_.size()} * longest_ > kThreadedCells) return monitor_.parallel_for(size, body);
    for (int i = 0; i < size; ++i) body(i);
  }

  void pass(int size, int direction) {
    Beam beam;
    for (; direction > 0 ? size < longest_ : size > fixed_ + 1; size += direction) {
      const Handle leader = sizes_[size].leader;
      if (!leader || too_coarse_ || (size > fixed_ && monitor_.out_of_time())) return;
      if (!contains(beam, leader)) beam.push_back(leader);
      beam = refined(beam, first_steps(beam, direction));
      monitor_.advance();
    }
  }

  // The best moves to new subsets one size away.
  std::vector<Step> first_steps(const Beam& parents, int direction) {
    std::vector<Moves> offers(parents.size());
    for_each(count(parents), [&](int p) {
      offers[p] = direction > 0 ? pricing_.additions(*parents[p], width_) : pricing_.removals(*parents[p], fixed_);
    });
    std::vector<Step> steps;
    Indices next(parents.size()), dependent(parents.size());
    std::vector<bool> short_of_moves(parents.size());
    while (count(steps) < width_) {
      int best = -1;
      for (int p = 0; p < count(parents); ++p) {
        if (next[p] == count(offers[p])) continue;
        if (best < 0 || offers[p][next[p]].score < offers[best][next[best]].score) best = p;
      }
      if (best < 0) break;
      const Move move = offers[best][next[best]++].move;
      const Claim claimed = claim(*parents[best], move);
      if (claimed == Claim::fresh) steps.push_back({best, move});
      if (claimed == Claim::dependent) {
        ++dependent[best];
        short_of_moves[best] = true;
      }
      if (short_of_moves[best] && next[best] == count(offers[best]) && count(steps) < width_) {
        monitor_.check();
        offers[best] = pricing_.additions(*parents[best], width_ + dependent[best]);
        next[best] = 0;
        short_of_moves[best] = false;
      }
    }
    return steps;
  }

  // The subsets that the steps lead to, each refined until no swap improves it or it meets a known subset.
  Beam refined(const Beam& parents, std::vector<Step> steps) {
    Beam beam(steps.size());
    for (Handle& state : beam) state = states_.take();
    Indices active = iota(count(beam));
    std::vector<Moves> swaps(beam.size());
    for (const Beam* sources = &parents; !active.empty(); sources = &beam) {
      Indices added;
      for (const Step& step : steps) {
        if (step.move.term >= 0) added.push_back(step.move.term);
      }
      const std::vector<ColumnPtr<Real>> columns = gram_.fetch(added, monitor_);
      for_each(count(active), [&](int a) {
        State<Real>& state = *beam[active[a]];
        state.assign(*(*sources)[steps[a].from], steps[a].move, added.empty() ? nullptr : columns[a]);
        swaps[a] = is_hopeless(state) ? Moves{} : better_swaps(state, 1);
      });
      Indices still;
      steps.clear();
      for (int a = 0; a < count(active); ++a) {
        const Handle& state = beam[active[a]];
        note(*state, {});
        if (const std::optional<Move> move = claim_swap(*state, std::move(swaps[a]))) {
          steps.push_back({active[a], *move});
          still.push_back(active[a]);
        } else {
          challenge_leader(state);
        }
      }
      active = std::move(still);
    }
    return beam;
  }

  bool is_hopeless(const State<Real>& state) const {
    return width_ < options_.beam_width && pricing_.score(state) > kHopeless * sizes_[state.size()].leader_score &&
           state.wrong_signs_after({}, options_.signs) == 0;
  }

  // Up to `keep` swaps that improve the state, best first.
  Moves better_swaps(const State<Real>& state, int keep) const {
    const double margin = kLeastImprovement * gram_.target_squares;
    const double bar =
        pricing_.score(state) * (1 - 1e-3 * margin / (std::max(state.objective(), 0.0) + margin) - 1e-10);
    Moves best = pricing_.swaps(state, fixed_, keep, bar);
    const auto gains_only_by_rounding = [&](const PricedMove& priced) {
      return gram_.error > 0 && !(pricing_.score(state, priced.move, state.objective_after(priced.move)) < bar);
    };
    best.erase(std::remove_if(best.begin(), best.end(), gains_only_by_rounding), best.end());
    return best;
  }

  // The best swap that leads to no dependent subset, if that subset is fresh.
  std::optional<Move> claim_swap(const State<Real>& state, Moves best) {
    for (; !best.empty() && !is_hopeless(state) && !monitor_.out_of_time();
         best = better_swaps(state, 4 * count(best))) {
      for (const PricedMove& priced : best) {
        const Claim claimed = claim(state, priced.move);
        if (claimed == Claim::fresh) return priced.move;
        if (claimed == Claim::met) return {};
      }
    }
    return {};
  }

  // The passes lower the penalised objective; the answer is the subset of least plain rss among those that they met
  // and the leader's nearest neighbours.
  void note_neighbours(const State<Real>& leader) {
    const Index extra = gram_.penalty > 0 && !monitor_.stopped_early() ? kNeighbours : 0;
    const int neighbours = static_cast<int>(std::min<Index>(options_.runners_up + extra, INT_MAX));
    for (int keep = neighbours, sound = 0; sound < neighbours; keep = std::min(keep, INT_MAX / 4) * 4) {
      monitor_.check();
      const Moves nearest = pricing_.swaps(leader, fixed_, keep, kInfinity);
      sound = 0;
      for (int m = 0; m < count(nearest) && sound < neighbours; ++m) {
        const Claim claimed = claim(leader, nearest[m].move);
        if (claimed == Claim::fresh) note(leader, nearest[m].move);
        sound += claimed != Claim::dependent;
      }
      if (count(nearest) < keep) break;
    }
  }

  const GramColumns<Real>& gram_;
  const SearchOptions& options_;
  Monitor& monitor_;
  Pricing<Real> pricing_;
  const int longest_;
  StatePool<Real> states_;
  std::vector<Size> sizes_;
  KeySet met_;
  bool too_coarse_ = false;
  int width_ = 0;
  int fixed_ = 0;  // the required terms fill the first slots
};

}  // namespace

template <class Real>
std::optional<Rankings> thorough_search(const GramColumns<Real>& gram, const SearchOptions& options, Monitor& monitor) {
  return ThoroughSearch<Real>(gram, options, monitor).run();
}

template std::optional<Rankings> thorough_search(const GramColumns<double>&, const SearchOptions&, Monitor&);
template std::optional<Rankings> thorough_search(const GramColumns<float>&, const SearchOptions&, Monitor&);

}  // namespace termwise
