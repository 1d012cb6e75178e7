// The beam search of the ml-meta-perf study: shortlists by residual correlation, and swaps that refine the leader.
#include <tuple>

#include "subsets/rss_bound.hpp"
#include "subsets/search.hpp"
#include "subsets/strengths.hpp"

namespace termwise {
namespace {

class ClassicSearch {
 public:
  ClassicSearch(const GramColumns<double>& gram, const SearchOptions& options, Monitor& monitor)
      : gram_(gram),
        options_(options),
        monitor_(monitor),
        states_(gram, options.max_terms),
        bound_(gram.penalty),
        in_parent_(gram.size()) {}

  Rankings run() {
    Beam beam{states_.holding(options_.required, monitor_)};
    fixed_ = beam[0]->size();
    Rankings result;
    if (fixed_ > 0 && keeps_signs(*beam[0], {})) result.push_back({beam[0]->members()});
    monitor_.expect(options_.max_terms - fixed_);
    for (int size = fixed_ + 1; size <= options_.max_terms; ++size) {
      if (!result.empty() && monitor_.out_of_time()) break;
      const std::vector<Child>& children = best_children(beam);
      if (children.empty()) break;
      Indices added(std::min(options_.beam_width, count(children)));
      for (int c = 0; c < count(added); ++c) added[c] = children[c].term;
      const auto columns = gram_.fetch(added, monitor_);
      Beam next(added.size());
      for (int c = 0; c < count(added); ++c) {
        next[c] = states_.take();
        next[c]->assign(*beam[children[c].parent], {-1, added[c]}, columns[c]);
      }
      refine(*next[0]);
      std::vector<Indices>& ranking = result.emplace_back(1, next[0]->members_after({}));
      for (int c = 0; c < count(children) && count(ranking) <= options_.runners_up; ++c) {
        Indices members = beam[children[c].parent]->members_after({-1, children[c].term});
        if (members != ranking[0]) ranking.push_back(std::move(members));
      }
      beam = std::move(next);
      monitor_.advance();
    }
    return result;
  }

 private:
  using Beam = std::vector<StatePool<double>::Handle>;

  struct Child {
    int parent, term;
    double rss, strength;

    // Equal fits stay in the order of their shortlists.
    bool operator<(const Child& other) const {
      if (rss != other.rss) return rss < other.rss;
      return std::tuple(parent, -strength, term) < std::tuple(other.parent, -other.strength, other.term);
    }
  };

  bool keeps_signs(const State<double>& state, Move move) const {
    return options_.signs.empty() || state.wrong_signs_after(move, options_.signs) == 0;
  }

  // An earlier parent's child is also this one's if it holds all of this one's members. The children of parent p
  // start at starts[p].
  void exclude_repeats(const Beam& beam, int parent, const Indices& starts) {
    const Indices& here = beam[parent]->members();
    for (int term : here) in_parent_[term] = true;
    for (int other = 0; other < parent; ++other) {
      const Indices& there = beam[other]->members();
      int foreign = 0;
      for (int term : there) foreign += !in_parent_[term];
      if (foreign > 1) continue;
      const auto only_there = std::find_if(there.begin(), there.end(), [&](int term) { return !in_parent_[term]; });
      for (int c = starts[other]; c < starts[other + 1]; ++c) {
        const int term = children_[c].term;
        if (foreign == 0 || in_parent_[term]) strengths_.exclude(foreign == 0 ? term : *only_there);
      }
    }
    for (int term : here) in_parent_[term] = false;
  }

  // As many children of the whole beam as the next beam and the runners-up can use, by rising rss.
  const std::vector<Child>& best_children(const Beam& beam) {
    monitor_.check();
    children_.clear();
    Indices starts;
    for (int parent = 0; parent < count(beam); ++parent) {
      const State<double>& state = *beam[parent];
      starts.push_back(count(children_));
      strengths_.measure(state, -1);
      strengths_.exclude_masked(state, gram_.size());
      exclude_repeats(beam, parent, starts);
      for (int wanted = options_.candidates; wanted > 0;) {
        const Indices& terms = strengths_.shortlist(wanted);
        if (terms.empty()) break;
        int first = -1;  // of the pack of terms whose rss is at hand
        double pack[kLanes] = {};
        for (int term : terms) {
          if (term / kLanes * kLanes != first) store(pack, state.rss_after_adding(first = term / kLanes * kLanes));
          const double rss = pack[term - first];
          if (rss < kInfinity && keeps_signs(state, {-1, term})) {
            children_.push_back({parent, term, rss, strengths_[term]});
            --wanted;
          }
          strengths_.exclude(term);
        }
      }
    }
    const Index useful = std::max<Index>(options_.beam_width, Index{options_.runners_up} + 1);
    const auto end = children_.begin() + std::min<Index>(useful, count(children_));
    std::partial_sort(children_.begin(), end, children_.end());
    children_.erase(end, children_.end());
    return children_;
  }

  // The strongest term on the slot's shortlist that lowers the rss, or -1. Usually few terms can lower it, and finding
  // those first is quicker than making the shortlist.
  int replacement(const State<double>& state, int slot) {
    const double margin = kLeastImprovement * gram_.target_squares, bar = state.rss() - margin;
    const Indices* trials = nullptr;
    if (bound_helps_) {
      trials = &bound_.hopefuls(state, slot, bar + margin / 2);
      if (trials->empty()) return -1;
      bound_helps_ = count(*trials) / 2 <= options_.candidates;
    }
    strengths_.measure(state, slot);
    if (!bound_helps_) trials = &strengths_.shortlist(options_.candidates);
    int best = -1;
    for (int term : *trials) {
      const Move move{slot, term};
      if (!(state.allowed_from(move) & 1)) continue;
      if (best >= 0 && !strengths_.stronger(term, best)) continue;
      if (state.rss_after(move) < bar && keeps_signs(state, move)) best = term;
    }
    return best >= 0 && (!bound_helps_ || strengths_.count_stronger(best) < options_.candidates) ? best : -1;
  }

  void refine(State<double>& state) {
    Indices slots = iota(state.size());
    std::vector<bool> settled;  // slots that were tried in vain since the last change
    const auto start_over = [&] {
      const auto index = [&](int slot) { return gram_.pool[state.members()[slot]]; };
      std::sort(slots.begin(), slots.end(), [&](int a, int b) { return index(a) < index(b); });
      settled.assign(state.size(), false);
      if (bound_helps_) bound_.prepare(state);
    };
    bound_helps_ = true;
    start_over();
    for (int round = 0; round < options_.refine_rounds && contains(settled, false); ++round) {
      monitor_.check();
      for (int position = 0; position < state.size(); ++position) {
        const int slot = slots[position];
        if (settled[slot]) continue;
        settled[slot] = true;
        const int term = slot < fixed_ ? -1 : replacement(state, slot);
        if (term < 0) continue;
        state.assign(state, {slot, term}, gram_.fetch({term}, monitor_)[0]);
        start_over();
      }
    }
  }

  const GramColumns<double>& gram_;
  const SearchOptions& options_;
  Monitor& monitor_;
  StatePool<double> states_;
  Strengths strengths_;
  RssBound bound_;
  bool bound_helps_ = true;
  std::vector<Child> children_;
  std::vector<char> in_parent_;
  int fixed_ = 0;  // the required terms fill the first slots
};

}  // namespace

Rankings classic_search(const GramColumns<double>& gram, const SearchOptions& options, Monitor& monitor) {
  return ClassicSearch(gram, options, monitor).run();
}

}  // namespace termwise
